// One real process for processes.test.ts: `worker.mjs JOB FILE OPTIONS`. It waits for a message, so that racers start together.
import { once } from "node:events";
import { open } from "../../dist/index.js";

const [job, file, json] = process.argv.slice(2);
const { url, leaseMs = 300, dieAt, canAsk, idempotent } = JSON.parse(json);
const ledger = await open(file, { actor: { name: `worker ${process.pid}`, authority: "agent" } });

const reach = (point) => point === dieAt && process.kill(process.pid, "SIGKILL");
const call = async (path, body) =>
  (await fetch(`${url}/${path}`, { method: "POST", body: JSON.stringify(body) })).json();

async function send({ key, fence, effect }) {
  const what = effect ? `undo ${effect.id}` : "invoice";
  reach(`before ${what}`);
  const receipt = await call("do", { what, key, fence });
  reach(`after ${what}`);
  return receipt;
}
const reconcile = canAsk ? ({ key, fence }) => call("ask", { key, fence }) : undefined;

const JOBS = {
  async effect() {
    const receipt = await ledger.effect({ id: "invoice", run: send, reconcile, idempotent, leaseMs });
    reach("after the record");
    return receipt;
  },
  step: async () => (await ledger.derive("step", () => send({}), { leaseMs })).data,
  unwind: () => ledger.unwind({ prefix: "trip:" }, send, { reconcile, leaseMs }),
  async claim() {
    await ledger.claim("task", { leaseMs });
    reach("holding");
  },
  async spend() {
    const ways = [
      (id) => ledger.spend("usd", 0.1).then(() => call("do", { what: id })),
      (id) => ledger.derive(id, () => call("do", { what: id }), { cost: { usd: 0.1 } }),
      (id) => ledger.effect({ id, cost: { usd: 0.1 }, run: () => call("do", { what: id }) }),
    ];
    for (let turn = 0; ; turn++) await ways[turn % 3](`${process.pid}:${turn}`);
  },
};

process.send("ready");
await once(process, "message");
const outcome = await JOBS[job]().then(
  (result) => ({ result }),
  (error) => ({ code: error.code ?? error.message }),
);
await ledger.close();
process.send(outcome, () => process.disconnect());
