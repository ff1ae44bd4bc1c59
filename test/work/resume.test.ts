import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { given, opened, scratch, statuses } from "../support/given.js";
import { jump, paused, refusal } from "./support.js";

const spec = { id: "spec", kind: "observation", text: "The spec.", probe: { type: "file", path: "spec.md" } };

/** A file, an item that watches it, and a plan that rests on that. */
async function project(more = {}) {
  const root = scratch();
  const path = join(root, "spec.md");
  writeFileSync(path, "one");
  const ledger = await given({ spec: { ...spec, ...more }, plan: [["spec"]] }, { root });
  return { ledger, path, edit: (text) => writeFileSync(path, text) };
}

describe("a probe", () => {
  test("finds nothing to write when a file was only touched", async () => {
    const { ledger, path } = await project();
    utimesSync(path, 1, 1);
    expect(await ledger.recheck()).toMatchObject({ seq: 1, reopened: [] });
  });

  test("makes a new version of an edit, and the old content restores the old work", async () => {
    const { ledger, edit } = await project();
    edit("two");
    expect(await ledger.recheck(["spec"])).toMatchObject({ changed: [{ id: "spec", version: 2 }], reopened: ["plan"] });
    edit("one");
    expect(await ledger.recheck()).toMatchObject({ changed: [{ version: 3 }], restored: ["plan"] });
  });

  test("is run by a repeat, which writes only if it finds a change", async () => {
    const { ledger, edit } = await project();
    expect((await ledger.record(spec)).seq).toBe(1);
    edit("two");
    expect((await ledger.record(spec)).reopened).toEqual(["plan"]);
    expect([(await ledger.put(spec)).seq, (await ledger.resume()).seq]).toEqual([2, 2]);
  });

  test.each([
    ["observation", "missing", { spec: "gone", plan: "reopened" }],
    ["observation", "unreadable", { spec: "unverified", plan: "uncertain" }],
    ["instruction", "missing", { spec: "unverified", plan: "uncertain" }],
    ["instruction", "unreadable", { spec: "unverified", plan: "uncertain" }],
  ])("of an %s whose target is %s gives %j, until it is back", async (kind, trouble, expected) => {
    const { ledger, path, edit } = await project({ kind });
    rmSync(path);
    if (trouble === "unreadable") mkdirSync(path);
    await ledger.recheck();
    expect(statuses(ledger)).toEqual(expected);
    rmSync(path, { recursive: true, force: true });
    edit("one");
    expect((await ledger.recheck()).restored).toEqual(["spec", "plan"]);
    expect(ledger.get("spec").version).toBe(1);
  });

  test("clears only its own doubt, and leaves authority alone", async () => {
    const { ledger, edit } = await project({ kind: "instruction", unverified: true });
    edit("two");
    await ledger.as("tool").recheck();
    expect(ledger.get("spec")).toMatchObject({ version: 2, status: "unverified", authority: "user" });
    await ledger.dispute("spec");
    edit("three");
    await ledger.recheck();
    expect(ledger.get("spec")).toMatchObject({ version: 3, status: "disputed" });
  });

  test.each(["newest", "first"])("that is slow never overwrites a later one that found %j", async (now) => {
    const [row, slow] = [vi.fn(() => "first"), paused()];
    const ledger = await given({ row: { probe: { type: "custom", name: "row" } } }, { probes: { row } });
    row.mockImplementationOnce(slow.run).mockImplementation(() => now);
    const older = ledger.recheck();
    await slow.started;
    const { seq } = await ledger.recheck();
    slow.resolve("outdated");
    await older;
    expect(ledger.seq).toBe(seq);
  });

  test("runs beside others, sixteen at most, and all propagate in one transaction", async () => {
    let [running, most, value] = [0, 0, 1];
    const row = async () => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 2));
      return running-- && value;
    };
    const rows = Array.from({ length: 50 }, (_, input) => [input, { probe: { type: "custom", name: "row", input } }]);
    const ledger = await given(Object.fromEntries(rows), { probes: { row } });
    [most, value] = [0, 2];
    expect(await ledger.recheck()).toMatchObject({ seq: 2, changed: { length: 50 } });
    expect(most).toBe(16);
  });

  test("of the environment never stores the value", async () => {
    vi.stubEnv("PROBED_TOKEN", "hunter2");
    const ledger = await given({ token: { probe: { type: "env", name: "PROBED_TOKEN" } }, client: [["token"]] });
    vi.stubEnv("PROBED_TOKEN", "hunter3");
    expect((await ledger.recheck().finally(vi.unstubAllEnvs)).reopened).toEqual(["client"]);
    expect(JSON.stringify(await ledger.history())).not.toContain("hunter");
  });

  test("still resolves in a checkout that was moved", async () => {
    const [before, after] = [join(scratch(), "project"), join(scratch(), "moved")];
    const ledger = await open(join(before, ".reliance/ledger.db"));
    writeFileSync(join(before, "spec.md"), "one");
    await ledger.record(spec);
    await ledger.record({ id: "tree", kind: "observation", probe: { type: "tree" } });
    await ledger.close();
    renameSync(before, after);
    const moved = await opened(join(after, ".reliance/ledger.db"));
    expect(await moved.resume()).toMatchObject({ repair: { changed: [] }, counts: { valid: 2 } });
  });
});

test.each([[["spec"]], [undefined]])(
  "an agent's own edit (%j) keeps its plan, and breaks its test run",
  async (ids) => {
    const { ledger, edit } = await project();
    await ledger.apply([
      { op: "record", id: "green", kind: "criterion", text: "The tests pass." },
      { op: "record", id: "tree", kind: "observation", probe: { type: "tree" } },
      { op: "record", id: "run", kind: "observation", text: "12 passed.", reliesOn: ["tree"], answers: "green" },
    ]);
    await ledger.complete();
    edit("two");
    await ledger.recheck(ids, { material: false });
    await expect(ledger.complete()).rejects.toEqual(refusal("incomplete", 'Unmet criteria: "green"'));
    expect(statuses(ledger)).toMatchObject({ plan: "valid", run: "reopened" });
  },
);

test("past its expiry an instruction is retracted, and anything else is unverified until confirmed", async () => {
  const expiresAt = Date.now() + 3_600_000;
  const ledger = await given({ freeze: { kind: "instruction", expiresAt }, quote: { expiresAt }, order: [["quote"]] });
  expect((await ledger.resume()).repair.changed).toEqual([]);
  jump(3_600_000);
  await ledger.resume();
  expect(statuses(ledger)).toEqual({ freeze: "retracted", quote: "unverified", order: "uncertain" });
  await ledger.confirm("quote");
  expect((await ledger.resume()).counts.valid).toBe(2);
});

test("resume reports all that is waiting, and a second one writes nothing", async () => {
  const { ledger, edit } = await project();
  await ledger.apply([
    { op: "record", id: "shipped", kind: "criterion", text: "It is shipped." },
    { op: "record", id: "when", kind: "question", text: "When?" },
    { op: "record", id: "mail", kind: "effect", text: "Mailed.", reliesOn: ["plan"] },
    { op: "intend", id: "wire" },
    { op: "budget", name: "usd", limit: 5 },
    { op: "spend", name: "usd", amount: 2 },
  ]);
  await ledger.as("agent").propose([{ op: "retract", id: "shipped" }], { id: "drop" });
  await ledger.derive("row", () => Promise.reject(new Error("No."))).catch(() => {});
  edit("two");
  jump(31_000);
  const { seq, ...report } = await ledger.resume();
  expect(report).toMatchObject({
    repair: { reopened: ["plan"], effects: ["mail"] },
    agenda: [{ id: "plan", ready: true }],
    inDoubt: ["wire"],
    stale: ["mail"],
    failed: [{ id: "row" }],
    unmet: ["shipped"],
    questions: ["when"],
    proposals: [{ id: "drop" }],
    budgets: [{ name: "usd", left: 3 }],
  });
  expect(await ledger.resume()).toMatchObject({ seq, repair: { changed: [] }, inDoubt: ["wire"] });
});
