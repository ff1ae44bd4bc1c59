import { afterEach, describe, expect, test, vi } from "vitest";
import { simulate } from "./simulation.js";

const { SIMULATOR_RUNS = 2000, SIMULATOR_SEED } = process.env;
const runs = Number(SIMULATOR_RUNS);
const BOUNDARIES = [
  "before a write",
  "before a commit's reply",
  "after a write",
  "in a step",
  "under a claim",
  "before a request",
  "after a request",
];

test.runIf(SIMULATOR_SEED)("one schedule, with its trace", async () => {
  const outcome = await simulate(Number(SIMULATOR_SEED)).catch((error) => error);
  console.log(outcome.trace.map((line) => line.join("\t")).join("\n"));
  if (outcome instanceof Error) throw outcome;
});

describe.skipIf(SIMULATOR_SEED)("workers that crash, stall and lose replies", () => {
  test(`${runs} schedules duplicate no effect and lose no acknowledged write`, { timeout: 0 }, async () => {
    const counts = {};
    for (let seed = 1; seed <= runs; seed++) {
      for (const [, what] of (await simulate(seed)).trace) counts[what] = (counts[what] ?? 0) + 1;
      if (seed % 10_000 === 0) console.log(`${seed} schedules have passed.`);
    }
    if (runs > 2000) console.table(counts);
    // Schedules in which nothing went wrong would prove nothing.
    const faults = [...BOUNDARIES, "before a question", "after a question"].flatMap((at) => [
      `crash ${at}`,
      `stall ${at}`,
    ]);
    const escapes = ["repeat turned away by its key", "request turned away by its fence", "settled by hand"];
    const stores = [
      "refused a shorter history",
      "refused another history",
      "snapshot of a lost history refused",
      "gave up on a silent store",
    ];
    for (const what of [
      ...faults,
      ...escapes,
      ...stores,
      "lost commit",
      "lost commit reply",
      "late reply to a request",
    ]) {
      expect(counts[what], what).toBeGreaterThan(runs / 500);
    }
  });

  test("a crash at each boundary of a schedule, one after another, is survived", async () => {
    const crashes = new Set();
    for (let seed = 1; seed <= 4; seed++) {
      const { boundaries } = await simulate(seed, { crashAt: 0 });
      for (let crashAt = 1; crashAt <= boundaries; crashAt++) {
        const found = (await simulate(seed, { crashAt })).trace.filter(([, what]) => what.startsWith("crash"));
        expect(found).toHaveLength(1);
        crashes.add(found[0][1]);
      }
    }
    expect(crashes).toEqual(new Set(BOUNDARIES.map((at) => `crash ${at}`)));
  });

  test("a seed replays exactly, however fast the machine is", async () => {
    const traces = async () => {
      const all = [];
      for (let seed = 1; seed <= 25; seed++) all.push(JSON.stringify((await simulate(seed)).trace));
      return all;
    };
    const first = await traces();
    let ms = 0;
    for (const clock of [performance, Date]) vi.spyOn(clock, "now").mockImplementation(() => (ms += 5000));
    const second = await traces().finally(() => vi.restoreAllMocks());
    expect(second).toEqual(first);
    expect(new Set(first).size).toBe(25);
  });
});

describe.skipIf(SIMULATOR_SEED)("the simulator catches", () => {
  const EFFECTS = "../../src/rules/decide/effects.js";
  const LEASES = "../../src/rules/decide/leases.js";
  const POSITION = "../../src/history/position.js";
  const LOAD = "../../src/writer/load.js";
  const OUTAGE = "../../src/writer/outage.js";
  afterEach(() => {
    for (const path of [EFFECTS, LEASES, POSITION, LOAD, OUTAGE]) vi.doUnmock(path);
  });

  /** The first broken promise when some of a module's functions are replaced. */
  async function firstFaultWith(path, sabotage) {
    vi.resetModules();
    vi.doMock(path, async (original) => ({ ...(await original()), ...sabotage(await original()) }));
    const { simulate } = await import("./simulation.js");
    for (let seed = 1; seed <= 2000; seed++) {
      const error = await simulate(seed).then(() => undefined, String);
      if (error) return error;
    }
  }

  test("a takeover that does not raise the fence", async () => {
    const sameFence = (context) => ({ ...context, emit: (event) => context.emit({ ...event, fence: 1 }) });
    const fault = await firstFaultWith(EFFECTS, ({ takeOver }) => ({
      takeOver: (context, intent) => takeOver(sameFence(context), intent) && 1,
    }));
    expect(fault).toMatch(/was performed twice|is failed, and happened|two workers held/);
  });

  test("a handle that does not ask whether its history is still there", async () => {
    const fault = await firstFaultWith(POSITION, () => ({ isAt: () => true }));
    expect(fault).toMatch(/left a gap|went on after its history was lost|lost history was believed/);
  });

  test("a handle that knows its history only by its length", async () => {
    const fault = await firstFaultWith(POSITION, () => ({ isAt: ({ seq }, opening) => seq === 0 || Boolean(opening) }));
    expect(fault).toMatch(/went on after its history was lost|lost history was believed|performed twice/);
  });

  test("a snapshot that is believed once history has reached its position", async () => {
    const bySeq = (store) => ({
      ...store,
      snapshots: {
        async load() {
          const snapshot = await store.snapshots.load();
          const range = snapshot && { after: snapshot.seq - 1, known: { seq: 0, id: "" } };
          if (range) for await (const { id } of store.read(range)) return { ...snapshot, id };
        },
      },
    });
    const fault = await firstFaultWith(LOAD, ({ load }) => ({ load: (store) => load(bySeq(store)) }));
    expect(fault).toMatch(/lost history was believed|performed twice|history is damaged/);
  });

  test("queued writes that each wait their own minute for a silent store", async () => {
    const fault = await firstFaultWith(OUTAGE, ({ Outage }) => ({
      Outage: class extends Outage {
        constructor(clock) {
          super(clock);
          this.outlast = (task) => super.outlast(task, clock.now());
        }
      },
    }));
    expect(fault).toMatch(/for longer than is promised/);
  });

  test("a worker that does not check its fence", async () => {
    const fault = await firstFaultWith(LEASES, () => ({ stillHolds: () => true }));
    expect(fault).toMatch(/overtaken worker|two workers/);
  });

  test("a write under a claim whose fence is ignored", async () => {
    expect(await firstFaultWith(LEASES, () => ({ checkFence() {} }))).toMatch(/a write under a claim was lost/);
  });
});
