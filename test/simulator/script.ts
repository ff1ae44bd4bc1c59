import { RelianceError } from "../../src/core/model/errors.js";

export const leaseMs = 150;
const EXPECTED = ["in-doubt", "unsupported", "budget", "lease"];
const OUTAGES = /The disk is full|The ledger is closed|is not stored yet/;

/** Goes on after the refusals that a worker must expect, and after the world's own errors. Others are faults. */
export function tolerate(error) {
  const isExpected =
    error instanceof RelianceError
      ? EXPECTED.includes(error.code) || OUTAGES.test(error.message)
      : /^(Timed out|Refused)\.$/.test(error.message);
  if (!isExpected) throw error;
}

/** What is announced of a rule. The words after the first stand for a typo fix. */
export const gistOf = (rule) => rule.split(" ")[0];

export const SETUP = [
  { op: "record", id: "rule", kind: "instruction", text: "Rule." },
  { op: "record", id: "price", kind: "observation", probe: { type: "custom", name: "price" } },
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

  /** An error may stand in for a stored receipt only when the store was given its full time. */
  const tolerateOutage = (error) => {
    const isOverdue = simulation.time.now - process.closingAt >= leaseMs;
    if (error.result && !isOverdue && !simulation.disk.hasBeenLongFull) throw new Error("a receipt was given up early");
    if (error.result) simulation.note("receipt carried by an error", process.name);
    tolerate(error);
  };

  async function think() {
    const plan = await ledger.derive(
      "plan",
      async (use) => {
        const rule = use("rule").text;
        simulation.stepsRun++;
        await process.boundary("in a step");
        if (simulation.stepsBlock) await process.block(leaseMs * 1.7);
        return { rule, by: token() };
      },
      { leaseMs, cost: { steps: 1 } },
    );
    await acknowledge({ step: plan });
    return plan;
  }

  async function announce() {
    const plan = await think();
    const client = world.client(process, simulation.seriesService);
    const input = gistOf(plan.data.rule);
    const result = await ledger.effect({
      series: "notice",
      reliesOn: [plan],
      input,
      leaseMs,
      cost: { usd: 1 },
      ...client,
    });
    if (result.input !== input) throw new Error("a series answered with another input's receipt");
  }

  async function send(service, at) {
    const plan = await think();
    const id = `send:${at}`;
    const client = world.client(process, service);
    const result = await once({ id, reliesOn: [plan], input: token(), ...client });
    await acknowledge({ effect: id, result });
  }

  /** Another input's receipt may come only with a refusal, or from an effect that a correction has made stale. */
  async function once(effect) {
    try {
      const result = await ledger.effect({ leaseMs, cost: { usd: 1 }, ...effect });
      if (result && result.input !== effect.input && !simulation.hasChanged) {
        throw new Error("an effect answered with another input's receipt");
      }
      return result;
    } catch (error) {
      if (error.code !== "conflict") throw error;
      if (error.result?.input === effect.input) throw new Error("an effect refused its own input");
      simulation.note("another input refused", effect.id);
      return error.result;
    }
  }

  /** Pays what a step made of a price that may change unannounced, once the user has agreed. */
  async function pay() {
    const plan = await think();
    const quote = (use) => ({ price: use("price") && simulation.price, plan: use(plan).data });
    const quoted = await ledger.derive("quote", quote, { leaseMs });
    const { run, ...client } = world.client(process, simulation.payService);
    const priceAtCall = simulation.price;
    const checked = (attempt) => {
      if (Number.parseInt(attempt.input, 10) < priceAtCall) simulation.fail("paid a price that had changed");
      return run(attempt);
    };
    const input = `${quoted.data.price} ${gistOf(quoted.data.plan.rule)}`;
    await once({ id: "pay", reliesOn: [quoted], input, approval: "user", ...client, run: checked }).catch((error) => {
      if (!error.proposal) throw error;
      simulation.note("approval asked for");
    });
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
    const { run, ...options } = world.client(process, "fenced");
    await ledger.unwind({ prefix: "send:" }, run, { ...options, leaseMs });
  }

  if (random.chance(0.3)) await ledger.resume().catch(tolerate);
  const chores = async () => {
    if (random.chance(0.5)) await append().catch(tolerate);
    if (random.chance(0.3)) await spend().catch(tolerate);
  };
  const work = async () => {
    if (simulation.isUnwinding) return unwind().catch(tolerateOutage);
    for (const [at, service] of services.entries()) await send(service, at).catch(tolerateOutage);
    for (let round = 0; round < simulation.announcements; round++) await announce().catch(tolerateOutage);
    for (let round = 0; round < simulation.payments; round++) {
      await pay().catch(tolerateOutage);
      await process.sleep(40);
    }
  };
  await Promise.all([work(), chores()]);
}

/** The user answers what is asked. A request may have been overtaken since they looked. */
export async function answer(simulation, ledger, verb) {
  await ledger.sync();
  for (const { id, commands } of ledger.status().proposals) {
    const answered = await ledger[verb](id).catch((error) => error.code !== "conflict" && tolerate(error));
    simulation.note(answered ? `${verb}d` : "too late to answer", commands[0].input);
  }
}

/** A model that takes each running effect for a dead one. It asks only while the lease is live, so it must be refused. */
export async function meddle(simulation, process, ledger) {
  await ledger.sync();
  for (const id of ledger.status().inDoubt) {
    process.underLock = () => {
      if (!(simulation.leases.get(id)?.untilMs > process.now())) throw new RelianceError("lease", "Too late.");
      simulation.note("live attempt called failed", id);
    };
    await ledger.settle(id, { phase: "failed" }).catch(tolerate);
  }
  process.underLock = undefined;
}
