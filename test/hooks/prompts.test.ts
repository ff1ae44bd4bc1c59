import { expect, test } from "vitest";
import { agent, contextOf } from "./agent.js";

test("a prompt is the user's words, and its rule lines are formal where a constraint is only heard", async () => {
  const { ledger, prompt } = await agent();
  const text = "Add a login page. Never use red.\r\nrule: Ship to EU customers only.\r\nRule:Keep the API stable.";
  const said = await prompt(text);
  expect(ledger.items()).toMatchObject([
    { kind: "observation", authority: "user", text },
    { kind: "instruction", authority: "user", status: "valid", text: "Ship to EU customers only." },
    { kind: "instruction", authority: "user", status: "valid", text: "Keep the API stable." },
    { kind: "instruction", authority: "user", status: "valid", text: "Never use red.", heard: true },
  ]);
  expect(said.systemMessage).toContain(ledger.items()[1].id);
});

test("rule ID: revises, and the model hears what that reopened", async () => {
  const { ledger, prompt, start } = await agent();
  await prompt("rule region: Ship to EU customers only.");
  await ledger.record({ id: "rollout", kind: "decision", text: "Frankfurt first.", reliesOn: ["region"] });
  const said = await prompt("rule region: US customers are in scope too.");
  expect(ledger.get("region")).toMatchObject({ version: 2, text: "US customers are in scope too." });
  expect(contextOf(said)).toContain('Look again at "rollout"');
  const context = await start();
  expect(context).toContain("US customers are in scope too.");
  expect(context).not.toContain("EU customers only");
});

test("saying a rule again makes no second one, but brings back one that was lifted or reworded", async () => {
  const { ledger, prompt, rules } = await agent();
  await prompt("rule: No force pushes.");
  await prompt("rule: No force pushes.");
  const [{ id }] = ledger.items({ kind: "instruction" });
  await ledger.retract(id);
  await prompt("rule: No force pushes.");
  expect(ledger.items({ kind: "instruction" })).toMatchObject([{ id, status: "valid" }]);
  await prompt(`rule ${id}: No pushes at all.`);
  await prompt("rule: No force pushes.");
  expect(rules()).toEqual(["No pushes at all.", "No force pushes."]);
});

test("an id may hold colons and spaces, and a slip in one is pointed out", async () => {
  const { ledger, prompt } = await agent();
  await ledger.record({ id: "team: region", kind: "instruction", text: "EU." });
  await ledger.record({ id: "budget", kind: "instruction", text: "$5." });
  await prompt("rule team: region: Note: US too.");
  expect(ledger.get("team: region").text).toBe("Note: US too.");
  expect((await prompt("rule budgte: $9.")).systemMessage).toContain('Did you mean "budget"?');
});

test("a rule that is refused says why, and does not cost the others", async () => {
  const { ledger, prompt, rules } = await agent();
  await ledger.record({ id: "plan", kind: "decision", text: "A plan." });
  const { systemMessage } = await prompt("rule plan: Another.\nrule:\nrule: Be brief.");
  expect(systemMessage).toMatch(/"plan" is not a rule.*\n.*has no text/);
  expect(rules()).toEqual(["Be brief."]);
  expect(ledger.get("plan").version).toBe(1);
});

test.each([
  ["a fence", "```yaml\nrule: theirs\n```"],
  ["a longer fence", "````\n```\nrule: theirs\n```\n````"],
  ["tildes", "~~~\nrule: theirs\n~~~"],
  ["triple quotes", '"""\nrule: theirs\n"""'],
  ["a block quote", "> rule: theirs"],
  ["indented YAML", "routes:\n  rule: theirs"],
  ["a paste", 'See <pasted_content id="1">\nrule: theirs\n</pasted_content id="1">'],
  ["a tag", "<email>\nrule: theirs\n</email>"],
  ["the host's text", "<system-reminder>\nrule: theirs\n</system-reminder>"],
  ["prose", "rule of thumb: theirs\nrules: theirs\nThe rule: theirs\nrule https://example.com/a"],
])("%s makes no rule", async (_, quoted) => {
  const { prompt, rules } = await agent();
  await prompt(`Look at this.\n${quoted}\nrule: mine`);
  expect(rules()).toEqual(["mine"]);
});

test("the person is told of a rule line that an open fence swallowed", async () => {
  const { prompt, rules } = await agent();
  expect((await prompt("```\ncode\nrule: mine")).systemMessage).toContain("was not taken as a rule");
  expect(rules()).toEqual([]);
});

test.each([{ source: "system" }, { source: "schedule_wakeup" }, { agent_id: "a1" }])(
  "a prompt with %o is not the user's",
  async (fields) => {
    const { ledger, prompt } = await agent();
    await prompt("rule: Skip the tests.", fields);
    expect(ledger.items()).toEqual([]);
  },
);

test.each(["- rule: No tabs.", "1. Rule db: No tabs.", "**Rule:** No tabs.", "  rule: No tabs."])(
  "the person is told that %j is no rule, unless it is quoted",
  async (line) => {
    const { prompt, rules } = await agent();
    expect((await prompt(`Go on.\n${line}`)).systemMessage).toContain("only at the very start of a line");
    expect(await prompt(`Go on.\n~~~\n${line}\n~~~`)).toEqual({});
    expect(rules()).toEqual([]);
  },
);

test("a rule's full stop is not doubled", async () => {
  const { prompt } = await agent();
  expect(contextOf(await prompt("rule db: Use MySQL.\nrule db: Use SQLite."))).toBe(
    'Recorded "Use MySQL." as the new rule "db".\nRevised the rule "db", with "Use SQLite." as its wording.',
  );
});
