import { RelianceError } from "../../src/model/errors.js";

const leaseMs = 150;
const EXPECTED = ["in-doubt", "unsupported", "budget", "lease"];

/** Goes on after the refusals that a worker must expect, and after the world's own errors. Others are faults. */
function tolerate(error) {
  const isExpected =
    error instanceof RelianceError ? EXPECTED.includes(error.code) : /^(Timed out|Refused)\.$/.test(error.message);
  if (!isExpected) throw error;
}

export const SETUP = [
  { op: "record", id: "rule", kind: "instruction", text: "Rule." },
  { op: "record", id: "counter", kind: "artifact", data: [] },
];

/** The program that every worker runs from the top, each time that it starts. It tells the simulation what it is told. */
export async function script(simulation, process, ledger) {
  const { world, random, acknowledged, services } = simulation;
  const token = () => `${process.name}#${++simulation.tokens}`;
  const acknowledge = async (fact) => {
    acknowledged.push(fact);
    await process.boundary("after a write");
  };

  async function send(service, at) {
    const plan = await ledger.derive(
      "plan",
      async (use) => {
        const rule = use("rule").text;
        simulation.stepsRun++;
        await process.boundary("in a step");
        return { rule, by: token() };
      },
      { leaseMs, cost: { steps: 1 } },
    );
    await acknowledge({ step: plan });
    const id = `send:${at}`;
    const client = world.client(process, service, () => id);
    const result = await ledger.effect({ id, reliesOn: [plan], input: token(), leaseMs, cost: { usd: 1 }, ...client });
    await acknowledge({ effect: id, result });
  }

  /** Read, think, write: only the claim's fence keeps this from losing someone else's update. */
  async function append() {
    const { fence } = await ledger.claim("counter", { leaseMs });
    const [before, mark] = [ledger.get("counter").data, token()];
    await process.boundary("under a claim");
    await ledger.apply([
      { op: "revise", id: "counter", data: [...before, mark], fence },
      { op: "release", id: "counter", fence },
    ]);
    await acknowledge({ mark });
  }

  async function spend() {
    const reason = token();
    await ledger.spend("usd", 1, { reason });
    await acknowledge({ spend: reason });
  }

  async function unwind() {
    const { run, ...options } = world.client(process, "fenced", ({ effect }) => `${effect.id}:compensation`);
    await ledger.unwind({ prefix: "send:" }, run, { ...options, leaseMs });
  }

  if (random.chance(0.3)) await ledger.resume();
  const chores = async () => {
    if (random.chance(0.5)) await append().catch(tolerate);
    if (random.chance(0.3)) await spend().catch(tolerate);
  };
  const work = async () => {
    if (simulation.isUnwinding) return unwind().catch(tolerate);
    for (const [at, service] of services.entries()) await send(service, at).catch(tolerate);
  };
  await Promise.all([work(), chores()]);
}
