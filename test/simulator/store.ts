import { Interrupted, rewound } from "../../src/core/history/faults.js";
import { isAt, openingOf } from "../../src/core/history/position.js";
import { fromParts, toParts } from "../../src/core/history/snapshot-parts.js";
import { RelianceError } from "../../src/core/model/errors.js";

/** How long the PostgreSQL store listens before it takes a server to be gone. */
const SILENCE_MS = 10_000;

/** One process's connection to the simulation's log of committed transactions. */
export function connect(simulation, process) {
  const { log, random, faults } = simulation;
  const has = (position) => isAt(position, log[position.seq - 1] && openingOf(log[position.seq - 1].id));

  function checkHas(position) {
    if (has(position)) return;
    simulation.note(log.length < position.seq ? "refused a shorter history" : "refused another history", process.name);
    throw rewound(position.seq);
  }

  async function listen() {
    if (simulation.time.now >= simulation.silentUntil) return;
    await process.sleep(SILENCE_MS);
    simulation.note("heard nothing from the store", process.name);
    throw new Interrupted("The server is silent.", { silentMs: SILENCE_MS });
  }

  /** As a server does, it goes on with a commit whatever becomes of the client. */
  function commitLater({ transaction }, isLost) {
    simulation.lock = simulation.time.sleep(random.between(0, 4)).then(() => {
      if (!isLost) simulation.commit(transaction);
      simulation.lock = undefined;
    });
    return simulation.lock;
  }

  async function write(turn) {
    await process.boundary("before a write");
    await listen();
    while (simulation.lock) await process.sleep(2);
    checkHas(turn.position());
    process.underLock?.();
    turn.take(log.slice(turn.position().seq));
    const pending = turn.decide(process.now());
    if (!pending) return;
    const begins = pending.transaction.events.some(({ type }) => type === "intended");
    if (begins && process.closingAt !== undefined) simulation.fail("an effect began after close was called");
    if (simulation.disk.refuses(pending.transaction)) {
      pending.withdraw();
      throw new RelianceError("storage", "The disk is full.");
    }
    // SQLite commits in the tick that decided. PostgreSQL's commit is awaited.
    if (!simulation.isRemote) {
      simulation.commit(pending.transaction);
      return;
    }
    pending.withdraw();
    const lost = random.chance(faults.lostReply) && random.pick(["commit", "commit reply"]);
    await commitLater(pending, lost === "commit");
    await process.boundary("before a commit's reply");
    await listen();
    if (!lost) return;
    simulation.note(`lost ${lost}`, process.name);
    throw new Interrupted("The connection was cut.");
  }

  return {
    identity: "simulated",
    write,
    has: async (position) => has(position),
    async *read({ after = 0, upTo, known }) {
      await listen();
      checkHas(known);
      yield* log.slice(after, upTo);
    },
    snapshots: {
      // A view keeps the bytes that it is given, so each reader gets its own.
      load: async () => fromParts(simulation.snapshot.map((part) => ({ ...part, bytes: copyOf(part.bytes) }))),
      async save(snapshot) {
        simulation.note(has(snapshot) ? "snapshot saved" : "snapshot of a lost history refused", process.name);
        if (has(snapshot)) simulation.snapshot = [...toParts(snapshot)];
      },
    },
    watch: () => () => {},
    close: async () => {},
  };
}

const copyOf = (bytes) => Buffer.from(new Uint8Array(bytes).buffer);
