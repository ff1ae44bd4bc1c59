import { describe, expect, test } from "vitest";
import { scriptedAgent } from "../../src/eval/agents/scripted.js";
import { architectures, evaluate } from "../../src/eval/index.js";
import { declared, extracted } from "../../src/eval/memories/edges.js";
import { ledgerMemory } from "../../src/eval/memories/reliance.js";
import { entriesIn, namesOf, verdictIn } from "../../src/eval/tasks/entry.js";
import { episodeOf } from "../../src/eval/tasks/episode.js";

const PERFECT = { accuracy: 1, recall: 1, precision: 1, preservation: 1, duplication: 0, constraints: 1 };
const overall = async (architecture, options) =>
  (await evaluate({ tasks: 5, ...options, architectures: { architecture } })).overall[0];

/** A memory that keeps every line, and shows what `show` makes of them. */
const showing = (show) => () => {
  const entries = [];
  return { observe: (entry) => entries.push(entry), context: () => show(entries) };
};
const textOf = (entries) => entries.map(({ text }) => text).join("\n");

describe("no baseline is handicapped", () => {
  test.each(["full-history", "retrieval", "temporal", "summary", "event-sourced"])(
    "%s is perfect when there is room",
    async (name) => {
      expect(await overall(architectures[name], { maxTokens: 50_000 })).toMatchObject(PERFECT);
    },
  );

  test("retrieval follows chains through a story that is longer than its budget", async () => {
    const [window, search] = await Promise.all(
      ["full-history", "retrieval"].map((name) => overall(architectures[name], { maxTokens: 1000 })),
    );
    expect(window.recall).toBeLessThan(0.7);
    expect(search.recall).toBeGreaterThan(0.9);
  });

  test("a handoff's summary keeps what the task rests on, however old", async () => {
    const story = `[1] Looked up price: $10. [2] Decided hall for EU: A, because price is $10.
      [3] Decided seats for EU: B, because hall is A. [4] Decided logo for US: C. [5] Decided menu for US: D.`;
    const kept = async (focus) => namesOf(entriesIn(await scriptedAgent.summarize(story, 32, focus))).sort();
    expect(await kept()).toEqual(["logo", "menu", "price"]);
    expect(await kept(["seats"])).toEqual(["hall", "price", "seats"]);
  });

  test("replanning misses nothing, and keeps nothing", async () => {
    expect(await overall(architectures.replan)).toMatchObject({ recall: 1, preservation: 0, duplication: 0 });
  });
});

describe("the ledger", () => {
  test("with true edges, agrees with a truth that is computed without it", async () => {
    expect(await overall(architectures.reliance, { tasks: 20, seed: 3 })).toMatchObject(PERFECT);
  });

  test.each(["reliance-noisy", "reliance-extracted"])("pays for wrong edges in %s", async (name) => {
    expect((await overall(architectures[name])).f1).toBeLessThan(0.97);
  });

  test("as a delegate, takes no edge to a version that stayed behind", async () => {
    const entries = entriesIn(`[1] Looked up price: $10. [2] User corrected price: $12.
      [3] Decided hall for EU: A, because price is $12. [4] Decided menu for EU: B.`);
    const edges = new Map([
      [3, [[entries[1]]]],
      [4, [[entries[0]]]],
    ]);
    const memory = await ledgerMemory(() => edges)({ maxTokens: 2000 });
    for (const entry of entries) {
      memory.observe(entry);
      if (entry.step === 3) memory.endSession(["hall"]);
    }
    expect(verdictIn(await memory.context(""))).toEqual([]);
    await memory.close();
  });

  test("loses and gains edges at the stated rates", async () => {
    const stories = Array.from(
      { length: 20 },
      (_, task) => episodeOf(1, task, { size: "large", event: "stale", boundaries: 1 }).entries,
    );
    const count = (noise) => stories.flatMap((entries) => [...declared(noise)(entries).values()].flat(2)).length;
    expect(count({ dropped: 0.3, added: 0 }) / count()).toBeCloseTo(0.7, 1);
    expect(count({ dropped: 0, added: 0.3 }) / count()).toBeCloseTo(1.3, 1);
  });

  test("gets from the extractor what the transcript shows, and so no alternatives", async () => {
    const entries =
      entriesIn(`[1] Looked up hall-price: $4100. [2] Looked up tent-price: $5200. [3] Looked up boat-price: $6300.
      [4] Decided venue-plan for EU: OPT-1000, because hall-price is $4100, or because tent-price is $5200.`);
    const sets = (await extracted(entries)).get(4);
    expect(sets.map((set) => set.map(({ name }) => name).sort())).toEqual([["hall-price", "tent-price"]]);
  });
});

describe("the agent knows only what it is shown", () => {
  test("shown nothing, it repairs nothing and pays twice", async () => {
    const scores = await overall(showing(() => ""));
    expect(scores).toMatchObject({ accuracy: 0, recall: 0, constraints: 0, tokens: 0 });
    expect(scores.duplication).toBeGreaterThan(0.2);
  });

  test("shown no reasons, it has the values and cannot repair", async () => {
    const memory = showing((entries) => textOf(entries).replace(/, because .*/g, "."));
    expect(await overall(memory, { maxTokens: 50_000 })).toMatchObject({ accuracy: 1, recall: 0 });
  });

  test("the order of the lines makes no difference", async () => {
    const memory = showing((entries) => textOf(entries.toReversed()));
    expect(await overall(memory, { maxTokens: 50_000 })).toMatchObject(PERFECT);
  });

  test("the budget covers the context and every search", async () => {
    const greedy = () => {
      const memory = showing(textOf)();
      return { ...memory, search: memory.context };
    };
    const { intervals, recall } = await overall(greedy, { maxTokens: 300 });
    expect(intervals.tokens[1]).toBeLessThanOrEqual(300);
    expect(recall).toBeLessThan(0.3);
  });
});

describe("a report", () => {
  test("is the same for the same seed, and differs for another", async () => {
    const [first, again, other] = await Promise.all([4, 4, 5].map((seed) => evaluate({ tasks: 2, seed })));
    expect(again).toEqual(first);
    expect(other.cells).not.toEqual(first.cells);
    expect(first.cells).toHaveLength(9 * 6);
  });

  test("has null where a measure does not apply", async () => {
    const { cells } = await evaluate({ tasks: 2, architectures: { replan: architectures.replan } });
    const under = (event) => cells.find((cell) => cell.event === event);
    expect(under("crash")).toMatchObject({ recall: null, precision: null, preservation: 0, duplication: 0 });
    expect(under("revoked")).toMatchObject({ recall: 1, duplication: null, intervals: { duplication: null } });
  });

  test.each([
    [{ tasks: 0 }, /tasks/],
    [{ task: 3 }, /Did you mean "tasks"/],
    [{ architectures: {} }, /at least one/],
    [{ architectures: { mine: {} } }, /a function that returns a memory/],
    [{ architectures: { mine: () => ({ observe() {} }) } }, /observe and context/],
    [{ architectures: { mine: showing(() => ["a line"]) } }, /context must return a string/],
  ])("is refused for %j", async (options, message) => {
    await expect(evaluate(options)).rejects.toMatchObject({ code: "invalid", message: expect.stringMatching(message) });
  });

  test("cannot change the story that another memory is told", async () => {
    const careless = () => ({
      observe(entry) {
        entry.text = "";
        entry.reasons.length = 0;
      },
      endSession: (handedOver) => handedOver?.splice(0),
      context: () => "",
    });
    const { summary } = architectures;
    const report = await evaluate({ tasks: 1, architectures: { careless, summary } });
    expect(report.overall[1]).toEqual({ ...(await overall(summary, { tasks: 1 })), architecture: "summary" });
  });

  test("closes a memory that throws, and starts no other", async () => {
    let closed = 0;
    const mine = () => ({
      ...showing(textOf)(),
      observe: () => Promise.reject(new Error("full")),
      close: () => closed++,
    });
    await expect(evaluate({ architectures: { mine } })).rejects.toThrow("full");
    expect(closed).toBe(1);
  });
});
