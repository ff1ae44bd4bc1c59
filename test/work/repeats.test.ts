import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { given, opened, scratch } from "../support/given.js";
import { jump, paused, refusal, throwing } from "./support.js";

const fact = (text) => ({ kind: "observation", text });
const refused = () => throwing(new NotPerformed("Busy."));

describe("an effect that is done, and is called again", () => {
  async function scene() {
    const ledger = await given({ doc: fact("Risk 9."), rule: { kind: "instruction" } });
    const run = vi.fn(() => "T-1");
    const job = async (more = {}) => {
      const decision = await ledger.derive("decision", (use) => use("doc").text);
      return ledger.effect({ id: "ticket", reliesOn: [decision, "rule"], input: "reject", run, ...more });
    };
    return { ledger, run, job };
  }

  test("with another input, throws with its result, until someone says that it will do", async () => {
    const { ledger, run, job } = await scene();
    await job();
    await expect(job({ input: "accept" })).rejects.toMatchObject({ code: "conflict", result: "T-1" });
    expect(await job({ input: undefined })).toBe("T-1");
    await ledger.reaffirm("ticket");
    expect([await job({ input: "accept" }), run.mock.calls.length]).toEqual(["T-1", 1]);
  });

  test("with another input, returns its result if it is stale, or has no input to compare", async () => {
    const { ledger, job } = await scene();
    await job();
    await ledger.revise("doc", { text: "Risk 1." });
    expect([await job({ input: "accept" }), ledger.status().stale]).toEqual(["T-1", ["ticket"]]);
    await job({ id: "bare", input: undefined });
    await job({ id: "secret" });
    await ledger.redact("secret");
    expect([await job({ id: "bare" }), await job({ id: "secret", input: "accept" })]).toEqual(["T-1", undefined]);
  });

  test("with an equal input, follows the steps that were redone, which is not to have been reaffirmed", async () => {
    const { ledger, run, job } = await scene();
    await job();
    await ledger.revise("doc", { text: "Risk 8." });
    await job();
    expect([(await ledger.complete()).stale, run.mock.calls.length]).toEqual([[], 1]);
    await expect(job({ input: "accept" })).rejects.toEqual(refusal("conflict"));
  });

  test.each([
    ["a rule has changed too", {}, {}, "rule"],
    ["it was given no input", { input: undefined }, { input: undefined }],
    ["the call names no supports", {}, { reliesOn: [] }],
  ])("stays stale if %s", async (_, first, second, also = "doc") => {
    const { ledger, job } = await scene();
    await job(first);
    for (const id of ["doc", also]) await ledger.revise(id, { text: "Changed." });
    await job(second);
    expect(ledger.status().stale).toEqual(["ticket"]);
  });
});

describe("an effect that is about to run", () => {
  async function scene() {
    const root = scratch();
    const write = (name, text) => writeFileSync(join(root, name), text);
    const other = vi.fn(() => 1);
    const ledger = await opened(":memory:", { root, probes: { other } });
    write("invoice.txt", "1000");
    await ledger.put({ id: "invoice", kind: "observation", probe: { type: "file", path: "invoice.txt" } });
    await ledger.put({ id: "other", kind: "observation", probe: { type: "custom", name: "other" } });
    const amount = await ledger.derive("amount", (use) => use.read("invoice"));
    other.mockClear();
    return { ledger, amount, write, other };
  }

  test.each(["effect", "intend"])("by %s, looks at the probes beneath it, and at no others", async (method) => {
    const { ledger, amount, write, other } = await scene();
    const run = vi.fn();
    const pay = (id, reliesOn) => ledger[method]({ id, reliesOn, ...(method === "effect" && { run }) });
    write("invoice.txt", "10");
    await expect(pay("pay", [amount])).rejects.toEqual(refusal("unsupported", '"amount"'));
    write("invoice.txt", "1000");
    await pay("pay", [amount]);
    write("invoice.txt", "10");
    await expect(pay("all", [{ all: { prefix: "invoice" } }])).rejects.toEqual(refusal("unsupported"));
    expect([run.mock.calls.length, other.mock.calls.length]).toEqual([method === "effect" ? 1 : 0, 0]);
  });
});

test("before it reuses steps, a handle looks once at the probes beneath them", async () => {
  const file = join(scratch(), "ledger.db");
  const look = vi.fn(() => 1);
  const runs = [];
  async function script() {
    const ledger = await opened(file, { probes: { look } });
    if (!ledger.get("price"))
      await ledger.put({ id: "price", kind: "observation", probe: { type: "custom", name: "look" } });
    await Promise.all(["a", "b"].map((id) => ledger.derive(id, (use) => runs.push(id) && use("price").version)));
  }
  await script();
  await script();
  look.mockReturnValue(2);
  await script();
  expect([runs.join(""), look.mock.calls.length]).toEqual(["abab", 3]);
});

describe("complete refuses", () => {
  const refuses = (ledger, words) => expect(ledger.complete()).rejects.toEqual(refusal("incomplete", words));

  test("while a step has failed, until it succeeds, is retracted or is swept", async () => {
    const ledger = await given();
    for (const id of ["a", "b", "c"]) await ledger.derive(id, throwing(new Error("429"))).catch(() => {});
    await refuses(ledger, '"a", "b", "c"');
    await ledger.derive("a", () => 1);
    await ledger.retract("b");
    await ledger.sweep({ prefix: "c", keep: [] });
    await ledger.complete();
  });

  test("while a step's first run has not ended, or a budget has kept work from beginning", async () => {
    const [ledger, stalled] = [await given(), paused()];
    await ledger.budget("usd", 0);
    const work = () => [
      ledger.derive("step", () => 1, { cost: { usd: 1 } }),
      ledger.effect({ id: "mail", cost: { usd: 1 }, run() {} }),
    ];
    await Promise.allSettled(work());
    await refuses(ledger, '"mail", "step"');
    await ledger.budget("usd", 2);
    await Promise.all(work());
    await ledger.derive("inside", async () => (await ledger.complete()).failed);

    const killed = ledger.derive("killed", stalled.run);
    await stalled.started;
    jump(11_000);
    await refuses(ledger, 'no result: "killed"');
    await ledger.retract("killed");
    await ledger.complete();
    stalled.resolve(1);
    await killed;
  });

  test("while an effect has failed, by its own word or a person's, until it is done or retracted", async () => {
    const ledger = await given();
    await ledger.effect({ id: "mail", run: refused() }).catch(() => {});
    await ledger.effect({ id: "pay", run: throwing(new Error("Timed out.")) }).catch(() => {});
    await ledger.settle("pay", { phase: "failed" });
    await ledger
      .untracked()
      .effect({ id: "tried", run: refused() })
      .catch(() => {});
    expect(ledger.status().failed.map(({ id }) => id)).toEqual(["mail", "pay"]);
    await refuses(ledger, '"mail", "pay".');
    await ledger.retract("mail");
    await ledger.effect({ id: "pay", run() {} });
    await ledger.complete();
    await expect(ledger.retract("pay")).rejects.toEqual(refusal("invalid"));
  });

  test.each(["A", "C"])("for a failed member of a series only until the series is asked for %s", async (next) => {
    const ledger = await given();
    const send = (input, run = () => {}) => ledger.effect({ series: "page", input, run }).catch(() => {});
    await send("A");
    await send("B", refused());
    await refuses(ledger, '"page#2"');
    await send(next);
    await ledger.complete();
  });

  test("while two items conflict", async () => {
    const ledger = await given({ a: { ...fact("900"), about: "price" }, b: { ...fact("700"), about: "price" } });
    await refuses(ledger, 'In conflict: "a", "b"');
    await ledger.retract("a");
    await ledger.complete();
  });

  test("while a criterion's answer rests on a tree with no files", async () => {
    const root = scratch();
    const sources = { kind: "observation", probe: { type: "tree", globs: ["*.ts", "*.css"] } };
    const run = { ...fact("12 passed."), reliesOn: ["sources"], answers: "green" };
    const ledger = await given({ green: { kind: "criterion" }, sources, run }, { root });
    await refuses(ledger, 'no files: "green"');
    writeFileSync(join(root, "a.ts"), "");
    await ledger.recheck();
    await ledger.reaffirm("run");
    await ledger.complete();
  });
});

describe("a correction that the writer has not read", () => {
  const READS = {
    get: (agent) => agent.get("region"),
    items: (agent) => agent.items({ kind: "instruction" }),
    why: (agent) => agent.why("region"),
    brief: (agent) => agent.brief(),
  };

  test.each(Object.entries(READS))("leaves work on what %s gave reopened, and runs no effect", async (_, read) => {
    const user = await given({ region: { kind: "instruction" } });
    const plan = async (id) => {
      await user.as("agent").record({ id, kind: "decision", text: id, reliesOn: ["region"] });
      return user.get(id).status;
    };
    read(user.as("agent"));
    await user.revise("region", { text: "US only." });
    expect(await plan("early")).toBe("reopened");
    const effect = user.as("agent").effect({ id: "ship", reliesOn: ["region"], run() {} });
    await expect(effect).rejects.toEqual(refusal("unsupported"));
    read(user.as("agent"));
    expect(await plan("late")).toBe("valid");
  });

  test("is not one that it made itself, or one that `seen` says it saw", async () => {
    const user = await given({ note: [] });
    const agent = user.as("agent");
    for (const [id, writer, options] of [
      ["own", agent, () => ({})],
      ["seen", user, () => ({ seen: user.seq })],
    ]) {
      agent.get("note");
      await writer.revise("note", { text: id });
      await agent.record({ id, kind: "decision", text: id, reliesOn: ["note"], ...options() });
      expect(user.get(id).status).toBe("valid");
    }
  });

  test.each(["revise", "dispute", "retract"])(
    "is not overwritten by approving a proposal from before a %s",
    async (op) => {
      const user = await given({ region: { kind: "instruction" } });
      const { id } = await user.as("agent").propose([{ op: "revise", id: "region", text: "EU and UK." }]);
      await user[op]("region", op === "revise" ? { text: "US only." } : {});
      expect(user.status().proposals[0].changed).toEqual(["region"]);
      await expect(user.approve(id)).rejects.toEqual(refusal("conflict", '"region" changed'));
      await user.approve(id, { seen: user.seq });
      expect(user.get("region").text).toBe("EU and UK.");
    },
  );
});
