import assert from "node:assert/strict";
import { Replaced } from "../../src/core/history/faults.js";

/** Enough events that a handle which closes saves a snapshot. */
const PADDING = Array.from({ length: 201 }, () => ({ op: "spend", name: "padding", amount: 1 }));

/**
 * A restore under open handles. What is lost holds no effect, since no ledger could keep from repeating one of those.
 * The other history grows meanwhile, to any length, and each old handle then wakes to pay, to read or to close.
 * Returns the programs to run: first `lose` alone, and then the `rivals` at once.
 */
export function restore(simulation) {
  const { random, log, world } = simulation;
  const stale = [];
  const note = (ledger, text) => ledger.put({ id: "note", kind: "observation", text: `${text} ${log.length}` });
  const pay = (ledger, process, id) =>
    ledger.effect({ id, input: id, leaseMs: 150, cost: { usd: 1 }, ...world.client(process, "plain") });

  async function lose(ledger, process) {
    await ledger.apply(PADDING);
    const backup = { length: log.length, snapshot: simulation.snapshot };
    for (let handles = random.between(1, 2); handles > 0; handles--) {
      for (let writes = random.between(1, 3); writes > 0; writes--) await note(ledger, "Lost");
      stale.push(await simulation.open(process, "user"));
    }
    await ledger.close();
    log.length = backup.length;
    // A restore of the history's table alone leaves a snapshot of what it lost.
    if (random.chance(0.5)) simulation.snapshot = backup.snapshot;
    simulation.note("restore", backup.length);
  }

  async function successor(ledger, process) {
    for (let at = random.between(0, 3); at > 0; at--) {
      await pay(ledger, process, `after:${at}`);
      if (random.chance(0.5)) await note(ledger, "Kept");
    }
  }

  async function latecomer(_, process) {
    await process.sleep(random.between(100, 300));
    const ledger = await simulation.open(process, "user");
    assert.ok(!ledger.get("note")?.text.startsWith("Lost"), "a snapshot of a lost history was believed");
    await pay(ledger, process, "after:1");
  }

  async function sleepers(_, process) {
    for (const ledger of stale) {
      await process.sleep(random.between(0, 100));
      const call = random.pick([() => pay(ledger, process, "after:1"), () => ledger.sync(), undefined]);
      const error = await call?.().catch((error) => error);
      assert.ok(!call || error instanceof Replaced, "a handle went on after its history was lost");
      await ledger.close();
    }
  }

  return { lose, rivals: [successor, latecomer, sleepers] };
}

/** A server that falls silent, for a while or for too long, with writes queued behind each other. */
export function silence(simulation) {
  const { random, time, acknowledged } = simulation;
  return async (ledger, process) => {
    const silentMs = random.between(1000, 100_000);
    const spend = async () => {
      await process.sleep(random.between(0, 20));
      const [reason, calledAt] = [`${process.name}#${++simulation.tokens}`, time.now];
      const error = await ledger.spend("usd", 1, { reason }).then(
        () => void acknowledged.push({ spend: reason }),
        (error) => error,
      );
      assert.ok(time.now - calledAt < 72_000, "a write waited for a silent store for longer than is promised");
      if (!error) return;
      assert.ok(silentMs > 45_000, "a write gave up on a silent store too soon");
      simulation.note("gave up on a silent store", process.name);
      const isWritten = simulation.log.some(({ events }) => events.some((event) => event.reason === reason));
      assert.match(error.message, isWritten ? /may have happened/ : /may have happened|Nothing was written/);
    };
    time.sleep(random.between(0, 20)).then(() => (simulation.silentUntil = time.now + silentMs));
    await Promise.all([spend(), spend(), spend()]);
    await process.sleep(silentMs + 20);
  };
}
