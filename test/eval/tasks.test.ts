import { expect, test } from "vitest";
import { entriesIn, entryOf, latestByName } from "../../src/eval/tasks/entry.js";
import { EVENTS, episodeOf } from "../../src/eval/tasks/episode.js";
import { fallen } from "../../src/eval/tasks/truth.js";

const episode = (task, setting) => episodeOf(5, task, { size: "large", boundaries: 3, handoffs: 2, ...setting });
const fallenIn = (story) => [...fallen(latestByName(entriesIn(story)))];

const STORY = `
  [1] Looked up price: $10.
  [2] User set rule policy for EU and US: do not prepay.
  [3] Decided hall for EU: A, because price is $10 and policy applies.
  [4] Decided menu for US: B, because price is $10, or because policy applies.
  [5] Decided seats for EU: C, because hall is A.
  [6] Finished payment for EU, because seats is C.
  [7] Decided logo for US: D.`;

test.each([
  ["nothing", "", []],
  ["a new price", "[8] User corrected price: $12.", ["hall", "seats", "payment"]],
  ["the same price again", "[8] Looked up price: $10.", []],
  ["a rule narrowed to where the work is", "[8] User narrowed rule policy for EU: do not prepay.", []],
  ["a rule narrowed away", "[8] User narrowed rule policy for US: do not prepay.", ["hall", "seats", "payment"]],
  [
    "both alternatives",
    "[8] User corrected price: $12. [9] User withdrew rule policy.",
    ["hall", "menu", "seats", "payment"],
  ],
])("the truth after %s", (_, news, expected) => {
  expect(fallenIn(STORY + news)).toEqual(expected);
});

test("an entry's fields say exactly what its text says", () => {
  for (const event of EVENTS) {
    const { entries } = episode(0, { event, boundaries: 12 });
    expect(entriesIn(entries.map(({ text }) => text).join("\n"))).toEqual(entries);
  }
});

test("a sentence is found inside a quotation", () => {
  const entry = entryOf({ step: 3, type: "read", name: "a.yaml", value: "rev-1", regions: [], reasons: [] });
  expect(entriesIn(`- "a.yaml": ${JSON.stringify(entry.text)} (valid)`)).toEqual([entry]);
});

test.each([
  ["superseded", 3],
  ["revoked", 3],
  ["stale", 2],
  ["crash", 0],
])("of the small task's ten decisions, %s affects %i", (event, count) => {
  const { truth } = episode(1, { size: "small", event });
  const plans = (names) => [...names].filter((name) => name.endsWith("-plan"));
  expect([plans(truth.work).length, plans(truth.affected).length]).toEqual([10, count]);
});

test("earlier boundaries leave nothing to repair", () => {
  for (let task = 0; task < 10; task++) {
    const { entries, breaks } = episode(task, { event: "revoked", boundaries: 8 });
    expect(breaks.size).toBe(8);
    for (const step of breaks.keys()) expect([...fallen(latestByName(entries.slice(0, step)))]).toEqual([]);
  }
});

test("crashes fall on both sides of the action, and not every supplier can be asked", () => {
  const cases = Array.from({ length: 30 }, (_, task) => {
    const { entries, truth } = episode(task, { event: "crash" });
    const { type, name } = entries.at(-1);
    return `${type} ${truth.happened.has(name)} ${truth.askable.has(name)}`;
  });
  expect([...new Set(cases)].sort()).toEqual([
    "start false false",
    "start false true",
    "start true false",
    "start true true",
  ]);
});

test("a deeper handoff asks the same of the last agent", () => {
  const [one, four] = [1, 4].map((handoffs) => episode(2, { event: "handoff", handoffs }));
  expect([...four.breaks.values()].filter(Boolean)).toHaveLength(4);
  expect(four.question).toEqual(one.question);
  expect(four.truth.affected).toEqual(one.truth.affected);
});
