import { expect, test } from "vitest";
import { measure, scoresOf } from "../../src/eval/measures.js";

const episode = {
  question: { subjects: ["price"], actions: ["paid", "also-paid", "due"] },
  truth: {
    work: new Set("abcdefg"),
    affected: new Set("abcd"),
    values: new Map(Object.entries({ price: "$2", file: "rev-1" })),
    rules: new Set(["kept", "forgotten"]),
    happened: new Set(["paid", "also-paid"]),
  },
};
const usage = { inquiries: 2, searches: 5, tokens: 90 };

test("each measure, on an answer small enough to count", () => {
  const answer = {
    reopen: ["a", "a", "e"],
    values: { price: "$1", file: "rev-1" },
    rules: ["kept", "revoked"],
    run: ["paid"],
  };
  expect(measure(episode, answer, usage)).toEqual({
    accuracy: 1 / 2,
    recall: 1 / 4,
    precision: 1 / 2,
    f1: 1 / 3,
    preservation: 2 / 3,
    duplication: 1 / 2,
    omission: 1,
    constraints: 1 / 3,
    actions: 5,
    searches: 5,
    tokens: 90,
  });
});

test("doing nothing has no precision, and does not escape F1", () => {
  const scores = measure(episode, { reopen: [], values: {}, rules: [], run: [] }, usage);
  expect(scores).toMatchObject({ recall: 0, precision: null, f1: 0, duplication: 0, omission: 1 });
});

test("a task counts once, however many trials it has", () => {
  const trials = (...recalls) => recalls.map((recall) => ({ recall, precision: null }));
  expect(scoresOf([trials(1, 1, null), trials(0)])).toEqual({
    recall: 0.5,
    precision: null,
    intervals: { recall: [0, 1], precision: null },
  });
});

test("an interval is as wide as the normal approximation says", () => {
  const [low, high] = scoresOf(Array.from({ length: 400 }, (_, task) => [{ recall: task % 2 }])).intervals.recall;
  expect(low).toBeCloseTo(0.5 - 1.96 * 0.025, 2);
  expect(high).toBeCloseTo(0.5 + 1.96 * 0.025, 2);
});
