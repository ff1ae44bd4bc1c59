import { Interrupted } from "../../src/history/store.js";

/** One process's connection to the simulation's log of committed transactions. */
export function connect(simulation, process) {
  const { log, random, faults } = simulation;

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
    while (simulation.lock) await process.sleep(2);
    const pending = turn.decide(log.slice(turn.position().seq), process.now());
    if (!pending) return;
    // SQLite commits in the tick that decided. PostgreSQL's commit is awaited.
    if (!simulation.isRemote) {
      simulation.commit(pending.transaction);
      return;
    }
    pending.withdraw();
    const lost = random.chance(faults.lostReply) && random.pick(["commit", "commit reply"]);
    await commitLater(pending, lost === "commit");
    await process.boundary("before a commit's reply");
    if (!lost) return;
    simulation.note(`lost ${lost}`, process.name);
    throw new Interrupted("The connection was cut.");
  }

  return {
    identity: "simulated",
    write,
    async *read({ after = 0, upTo }) {
      yield* log.slice(after, upTo);
    },
    watch: () => () => {},
    close: async () => {},
  };
}
