import { describe, expect, test, vi } from "vitest";
import { given } from "../support/given.js";
import { jump, refusal } from "./support.js";

describe("complete", () => {
  const met = () => given({ goal: { kind: "criterion" }, run: [], proof: { reliesOn: ["run"], answers: "goal" } });

  test("passes when each criterion has a valid answer, whatever questions are open", async () => {
    const ledger = await met();
    await ledger.record({ id: "why", kind: "question", text: "Why?" });
    await ledger.apply([
      { op: "record", id: "dropped", kind: "criterion", text: "Dropped." },
      { op: "retract", id: "dropped" },
    ]);
    expect(await ledger.complete()).toMatchObject({ unmet: [], questions: ["why"] });
    await ledger.record({ kind: "decision", text: "Because.", answers: "why" });
    expect(ledger.status().questions).toEqual([]);
  });

  const outdated = [{ op: "revise", id: "basis", text: "Changed." }];
  const resting = (kind) => [
    { op: "record", id: "basis", kind: "assumption", text: "Basis." },
    { op: "record", id: "work", kind, text: "Work.", reliesOn: [{ id: "basis", version: 1 }] },
  ];
  test.each([
    ['Unmet criteria: "goal"', [{ op: "revise", id: "goal", text: "Harder." }]],
    ['Unmet criteria: "goal"', [{ op: "dispute", id: "run" }]],
    ['Effects in doubt: "wire"', [{ op: "intend", id: "wire" }]],
    ['Stale effects: "work"', [...resting("effect"), ...outdated]],
    ['Reopened: "work"', [...resting("artifact"), ...outdated]],
  ])("refuses with %s", async (words, commands) => {
    const ledger = await met();
    await ledger.apply(commands);
    await expect(ledger.complete()).rejects.toEqual(refusal("incomplete", words));
  });

  test("an answer to a criterion must rest on something else, now and later", async () => {
    const ledger = await met();
    const bare = { kind: "decision", text: "Trust me.", answers: "goal" };
    await expect(ledger.record(bare)).rejects.toEqual(refusal("invalid", "evidence"));
    await expect(ledger.revise("proof", { reliesOn: [] })).rejects.toEqual(refusal("invalid", "evidence"));
    await expect(ledger.justify("proof", { reliesOn: ["goal"] })).rejects.toEqual(refusal("invalid", "evidence"));
    await expect(ledger.record({ ...bare, answers: "run" })).rejects.toEqual(refusal("invalid", "neither"));
  });
});

describe("a budget", () => {
  test("can be spent to the last cent, and no further", async () => {
    const ledger = await given();
    await ledger.budget("usd", 0.3);
    const spends = await Promise.allSettled([0.1, 0.25, 0.2, 0.01].map((amount) => ledger.spend("usd", amount)));
    expect(spends.map(({ reason }) => reason?.code)).toEqual([undefined, "budget", undefined, "budget"]);
    expect(ledger.status().budgets).toEqual([{ name: "usd", limit: 0.3, spent: 0.3, left: 0 }]);
  });

  test("is raised only with the authority that set it, and keeps what was spent", async () => {
    const ledger = await given();
    const agent = ledger.as("agent");
    await ledger.budget("usd", 5);
    await agent.spend("usd", 3);
    await expect(agent.budget("usd", 6)).rejects.toEqual(refusal("authority"));
    await agent.budget("usd", 4);
    await expect(agent.budget("usd", 5)).rejects.toEqual(refusal("authority"));
    const { seq } = await ledger.budget("usd", 6);
    expect((await ledger.budget("usd", 6)).seq).toBe(seq);
    expect(ledger.status().budgets).toMatchObject([{ left: 3 }]);
  });

  test("counts before it has a cap", async () => {
    const ledger = await given();
    await ledger.spend("tokens", 900);
    expect(ledger.status().budgets).toEqual([{ name: "tokens", limit: null, spent: 900, left: null }]);
  });

  test.each([-1, Number.NaN, Number.POSITIVE_INFINITY, "1"])("takes no amount of %s", async (amount) => {
    const ledger = await given();
    await expect(ledger.spend("usd", amount)).rejects.toEqual(refusal("invalid", "amount"));
    await expect(ledger.budget("usd", amount)).rejects.toEqual(refusal("invalid", "limit"));
  });
});

describe("a claim", () => {
  test("gives one worker the item, until it lapses", async () => {
    const ledger = await given({ task: [] });
    const first = await ledger.claim("task", { leaseMs: 60_000 });
    await expect(ledger.claim("task")).rejects.toEqual(refusal("lease", "has claimed"));
    await ledger.revise("task", { text: "Half done.", fence: first.fence });
    jump(60_000);
    const late = () => ledger.revise("task", { text: "Late.", fence: first.fence });
    await expect(late()).rejects.toEqual(refusal("lease"));
    const second = await ledger.claim("task");
    expect(second.fence).toBeGreaterThan(first.fence);
    await expect(late()).rejects.toEqual(refusal("lease"));
    await ledger.release("task", { fence: first.fence });
    await ledger.revise("task", { text: "Done.", fence: second.fence });
    expect(ledger.versions("task").map(({ text }) => text)).toEqual(["task", "Half done.", "Done."]);
  });

  test("is renewed and released by its fence, and never stops a person's correction", async () => {
    const ledger = await given({ task: [] });
    const { fence } = await ledger.claim("task", { leaseMs: 60_000 });
    await ledger.claim("task", { fence, leaseMs: 600_000 });
    jump(120_000);
    await ledger.revise("task", { text: "Corrected." });
    await expect(ledger.claim("task")).rejects.toEqual(refusal("lease"));
    await ledger.release("task", { fence });
    expect((await ledger.claim("task")).fence).toBeGreaterThan(fence);
  });

  test("lets its holder derive the item, but not once it has lapsed", async () => {
    const [ledger, compute] = [await given({ task: [] }), vi.fn(() => 1)];
    const old = await ledger.claim("task");
    jump(31_000);
    await expect(ledger.derive("task", compute, { fence: old.fence, again: true })).rejects.toEqual(refusal("lease"));
    const { fence } = await ledger.claim("task");
    await ledger.derive("task", compute, { fence, again: true });
    expect(compute).toHaveBeenCalledOnce();
  });
});

describe("a step that answers", () => {
  const launch = () => given({ goal: { kind: "criterion" }, build: [], rebuild: [] });

  test("meets its criterion again on new evidence, with the same result", async () => {
    const ledger = await launch();
    const prove = (evidence) => ledger.derive("proof", (use) => use(evidence) && "passed", { answers: "goal" });
    await prove("build");
    await ledger.complete();
    await ledger.retract("build");
    await expect(ledger.complete()).rejects.toEqual(refusal("incomplete", "goal"));
    await prove("rebuild");
    expect((await ledger.complete()).unmet).toEqual([]);
  });

  test("does not meet a criterion that changed while it ran", async () => {
    const ledger = await launch();
    const prove = async (use) => use("build") && (await ledger.revise("goal", { text: "Harder." })).seq;
    expect((await ledger.derive("proof", prove, { answers: "goal" })).status).toBe("reopened");
  });

  test("is not run or charged for what cannot be answered", async () => {
    const [ledger, run] = [await launch(), vi.fn()];
    const prove = (answers) => ledger.derive("proof", run, { answers, cost: { usd: 1 } });
    await expect(prove("gaol")).rejects.toEqual(refusal("unknown-item"));
    await expect(prove("build")).rejects.toEqual(refusal("invalid", "neither"));
    expect(run).not.toHaveBeenCalled();
    expect(ledger.status().budgets).toEqual([]);
  });
});
