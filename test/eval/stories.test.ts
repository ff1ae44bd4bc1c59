import { execFile } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { answerFile } from "../../src/eval/agents/answer-file.js";
import { evaluate } from "../../src/eval/index.js";
import { compare, contestants } from "../../src/eval/stories/compare.js";
import { readStories } from "../../src/eval/stories/story.js";
import { weave } from "../../src/eval/stories/weave.js";
import { tokensOf } from "../../src/eval/tokens.js";
import { scratch } from "../support/given.js";
import { modelServer, says } from "./server.js";

const BIN = fileURLToPath(new URL("../../dist/bin/reliance.js", import.meta.url));
const FILE = fileURLToPath(new URL("../../fixtures/stories.jsonl", import.meta.url));
const stories = await readStories(FILE);

const labelsOn = (prompt, line) => [...prompt.matchAll(line)].map(([, label]) => label);

/** A model that sees what rests on the number of guests, wherever that is shown to it, and nothing else. */
function answerTo({ prompt, schema }) {
  const empty = Object.fromEntries(Object.keys(schema.properties).map((list) => [list, []]));
  const [past, news = ""] = prompt.split(/\nNEW(?: message)?:\n/);
  const lunches = labelsOn(past, /\[(\d+)\] tool [^[]{0,40}lunch/g).map(Number);
  if ("summary" in empty) return { summary: lunches.map((number) => `[${number}] tool for lunch`).join(" ") };
  if ("corrections" in empty && news.includes("35"))
    return {
      ...empty,
      corrections: [{ line: labelsOn(past, /^(L\d+) .*60 people/gm)[0] ?? "", was: "60", now: "35" }],
    };
  if (/^C1 /m.test(prompt)) {
    const found = labelsOn(prompt, /^(W\d+) tool .*lunch/gm);
    return { affected: found.map((work) => ({ work, change: "C1", through: "", reason: "It is for 60." })) };
  }
  if (!("affected" in empty) || !news.includes("35")) return empty;
  return { affected: lunches, search: lunches.length < 2 ? ["lunch"] : [] };
}

function scripted(answer = answerTo) {
  const asked = [];
  const ask = async (question) => {
    asked.push(question);
    return answer(question);
  };
  return { name: "scripted", asked, ask, close: async () => {} };
}

const cell = ({ cells }, setting, architecture) =>
  cells.find((each) => each.setting === setting && each.architecture === architecture);
const only = (name) => ({ [name]: contestants[name] });
const chatter = (count) =>
  Array.from({ length: count }, (_, at) => ({
    turns: [
      { user: `Poem ${at}` },
      { reply: `Verse ${at} ${"la ".repeat(400)}`, affected: false },
      { user: `Ta ${at}` },
    ],
  }));

test("a conversation has all the work first, cut into equal parts, and then each last request", () => {
  const rounds = weave(stories, ["compaction", "handoff"]);
  expect(rounds.map(({ turns, isLast, cuts }) => [turns[0].number, isLast, ...cuts])).toEqual([
    [1, false],
    [3, false, "compaction"],
    [6, false],
    [8, false, "handoff"],
    [10, true],
    [11, true],
  ]);
});

describe("a comparison", () => {
  test("handicaps nobody while the history fits, and claims no certainty from a few cases", async () => {
    const report = await compare(stories, scripted());
    expect(report).toMatchObject({ stories: 2, pieces: 5, affected: 2 });
    expect(report.cells).toHaveLength(15);
    for (const each of report.cells) {
      expect(each).toMatchObject({ recall: 1, precision: 1, preservation: 1, intervals: { recall: [0.3424, 1] } });
    }
  });

  test("holds all but the control to the budget, so that a window loses the oldest work", async () => {
    const [model, maxTokens] = [scripted(), 1500];
    const { reliance: _, ...entrants } = contestants;
    const report = await compare([...stories, ...chatter(8)], model, { entrants, maxTokens });
    const recalls = Object.keys(entrants).map((name) => cell(report, "woven", name).recall);
    expect(recalls).toEqual([1, 0, 1, 1]);
    const over = model.asked.filter(({ prompt }) => tokensOf(prompt) > maxTokens);
    expect(new Set(over.map(({ asker }) => asker.architecture))).toEqual(new Set(["whole-history"]));
  });

  test("holds the judge to the budget too", async () => {
    const model = scripted();
    const report = await compare(stories, model, { entrants: only("reliance"), maxTokens: 400 });
    expect(model.asked.filter(({ prompt }) => tokensOf(prompt) > 400)).toEqual([]);
    expect(cell(report, "alone", "reliance").recall).toBe(0);
  });

  test("gives no credit for work that the question did not show", async () => {
    const model = scripted(() => ({ affected: [2, 4] }));
    const report = await compare([...stories, ...chatter(8)], model, { entrants: only("window"), maxTokens: 1500 });
    expect(cell(report, "woven", "window").recall).toBe(0);
  });

  test("counts all of the judge's tokens on the ledger's side", async () => {
    const model = scripted();
    const report = await compare(stories, model, { entrants: only("reliance") });
    const alone = model.asked.filter(({ asker }) => asker.setting === "alone");
    expect(alone.length).toBeGreaterThanOrEqual(6);
    const prompts = alone.reduce((sum, { prompt }) => sum + tokensOf(prompt), 0);
    expect(cell(report, "alone", "reliance").tokens * 2).toBeGreaterThan(prompts);
  });

  test("shows no label to the model", async () => {
    const flipped = stories.map(({ turns }) => ({
      turns: turns.map((turn) => (turn.user ? turn : { ...turn, affected: !turn.affected })),
    }));
    const [first, second] = [scripted(), scripted()];
    await compare(stories, first);
    expect(cell(await compare(flipped, second), "alone", "reliance")).toMatchObject({ recall: 0, precision: 0 });
    expect(second.asked).toEqual(first.asked);
  });

  test("stops when the model fails, though a session would carry on", async () => {
    const model = scripted(() => Promise.reject(new Error("no credit left")));
    await expect(compare(stories, model, { entrants: only("reliance") })).rejects.toThrow("no credit left");
  });
});

describe("answers from files", () => {
  /** Runs until nothing is left to ask. */
  async function answering(run, answer) {
    const file = join(scratch(), "answers.jsonl");
    for (let runs = 1; ; runs++) {
      const report = await run(file).catch((error) => void expect(error).toMatchObject({ code: "incomplete" }));
      const asked = readFileSync(`${file}.asked`, "utf8").split("\n").filter(Boolean).map(JSON.parse);
      expect(asked.length === 0).toBe(report !== undefined);
      if (report) return { report, runs };
      for (const each of asked)
        appendFileSync(file, `${JSON.stringify({ key: each.key, answer: answer(each) })}\r\n\n`);
    }
  }

  test("give the figures of the same model asked directly, in a few runs", async () => {
    const { report, runs } = await answering(async (file) => compare(stories, await answerFile(file)), answerTo);
    expect(report.cells).toEqual((await compare(stories, scripted())).cells);
    expect(runs).toBeLessThan(10);
  });

  test("serve the seeded tasks too", async () => {
    const architectures = { empty: () => ({ observe() {}, context: () => "" }) };
    const call = { id: "1", function: { name: "answer", arguments: "{}" } };
    const { report } = await answering(
      (answers) => evaluate({ tasks: 1, architectures, answers }),
      () => ({ tool_calls: [call] }),
    );
    expect(report.overall[0]).toMatchObject({ recall: 0, preservation: 1 });
  });
});

test.each([
  ['{"turns":[{"user":"a"}]}\n\n{"turns":', /torn or broken in line 3/],
  ['{"turns":[{"reply":"a"}]}', /line 1 .*the user's message first/],
  ['{"turns":[{"user":"a","reply":"b"}]}', /exactly one of user, reply and call/],
  ['{"turns":[{"user":"a"},{"reply":"b","affected":"yes"}]}', /affected must be one of true, false, unsure/],
  ['{"turns":[{"user":"a"},{"reply":"b"}]}', /nothing to score/],
])("the stories %s are refused", async (text, message) => {
  const file = join(scratch(), "stories.jsonl");
  writeFileSync(file, text);
  await expect(readStories(file)).rejects.toThrow(message);
});

test("the command compares through an endpoint, and says beside each table how it was answered", async () => {
  const { endpoint } = await modelServer(({ messages: [{ content: prompt }], response_format: format }) =>
    says({ content: JSON.stringify(answerTo({ prompt, schema: format.json_schema.schema })) }),
  );
  const args = [BIN, "eval", "--stories", FILE, "--model", "m", "--endpoint", endpoint, "--spend-cap", "9000000"];
  const stdout = await new Promise((resolve) =>
    execFile(process.execPath, args, { cwd: scratch(), env: {} }, (_, out, errors) => resolve(out + errors)),
  );
  expect(stdout.match(/^\| reliance +\| 1\.00 \(0\.34–1\.00\) /gm)).toHaveLength(3);
  expect(stdout.match(/\|\n\nModel-answered, by the model m, on 2 stories/g)).toHaveLength(3);
});
