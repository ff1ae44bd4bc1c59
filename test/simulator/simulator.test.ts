import { afterEach, describe, expect, test, vi } from "vitest";
import { approvalOf } from "../../src/core/state/tables.js";
import { simulate } from "./simulation.js";

const { SIMULATOR_RUNS = 500, SIMULATOR_SEED } = process.env;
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
    const worstDay = [
      ...["no room for a receipt", "receipt carried by an error", "close", "clock set back"],
      ...["live attempt called failed", "steps block past their leases"],
    ];
    for (const what of [
      ...faults,
      ...escapes,
      ...stores,
      ...worstDay,
      ...["another input refused", "approved", "declined", "too late to answer", "price raised", "paid on later steps"],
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
  const EFFECTS = "../../src/core/rules/decide/effects.js";
  const LEASES = "../../src/core/rules/decide/leases.js";
  const POSITION = "../../src/core/history/position.js";
  const LOAD = "../../src/core/writer/load.js";
  const OUTAGE = "../../src/core/writer/outage.js";
  const SERIES = "../../src/core/rules/decide/series.js";
  const STEPS = "../../src/core/rules/decide/steps.js";
  const RECEIPTS = "../../src/core/work/receipts.js";
  const CLOSE = "../../src/core/work/close.js";
  const [REPEATS, PROBED, APPROVALS] = ["repeats", "probed", "approvals"].map(
    (name) => `../../src/core/rules/decide/${name}.js`,
  );
  afterEach(() => {
    for (const path of [REPEATS, PROBED, APPROVALS]) vi.doUnmock(path);
    for (const path of [EFFECTS, LEASES, POSITION, LOAD, OUTAGE, SERIES, STEPS, RECEIPTS, CLOSE]) vi.doUnmock(path);
  });

  /** The first broken promise when some of a module's functions are replaced. A rare one is sought from a seed that once had it. */
  async function firstFaultWith(path, sabotage, always?, firstSeed = 1) {
    vi.resetModules();
    vi.doMock(path, async (original) => ({ ...(await original()), ...sabotage(await original()) }));
    const { simulate } = await import("./simulation.js");
    for (let seed = firstSeed; seed < firstSeed + 2000; seed++) {
      const error = await simulate(seed, always && { always }).then(() => undefined, String);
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
    expect(fault).toMatch(
      /went on after its history was lost|lost history was believed|performed twice|two workers held/,
    );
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
    expect(fault).toMatch(/lost history was believed|performed twice|history is damaged|two workers held/);
  });

  test("queued writes that each wait their own minute for a silent store", async () => {
    const fault = await firstFaultWith(
      OUTAGE,
      ({ Outage }) => ({
        Outage: class extends Outage {
          constructor(clock) {
            super(clock);
            this.outlast = (task) => super.outlast(task, clock.now());
          }
        },
      }),
      "silence",
    );
    expect(fault).toMatch(/for longer than is promised/);
  });

  test("a worker that does not check its fence", async () => {
    const fault = await firstFaultWith(LEASES, () => ({ stillHolds: () => true }));
    expect(fault).toMatch(/overtaken worker|two workers/);
  });

  test("a write under a claim whose fence is ignored", async () => {
    expect(await firstFaultWith(LEASES, () => ({ checkFence() {} }))).toMatch(/a write under a claim was lost/);
  });

  test("a receipt that is dropped at the first storage error", async () => {
    const fault = await firstFaultWith(RECEIPTS, ({ storeReceipt }) => ({
      storeReceipt(handle, id, value) {
        const clock = { now: vi.fn(() => Number.POSITIVE_INFINITY).mockReturnValueOnce(0) };
        const writer = { clock, checkOpen() {}, write: (...args) => handle.writer.write(...args) };
        return storeReceipt({ ...handle, writer }, id, value);
      },
    }));
    expect(fault).toMatch(/a receipt was given up early/);
  });

  test("a receipt that is not kept for later", async () => {
    expect(await firstFaultWith(RECEIPTS, () => ({ storeKeptReceipts() {} }), "full disk")).toMatch(/lost the receipt/);
  });

  test("a model that may call a live attempt failed", async () => {
    const fault = await firstFaultWith(EFFECTS, ({ settle }) => ({
      settle: (context, command) => settle({ ...context, actor: { name: "user", authority: "user" } }, command),
    }));
    expect(fault).toMatch(/was performed twice|is failed, and happened|another input's receipt/);
  });

  test("a lease that outlives a clock set back", async () => {
    const liveLease = ({ view, nowMs }, id) => [view.tables.leases.get(id)].find((lease) => lease?.untilMs > nowMs);
    expect(await firstFaultWith(LEASES, () => ({ liveLease }), "clock")).toMatch(/never ends/);
  });

  test("a close that does not wait", async () => {
    const close = ({ shutdown, writer }) => shutdown.begin() && writer.close();
    expect(await firstFaultWith(CLOSE, () => ({ close }), "close")).toMatch(/given up early|close left/);
  });

  test("a close that lets queued effects begin", async () => {
    const fault = await firstFaultWith(
      CLOSE,
      ({ close }) => ({
        close(handle) {
          handle.shutdown.checkMayStart = () => {};
          return close(handle);
        },
      }),
      "close",
    );
    expect(fault).toMatch(/began after close/);
  });

  test("a series that leaves what it replaced stale", async () => {
    expect(await firstFaultWith(SERIES, () => ({ noteReplacements() {} }), "series")).toMatch(
      /a series left one stale/,
    );
  });

  test("a series that takes a member in doubt for the caller's own", async () => {
    expect(await firstFaultWith(SERIES, () => ({ hadInput: () => true }), "series", 26)).toMatch(
      /another input's receipt/,
    );
  });

  test("an effect that gives its receipt to a call with another input", async () => {
    expect(await firstFaultWith(REPEATS, () => ({ isOtherRequest: () => false }))).toMatch(/another input's receipt/);
  });

  test("an effect that does not follow its steps", async () => {
    expect(
      await firstFaultWith(REPEATS, () => ({ mayMove: (_, { series }) => series !== undefined }), "payments", 116),
    ).toMatch(/did not follow/);
  });

  test("an effect that does not look at its probes first", async () => {
    const fault = await firstFaultWith(PROBED, () => ({ probedBeneath: () => [] }), "new prices", 16);
    expect(fault).toMatch(/paid a price that had changed/);
  });

  test("an effect that takes any approval for its own", async () => {
    const sabotage = ({ lackOfApproval }) => ({
      lackOfApproval: (context, intent) =>
        approvalOf(context.view.tables, intent)?.answer === "approved" ? undefined : lackOfApproval(context, intent),
    });
    expect(await firstFaultWith(APPROVALS, sabotage, "payments", 20)).toMatch(/ran without approval/);
  });

  test("two workers that throw away each other's blocking steps", async () => {
    const fault = await firstFaultWith(
      STEPS,
      ({ finishStep }) => ({
        finishStep: (context, step, ran) =>
          context.view.tables.leases.get(step.id)?.fence === ran.fence && finishStep(context, step, ran),
      }),
      "blocking steps",
      20,
    );
    expect(fault).toMatch(/never ends/);
  });
});
