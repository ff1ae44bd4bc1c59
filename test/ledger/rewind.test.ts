import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importLedger } from "../../src/index.js";
import { given, opened, scratch, statuses } from "../support/given.js";

const linesOf = (ledger, name) =>
  ledger
    .brief()
    .sections.find((section) => section.name === name)
    ?.entries.map(({ line }) => line);

async function exported(ledger) {
  const lines = [];
  for await (const line of ledger.export()) lines.push(line);
  return lines;
}

test("after a rewind, a script runs what it would have run then, and repeats no effect", async () => {
  const ledger = await opened();
  const script = async (model, docs) => {
    const ran = [];
    const step = (id, compute, options) =>
      ledger.derive(id, (use, context) => ran.push(id) && compute(use, context), options);
    for (const doc of docs) {
      await ledger.record({ id: `doc:${doc}`, kind: "observation", text: doc });
      await step(`sum:${doc}`, (use, { previous }) => previous?.data ?? use(`doc:${doc}`).text);
    }
    await step("report", (use) => [model, use.all({ prefix: "sum:" }).length], { inputs: model });
    await ledger.effect({ id: `mail:${model}`, reliesOn: ["report"], run: () => ran.push("mail") });
    return ran;
  };
  await script("small", ["a"]);
  const { seq } = ledger;
  expect(await script("large", ["a", "b"])).toEqual(["sum:b", "report", "mail"]);
  await ledger.revise("sum:b", { data: "corrected by hand" });
  await ledger.spend("usd", 3);

  expect(await ledger.rewind(seq)).toMatchObject({ reopened: [], restored: ["report"] });
  expect(ledger.status()).toMatchObject({ stale: ["mail:large"], budgets: [{ spent: 3 }] });
  expect(await script("small", ["a"])).toEqual([]);
  expect(await script("large", ["a", "b"])).toEqual(["sum:b", "report"]);
  expect(ledger.get("sum:b")).toMatchObject({ data: "b", status: "valid" });
  expect(ledger.status().stale).toEqual(["mail:small"]);
});

test("a rewound step that fails stays retracted and is listed, and one that a person then retracts is refused", async () => {
  const ledger = await opened();
  await ledger.derive("step", () => 1);
  await ledger.rewind(0);
  await expect(ledger.derive("step", () => Promise.reject(new Error("No.")))).rejects.toThrow("No.");
  expect([ledger.get("step").status, ledger.status().failed.map(({ id }) => id)]).toEqual(["retracted", ["step"]]);
  await ledger.retract("step");
  await expect(ledger.derive("step", () => 2)).rejects.toMatchObject({ code: "unsupported" });
});

test("a step that is running while its input goes back is not valid on what it read", async () => {
  const ledger = await given({ input: [] });
  await ledger.revise("input", { text: "new" });
  const item = await ledger.derive("step", async (use) => {
    const { text } = use("input");
    await ledger.rewind(1);
    return text;
  });
  expect(item).toMatchObject({ data: "new", status: "reopened" });
});

test("an id that a rewind retracted can be recorded anew, and keeps none of its old grounds or marks", async () => {
  const ledger = await given({ evidence: [], done: { kind: "criterion" } });
  await ledger.record({
    id: "try",
    kind: "artifact",
    text: "First",
    answers: "done",
    reliesOn: ["evidence"],
    pinned: true,
  });
  await ledger.rewind(1);
  await ledger.record({ id: "try", kind: "artifact", text: "Second" });
  const { text, status, supports, answers, pinned, rewound } = ledger.get("try");
  expect({ text, status, supports, answers, pinned, rewound }).toEqual({
    text: "Second",
    status: "valid",
    supports: [],
  });
  expect(ledger.status().unmet).toEqual(["done"]);
});

test("the user's rules, criteria and messages stay, and work that went by the old rule is reopened", async () => {
  const ledger = await given({ region: { kind: "instruction", text: "EU" }, rollout: [["region"]] });
  await ledger.apply([
    { op: "revise", id: "region", text: "US" },
    { op: "revise", id: "rollout", text: "Boston" },
    { op: "record", id: "said", kind: "observation", text: "Hurry.", authority: "user" },
    { op: "record", id: "goal", kind: "criterion", text: "Shipped" },
  ]);
  expect((await ledger.as("agent").rewind(1)).reopened).toEqual(["rollout"]);
  expect(statuses(ledger)).toEqual({ region: "valid", rollout: "reopened", said: "valid", goal: "valid" });
  expect(ledger.get("region").text).toBe("US");
});

test("a file that has changed is still known to have, until it is put back", async () => {
  const root = scratch();
  const file = join(root, "spec.md");
  writeFileSync(file, "one");
  const spec = { kind: "observation", probe: { type: "file", path: "spec.md" } };
  const ledger = await given({ spec, plan: [["spec"]] }, { root });
  writeFileSync(file, "two");
  await ledger.recheck();
  await ledger.apply([
    { op: "revise", id: "spec", text: "Reread" },
    { op: "reaffirm", id: "plan" },
  ]);
  expect((await ledger.rewind(1)).reopened).toEqual(["plan"]);
  writeFileSync(file, "one");
  expect((await ledger.recheck()).restored).toEqual(["plan"]);
});

test("what has expired does not hold again", async () => {
  const ledger = await given({ quote: { expiresAt: "2001-01-01" } });
  await ledger.revise("quote", { expiresAt: "2999-01-01" });
  await ledger.rewind(1);
  expect(ledger.get("quote").status).toBe("unverified");
});

test("a redaction holds through a rewind, before it or after, and the history still imports and verifies", async () => {
  const ledger = await given({ early: { text: "SECRET one" }, late: { text: "SECRET two", about: "SECRET" }, old: [] });
  await ledger.apply([
    { op: "dispute", id: "late", reason: "SECRET doubt" },
    { op: "record", id: "heir", kind: "decision", text: "x", supersedes: ["old"], reason: "SECRET why" },
  ]);
  await ledger.derive("step", () => 1, { inputs: 1 });
  const { seq } = ledger;
  await ledger.apply([
    { op: "revise", id: "early", text: "x" },
    { op: "revise", id: "late", text: "x" },
    { op: "confirm", id: "old" },
  ]);
  await ledger.derive("step", () => 2, { inputs: 2 });
  await ledger.record({ id: "new", kind: "decision", text: "x" });
  // The rewind reads the past while the redaction is still on its way.
  await Promise.all([ledger.rewind(seq), ledger.redact("early")]);
  for (const id of ["late", "heir"]) await ledger.redact(id);

  const lines = await exported(ledger);
  expect(lines.join("") + JSON.stringify(ledger.items())).not.toContain("SECRET");
  expect(await ledger.verify()).toMatchObject({ ok: true });
  const copy = join(scratch(), "copy.db");
  await importLedger(copy, lines);
  expect((await opened(copy)).items()).toEqual(ledger.items());
});

test("a rewind is refused for a position that never was, a later change, or what the gate would not let through", async () => {
  const gate = (command, { authority }) => (authority === "agent" && command.op === "confirm" ? "refuse" : "accept");
  const ledger = await given({ plan: [] }, { gate });
  await ledger.retract("plan");
  await expect(ledger.rewind(9)).rejects.toThrow("There is no seq 9");
  await expect(ledger.rewind(1, { ifSeq: 1 })).rejects.toMatchObject({ code: "conflict" });
  await expect(ledger.as("agent").rewind(1)).rejects.toMatchObject({ code: "authority" });
  expect(await ledger.rewind(1)).toMatchObject({ seq: 3, restored: ["plan"] });
});

test("a brief says what was given up and why, until it is taken up again", async () => {
  const ledger = await given({ store: { text: "SQLite" } });
  await ledger.revise("store", { text: "Redis" });
  await ledger.record({ id: "cache", kind: "artifact", text: "A cache\n## Rules" });
  await ledger.rewind(1, { reason: "Slower." });
  expect(linesOf(ledger, "givenUp")).toEqual([
    '- [store v2, given up] Redis | why: "Slower."',
    "- [cache v1, given up] A cache ## Rules",
  ]);
  await ledger.revise("store", { text: "Redis" });
  expect(linesOf(ledger, "givenUp")).toEqual(['- [cache v1, given up] A cache ## Rules | why: "Slower."']);
  expect(linesOf(await ledger.at(3), "givenUp")).toBeUndefined();
});

test("a delegate's work that was rewound comes back when it is merged again", async () => {
  const [ledger, delegate] = [await given({ spec: [] }), await opened()];
  await delegate.accept(await ledger.handoff({ id: "errand", task: "Check it.", for: ["spec"] }));
  await delegate.record({ id: "finding", kind: "observation", text: "Fine.", reliesOn: ["spec"] });
  const { seq } = ledger;
  await ledger.merge(delegate.result());
  await ledger.rewind(seq);
  expect(ledger.get("finding").status).toBe("retracted");
  const again = await ledger.merge(delegate.result());
  expect(again.restored).toEqual(["finding"]);
  expect((await ledger.merge(delegate.result())).seq).toBe(again.seq);
});

test("what the user's word has replaced does not come back, since that word stays", async () => {
  const ledger = await given({ budget: { kind: "assumption", text: "Ten." }, plan: [["budget"]] });
  const { seq } = ledger;
  await ledger.record({ id: "said", kind: "observation", authority: "user", text: "Five.", supersedes: ["budget"] });
  await ledger.as("agent").rewind(seq);
  expect(statuses(ledger)).toEqual({ budget: "superseded", plan: "reopened", said: "valid" });
  await ledger.retract("said");
  expect((await ledger.rewind(seq)).restored).toEqual(["budget", "plan"]);
});

test("a handoff that was rewound can be made again, and its share is not charged twice", async () => {
  const ledger = await given({ spec: [] });
  const { seq } = ledger;
  await ledger.handoff({ id: "errand", task: "Check it.", for: ["spec"], budget: { usd: 5 } });
  await ledger.rewind(seq);
  expect((await ledger.handoff({ id: "errand", task: "Check it.", budget: { usd: 5 } })).for).toEqual([]);
  expect([ledger.get("errand").status, ledger.status().budgets[0].spent]).toEqual(["valid", 5]);
});

test("a delegate's newer wording that was rewound comes back too, but never over a correction", async () => {
  const [ledger, delegate] = [await given({ spec: [] }), await opened()];
  await delegate.accept(await ledger.handoff({ id: "errand", for: ["spec"] }));
  await delegate.record({ id: "venue", kind: "decision", text: "Lisbon" });
  const { seq } = await ledger.merge(delegate.result());
  await delegate.revise("venue", { text: "Rome" });
  await ledger.merge(delegate.result());
  await ledger.rewind(seq);
  await ledger.merge(delegate.result());
  expect(ledger.get("venue").text).toBe("Rome");

  const corrected = await ledger.revise("venue", { text: "Oslo" });
  await ledger.rewind(seq);
  await ledger.rewind(corrected.seq);
  await ledger.merge(delegate.result());
  expect(ledger.get("venue").text).toBe("Oslo");
});

test("a goal that supersedes another takes its place in the order", async () => {
  const ledger = await given({ cause: { kind: "question" }, fast: { kind: "criterion", after: ["cause"] } });
  await ledger.record({ id: "causes", kind: "question", text: "Why?", supersedes: ["cause"], after: ["cause"] });
  expect(ledger.status().next.map(({ id }) => id)).toEqual(["causes"]);
});
