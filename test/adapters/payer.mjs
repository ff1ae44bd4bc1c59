// An agent that pays one invoice, as a process of its own. It prints what the model was told.
import { open } from "../../dist/index.js";
import { DRIVERS } from "./frameworks.mjs";

const { framework, db, bank, dieAfterPaying, checkpoints, resume } = JSON.parse(process.argv[2]);
const adapter = await import(`../../dist/hosts/frameworks/${framework}.js`);
const ledger = await open(db);
const ask = async (path, method) => (await fetch(`${bank}/${path}`, { method })).text();
const saver = checkpoints && (await import("@langchain/langgraph-checkpoint-sqlite")).SqliteSaver;
const call = [["pay", { to: "acme", amount: 120 }]];

const requests = await DRIVERS[framework](adapter, ledger, {
  run: "december",
  judge: false,
  script: dieAfterPaying ? [call, () => process.kill(process.pid, "SIGKILL")] : resume ? [] : [call],
  tools: { pay: () => ask(adapter.attempt().key, "POST") },
  effects: {
    pay: {
      leaseMs: 1000,
      async reconcile({ key }) {
        const result = await ask(key, "GET");
        return result ? { done: true, result } : undefined;
      },
    },
  },
  ...(saver && { checkpointer: saver.fromConnString(checkpoints), input: resume ? null : undefined }),
});
console.log(JSON.stringify(requests.at(-1).results));
await ledger.close();
