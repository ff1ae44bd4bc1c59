import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { given, statuses } from "../support/given.js";
import { jump, paused, refusal, throwing } from "./support.js";

/** Two chained steps and a bystander. Each call runs the script from the top, and returns the steps that ran. */
async function launch() {
  const ledger = await given({ region: { text: "EU" }, brand: { text: "Blue" } });
  async function script() {
    const ran = [];
    const step = (id, compute) => ledger.derive(id, (use) => ran.push(id) && compute(use));
    const plan = await step("plan", (use) => ({ zone: use("region").text.slice(0, 2) }));
    await step("schedule", (use) => `${use(plan).data.zone} first`);
    await step("logo", (use) => use("brand").text);
    return ran;
  }
  expect(await script()).toEqual(["plan", "schedule", "logo"]);
  return { ledger, script };
}

describe("a script run again", () => {
  test("runs nothing and writes nothing", async () => {
    const { ledger, script } = await launch();
    const { seq } = ledger;
    expect(await script()).toEqual([]);
    expect(ledger.seq).toBe(seq);
  });

  test("after a correction runs only what rested on it", async () => {
    const { ledger, script } = await launch();
    await ledger.revise("region", { text: "US" });
    expect(await script()).toEqual(["plan", "schedule"]);
    expect(ledger.get("schedule")).toMatchObject({ data: "US first", version: 2, status: "valid" });
  });

  test("stops at a step whose result is the same", async () => {
    const { ledger, script } = await launch();
    await ledger.revise("region", { text: "EU and UK" });
    expect(await script()).toEqual(["plan"]);
    expect(ledger.get("plan")).toMatchObject({ version: 1, supports: [[{ id: "region", version: 2 }]] });
  });

  test("runs nothing after a correction that was undone, or under mere doubt", async () => {
    const { ledger, script } = await launch();
    await ledger.revise("region", { text: "US" });
    await ledger.revise("region", { text: "EU" });
    await ledger.dispute("brand");
    expect(await script()).toEqual([]);
  });

  test("keeps a person's correction of a step", async () => {
    const { ledger, script } = await launch();
    await ledger.revise("plan", { data: { zone: "DE" } });
    expect(await script()).toEqual(["schedule"]);
    expect(ledger.get("schedule").data).toBe("DE first");
  });

  test("takes a new model as one more correction", async () => {
    const ledger = await given();
    const ask = vi.fn((use) => `by ${use("model").text}`);
    for (const text of ["small", "small", "large"]) {
      await ledger.put({ id: "model", kind: "assumption", text });
      expect((await ledger.derive("answer", ask)).data).toBe(`by ${text}`);
    }
    expect(ask).toHaveBeenCalledTimes(2);
  });
});

describe("a step", () => {
  test("relies on exactly what it used on its latest run", async () => {
    const ledger = await given({ a: [], b: [], c: [] });
    const first = await ledger.derive("step", (use) => [use("a").id, use("a").id, ledger.untracked().get("c").id]);
    expect(first).toMatchObject({ kind: "artifact", text: "step", supports: [[{ id: "a", version: 1 }]] });
    expect((await ledger.derive("step", (use) => use("b").id, { again: true })).supports).toEqual([
      [{ id: "b", version: 1 }],
    ]);
    expect(await ledger.derive("step", () => {}, { again: true })).toMatchObject({ supports: [], version: 3 });
    expect(ledger.get("step").data).toBeUndefined();
  });

  test("is stored with its kind, text and scope, and can be relied on", async () => {
    const ledger = await given();
    const plan = await ledger.derive("plan", () => 1, { kind: "decision", text: "Go.", scope: { region: "EU" } });
    expect(plan).toMatchObject({ kind: "decision", text: "Go.", scope: { region: ["EU"] }, authority: "agent" });
    await ledger.record({ id: "note", kind: "artifact", text: "Noted.", reliesOn: [plan] });
    expect(ledger.get("note").supports).toEqual([[{ id: "plan", version: 1 }]]);
  });

  test("is born reopened if what it used changed while it ran", async () => {
    const ledger = await given({ region: [] });
    const plan = await ledger.derive("plan", async (use) => {
      const { text } = use("region");
      await ledger.revise("region", { text: "US" });
      return text;
    });
    expect(plan).toMatchObject({ data: "region", status: "reopened" });
  });

  test("is told its last result and why it was reopened, and returning that keeps the dependents", async () => {
    const { ledger } = await launch();
    await ledger.revise("region", { text: "US" });
    await ledger.derive("plan", (use, { previous, why }) => {
      expect(why.map(({ id }) => id)).toEqual(["plan", "region"]);
      return use("region") && previous.data;
    });
    expect(statuses(ledger)).toMatchObject({ plan: "valid", schedule: "valid" });
  });

  test("does not overwrite a correction made while it ran", async () => {
    const { ledger } = await launch();
    const slow = () => ledger.revise("plan", { data: "by hand" }).then(() => "by the model");
    expect((await ledger.derive("plan", slow, { again: true })).data).toBe("by hand");
  });

  test("cannot use what is out, nor run once retracted", async () => {
    const { ledger } = await launch();
    await ledger.retract("region");
    await expect(ledger.derive("x", (use) => use("region"))).rejects.toEqual(refusal("unsupported", "retracted"));
    await expect(ledger.derive("x", (use) => use("plan"))).rejects.toEqual(refusal("unsupported", "reopened"));
    await expect(ledger.derive("x", (use) => use("regoin"))).rejects.toEqual(refusal("unknown-item", '"region"?'));
    const compute = vi.fn();
    await expect(ledger.derive("region", compute, { again: true })).rejects.toEqual(refusal("unsupported"));
    expect(compute).not.toHaveBeenCalled();
    expect(ledger.get("x")).toBeUndefined();
  });

  test("has its authority and cost settled before it runs", async () => {
    const ledger = await given({ mine: { authority: "user" } });
    await ledger.budget("usd", 1);
    const [compute, { seq }] = [vi.fn(), ledger];
    const derive = (as, id, options) => ledger.as(as).derive(id, compute, { cost: { usd: 1 }, ...options });
    await expect(derive("agent", "mine", { again: true })).rejects.toEqual(refusal("authority"));
    await expect(derive("tool", "rule", { kind: "instruction" })).rejects.toEqual(refusal("authority"));
    expect(ledger.seq).toBe(seq);
    await expect(derive("agent", "dear", { cost: { tokens: 5, usd: 2 } })).rejects.toEqual(refusal("budget"));
    expect(compute).not.toHaveBeenCalled();
    const spent = () => ledger.derive("paid", () => ledger.status().budgets[0].spent, { cost: { usd: 1 } });
    expect([(await spent()).data, (await spent()).data]).toEqual([1, 1]);
  });

  test("that throws is listed by resume until it succeeds", async () => {
    const ledger = await given();
    const error = new Error("Rate limited.");
    for (const attempts of [1, 2]) {
      await expect(ledger.derive("row", throwing(error))).rejects.toBe(error);
      expect((await ledger.resume()).failed).toMatchObject([{ id: "row", error: "Rate limited.", attempts }]);
    }
    await ledger.derive("row", () => 1);
    expect((await ledger.resume()).failed).toEqual([]);
  });

  test("that threw under a correction is cleared once the correction is undone", async () => {
    const { ledger, script } = await launch();
    await ledger.revise("region", { text: "US" });
    await ledger.derive("plan", throwing(new Error("No."))).catch(() => {});
    await ledger.revise("region", { text: "EU" });
    expect(await script()).toEqual([]);
    expect(ledger.status().failed).toEqual([]);
  });
});

describe("one call per id at a time", () => {
  test("callers share a run that outlasts its lease, while other ids go ahead", async () => {
    const [ledger, slow] = [await given(), paused()];
    const calls = [1, 2, 3].map(() => ledger.derive("slow", slow.run, { leaseMs: 900 }));
    await ledger.derive("other", () => sleep(1200));
    slow.resolve(7);
    expect((await Promise.all(calls)).map(({ data }) => data)).toEqual([7, 7, 7]);
    expect(slow.run).toHaveBeenCalledOnce();
  });

  test("its signal aborts when a closing ledger has waited out its lease", async () => {
    const ledger = await given();
    const signals = [];
    const step = ledger.derive("step", (_, { signal }) => signals.push(signal) && ledger.close(), { leaseMs: 50 });
    await expect(step).rejects.toEqual(refusal("storage", "closed"));
    expect(signals).toMatchObject([{ aborted: true }]);
  });

  test("the next caller runs when the first throws", async () => {
    const ledger = await given();
    const calls = [ledger.derive("step", throwing(new Error("No."))), ledger.derive("step", () => 2)];
    expect(await Promise.allSettled(calls)).toMatchObject([{ status: "rejected" }, { value: { data: 2 } }]);
  });

  test("a worker that was overtaken gets the other's result, and stores nothing", async () => {
    const [ledger, stalled] = [await given({}, { trackCode: false }), paused()];
    const late = ledger.derive("step", stalled.run);
    await stalled.started;
    jump(11_000);
    await ledger.derive("step", () => "second");
    stalled.resolve("first");
    expect(await late).toMatchObject({ data: "second", version: 1 });
  });
});

test.each([
  ["id", ["", () => 1]],
  ["compute", ["step", { kind: "artifact" }]],
  ["kind", ["step", () => 1, { kind: "effect" }]],
  ['"again"?', ["step", () => 1, { agian: true }]],
  ["cost", ["step", () => 1, { cost: 0.02 }]],
  ["data.when is a Date", ["step", () => ({ when: new Date() })]],
  ["use takes", ["step", (use) => use({ id: "a" })]],
  ["cannot use itself", ["step", (use) => use("step")]],
])("a bad derive is invalid, and says: %s", async (words, args) => {
  const ledger = await given({ a: [] });
  await expect(ledger.derive(...args)).rejects.toEqual(refusal("invalid", words));
  expect(ledger.get("step")).toBeUndefined();
});
