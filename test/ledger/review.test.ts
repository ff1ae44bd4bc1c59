import { describe, expect, test } from "vitest";
import { given, statuses } from "../support/given.js";

const rule = (text, fields = {}) => ({ kind: "instruction", text, ...fields });
const listed = (ledger) => ledger.status().review.map(({ id, rules }) => [id, ...rules].join(" "));

async function project(rules = {}) {
  const ledger = await given({ naming: rule("Use snake_case."), ...rules });
  const edit = (id, fields = {}) => ledger.put({ id, kind: "artifact", text: id, underRules: true, ...fields });
  await edit("api", { reliesOn: ["naming"] });
  await edit("db");
  await ledger.effect({ id: "push", underRules: true, run() {} });
  await ledger.record({ id: "aside", kind: "artifact", text: "Not under any rule." });
  return { ledger, edit };
}

describe("review", () => {
  test("a revised rule reopens the work with evidence, and lists the rest once, until the revision is undone", async () => {
    const { ledger } = await project();
    await ledger.revise("naming", { text: "Use snake_case!", material: false });
    await ledger.record({ id: "later", ...rule("Be brief.") });
    await ledger.revise("later", { text: "Be very brief." });
    expect(listed(ledger)).toEqual([]);
    for (const text of ["Use camelCase.", "Use kebab-case."]) await ledger.revise("naming", { text });
    expect([ledger.agenda().map(({ id }) => id), listed(ledger)]).toEqual([["api"], ["db naming", "push naming"]]);
    await ledger.reaffirm("api");
    await expect(ledger.complete()).rejects.toThrow('To review, since a rule has changed: "db", "push".');
    expect(ledger.brief().text).toContain(
      'Done under naming before it changed, and not looked at since: "db", "push".',
    );
    await ledger.revise("naming", { text: "Use snake_case!" });
    expect(listed(ledger)).toEqual([]);
  });

  test("an entry goes when the work is done again or reaffirmed, and not for a repeat or a mark", async () => {
    const { ledger, edit } = await project();
    await ledger.retract("naming");
    await edit("db");
    await ledger.revise("db", { pinned: true });
    expect(listed(ledger)).toEqual(["db naming", "push naming"]);
    await edit("db", { text: "Edited." });
    await ledger.reaffirm("push");
    expect(listed(ledger)).toEqual([]);
  });

  test("work that began before a revision was seen is under the old rule", async () => {
    const { ledger, edit } = await project();
    const seen = ledger.seq;
    await ledger.revise("naming", { text: "Use camelCase." });
    await edit("late", { seen });
    await edit("fresh");
    expect(listed(ledger)).toEqual(["db naming", "push naming", "late naming"]);
  });

  test("a rule for another scope, and dropping one that was only heard, list nothing", async () => {
    const { ledger, edit } = await project({
      us: rule("Imperial.", { scope: { region: "US" } }),
      aside2: rule("Never mind.", { heard: true }),
    });
    await edit("eu", { scope: { region: "EU" } });
    await ledger.retract("aside2");
    await ledger.revise("us", { text: "Metric." });
    expect(listed(ledger)).toEqual(["api us", "db us", "push us"]);
  });

  test.each([
    ["revised", (ledger) => ledger.revise("naming", { text: "Use camelCase." })],
    ["retracted", (ledger) => ledger.retract("naming")],
    ["superseded", (ledger) => ledger.record({ id: "camel", ...rule("Use camelCase."), supersedes: ["naming"] })],
  ])("reviewed clears a %s rule's entries, and reaffirms what it alone reopened", async (_, change) => {
    const { ledger, edit } = await project({ tabs: rule("Use tabs.") });
    await edit("client", { reliesOn: ["api", "naming"] });
    await edit("both", { reliesOn: ["naming", "tabs"] });
    await ledger.revise("tabs", { text: "Use spaces." });
    await change(ledger);
    expect((await ledger.as("agent").reviewed("naming")).restored).toEqual(["api", "client"]);
    expect([statuses(ledger).both, listed(ledger)]).toEqual([
      "reopened",
      ["api tabs", "db tabs", "push tabs", "client tabs"],
    ]);
    const { seq } = ledger;
    expect((await ledger.reviewed("naming")).seq).toBe(seq);
  });

  test("a review covers the rule as it was seen, and no later revision", async () => {
    const { ledger } = await project();
    const { seq: seen } = await ledger.revise("naming", { text: "Use camelCase." });
    await ledger.reviewed("naming");
    await ledger.revise("naming", { text: "Use kebab-case." });
    await expect(ledger.reviewed("naming", { seen })).rejects.toMatchObject({ code: "conflict" });
    expect(listed(ledger)).toEqual(["db naming", "push naming"]);
  });
});

describe("a heard rule", () => {
  test("it blocks nothing, and a brief gives both wordings until the user confirms the correction", async () => {
    const ledger = await given({ pay: rule("Don't pay by card.", { heard: true }) });
    await ledger.effect({ id: "book", reliesOn: ["pay"], run() {} });
    await ledger.revise("pay", { text: "Pay by card after all.", heard: true });
    expect(ledger.brief().text).toMatch(/as heard\] Pay by card after all\. \| .*"Don't pay by card\."/);
    await ledger.as("agent").confirm("pay");
    expect(ledger.get("pay").heard).toBe(true);
    await ledger.confirm("pay");
    expect(ledger.brief().text).toContain("- MUST [pay v2, from user] Pay by card after all.\n");
  });

  test("the user's later words stand beside a stated rule until the proposal is answered", async () => {
    const ledger = await given({ cap: rule("Spend $500.") });
    const { id } = await ledger.as("agent").propose([{ op: "revise", id: "cap", text: "Make it\n$200.", heard: true }]);
    expect(ledger.brief().text).toContain('Spend $500. | the user said later: "Make it\\n$200."');
    await ledger.decline(id);
    expect(ledger.brief().text).not.toContain("$200");
  });
});
