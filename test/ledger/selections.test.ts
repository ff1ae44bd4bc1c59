import { describe, expect, test } from "vitest";
import { renderSlice } from "../../src/index.js";
import { given, opened, statuses } from "../support/given.js";

const DOCS = { all: { prefix: "doc:" } };
const add = (ledger, id, fields = {}) => ledger.record({ id, kind: "observation", text: id, ...fields });
const rule = (text, fields = {}) => ({ kind: "instruction", text, ...fields });

describe("selections", () => {
  test("a new match reopens the work, why names it, and going back restores the work", async () => {
    const ledger = await given({ report: [[DOCS]], "doc:a": [] });
    expect(ledger.get("report")).toMatchObject({ supports: [[{ id: "doc:a" }]], selections: [{ ...DOCS, set: 0 }] });
    expect((await add(ledger, "doc:b")).reopened).toEqual(["report"]);
    expect(ledger.why("report")[0].because).toEqual([[{ id: "doc:b", version: 1, state: "added" }]]);
    expect((await ledger.retract("doc:b")).restored).toEqual(["report"]);
    expect((await ledger.at(2)).get("report").status).toBe("reopened");
  });

  test("matches are taken as of seen", async () => {
    const ledger = await given({ "doc:a": [] });
    const seen = ledger.seq;
    await add(ledger, "doc:b");
    expect((await add(ledger, "report", { reliesOn: [DOCS], seen })).reopened).toEqual(["report"]);
  });

  test("reaffirming selects again, and still needs a match that was named outright", async () => {
    const ledger = await given({ "doc:a": [], "doc:b": [], report: [["doc:a", DOCS]] });
    await ledger.retract("doc:b");
    expect((await ledger.reaffirm("report")).restored).toEqual(["report"]);
    await ledger.retract("doc:a");
    await expect(ledger.reaffirm("report")).rejects.toMatchObject({ code: "unsupported" });
  });

  test("an effect does not run against an unless, and goes stale if it had", async () => {
    const ledger = await given();
    const deploy = (id) => ledger.effect({ id, reliesOn: [{ unless: "freeze" }], run() {} });
    await deploy("first");
    expect((await add(ledger, "freeze")).effects).toEqual(["first"]);
    await expect(deploy("second")).rejects.toThrow('"freeze" is there now');
  });

  test("a misspelt selector is refused, and does not select everything", async () => {
    await expect(given({ report: [[{ all: { perfix: "doc:" } }]] })).rejects.toMatchObject({ code: "invalid" });
    await expect(given({ report: [[{ all: { kind: "doc" } }]] })).rejects.toMatchObject({ code: "invalid" });
  });

  test("a slice carries one frozen", async () => {
    const [parent, child] = [await given({ "doc:a": [], report: [[DOCS]] }), await opened()];
    await child.accept(parent.slice({ for: ["report"] }));
    await add(child, "doc:mine");
    expect(child.get("report")).toMatchObject({ status: "valid", selections: [DOCS] });
  });

  test("a delegate's selection answers for what the sender has added since, and not for what it left out", async () => {
    const [parent, child] = [await given({ "doc:a": [], "doc:kept": [] }), await opened()];
    await child.accept(parent.slice({ for: ["doc:a"] }));
    await add(child, "doc:own");
    await child.derive("digest", (use) => use.brief() && use.all({ prefix: "doc:" }).length);
    await parent.merge(child.result(), { prefix: "d/" });
    expect(parent.get("d/digest").status).toBe("valid");
    for (const [id, fields] of [["doc:b"], ["d/doc:c"], ["style", rule("Be brief.")], ["tip", { pinned: true }]]) {
      expect((await add(parent, id, fields)).reopened).toEqual(["d/digest"]);
      expect((await parent.retract(id)).restored).toEqual(["d/digest"]);
    }
    expect((await parent.verify()).ok).toBe(true);
  });

  test("a renewed handoff brings its new task, and what has been withdrawn, to the delegate's steps", async () => {
    const [parent, child] = [await given({ "doc:a": [], "doc:b": [] }), await opened()];
    const round = async (options) => {
      await child.accept(await parent.handoff({ id: "errand", ...options }));
      const reopened = child.agenda().map(({ id }) => id);
      await child.derive("topic", (use) => /task: (\w+)/.exec(use.brief().text)[1]);
      await child.derive("count", (use) => use.all({ prefix: "doc:" }).length);
      await parent.merge(child.result());
      await parent.complete();
      return [reopened, parent.get("topic").data, parent.get("count").data];
    };
    await round({ task: "France", for: ["doc:a", "doc:b"] });
    expect(await round({ task: "Spain" })).toEqual([["topic"], "Spain", 2]);
    await parent.retract("doc:b");
    await parent.handoff({ id: "errand", for: ["doc:a"] });
    expect(await round({})).toEqual([["topic", "count"], "Spain", 1]);
  });

  test("what was reopened for the delegate arrives reopened", async () => {
    const [parent, child] = [await given(), await opened()];
    await child.accept(parent.slice());
    await child.derive("draft", (use) => use.brief().text, { kind: "observation" });
    await child.derive("tuned", () => 1, { inputs: 1 });
    await child.derive("tuned", () => Promise.reject(new Error("No.")), { inputs: 2 }).catch(() => {});
    await add(parent, "style", rule("Be brief."));
    await child.accept(parent.slice());
    await parent.merge(child.result());
    expect(statuses(parent)).toMatchObject({ draft: "reopened", tuned: "reopened" });
  });
});

describe("conflicts", () => {
  const price = (text, fields = {}) => ({ kind: "observation", about: "price", text, ...fields });

  test("the lesser authority is disputed, or both are, until the conflict ends", async () => {
    const ledger = await given({ page: price("420", { authority: "tool" }), plan: [["page"]] });
    expect((await add(ledger, "told", price("610"))).uncertain).toEqual(["plan"]);
    expect(ledger.status().conflicts).toEqual([{ about: "price", items: ["page", "told"], disputed: ["page"] }]);
    await ledger.revise("page", { text: "500" });
    expect(ledger.status().conflicts).toEqual([
      { about: "price", items: ["told", "page"], disputed: ["told", "page"] },
    ]);
    await ledger.revise("page", { text: "610" });
    expect([ledger.status().conflicts, ledger.get("told").status]).toEqual([[], "valid"]);
  });

  test("items conflict only where their scopes overlap in every dimension", async () => {
    const ledger = await given({
      a: price("1", { scope: { env: "prod", region: "EU" } }),
      b: price("2", { scope: { env: "prod", region: "US" } }),
      c: price("3", { scope: { env: "dev", region: "EU" } }),
    });
    expect(ledger.status().conflicts).toEqual([]);
    await add(ledger, "d", price("1", { scope: { env: "prod" } }));
    expect(ledger.status().conflicts).toMatchObject([{ items: ["b", "d"] }]);
  });

  test("a repeated put adds the supports that it newly names, but not one that someone took away", async () => {
    const ledger = await given({ a: [], b: [] });
    const script = (...reliesOn) => ledger.put({ id: "plan", kind: "decision", text: "Ship.", reliesOn });
    await script("a");
    await script("a", "b");
    expect((await ledger.revise("b", { text: "Changed." })).reopened).toEqual(["plan"]);
    await script("a", "b");
    expect(ledger.get("plan").status).toBe("reopened");
    await ledger.reaffirm("plan", { reliesOn: ["a"] });
    await script("a", "b");
    expect(ledger.get("plan").supports).toEqual([[{ id: "a", version: 1 }]]);
  });

  test("a repeat that adds a subject takes effect, and reaffirms nothing", async () => {
    const ledger = await given({
      base: [],
      a: price("420"),
      b: { kind: "observation", text: "610", reliesOn: ["base"] },
    });
    await ledger.revise("base", { text: "Changed." });
    await ledger.put({ id: "b", ...price("610") });
    expect(statuses(ledger)).toMatchObject({ a: "disputed", b: "reopened" });
  });

  test("rules in conflict both bind, side by side, in a brief, a slice and the delegate's brief", async () => {
    const ledger = await given({ snake: rule("Use snake."), other: rule("Be kind."), camel: rule("Use camel.") });
    await ledger.revise("snake", { text: "Use snake_case.", contradicts: ["camel"] });
    const child = await opened();
    await child.accept(ledger.slice());
    for (const text of [ledger.brief().text, renderSlice(ledger.slice()), child.brief().text]) {
      const lines = text.split("\n").filter((line) => line.startsWith("- MUST"));
      expect(
        lines
          .slice(0, 2)
          .map((line) => line.split("] ")[1])
          .sort(),
      ).toEqual([
        "Use camel. | conflicts with snake, which is later",
        "Use snake_case. | conflicts with camel, which is earlier",
      ]);
    }
  });
});

describe("what counts as having looked", () => {
  test.each([
    { pinned: true },
    { expiresAt: "2099-01-01" },
    { title: "Plan" },
    { about: "plan" },
    { authority: "user" },
  ])("revising only %o leaves reopened work reopened", async (marks) => {
    const ledger = await given({ base: [], a: [["base"]], b: [["base"]] });
    await ledger.revise("base", { text: "Changed." });
    await ledger.revise("a", marks);
    await ledger.revise("b", () => {}, marks);
    expect(ledger.agenda().map(({ id }) => id)).toEqual(["a", "b"]);
  });

  test("a rule that is put back in force is new to the work made while it was out, a delegate's too", async () => {
    const [ledger, child] = [await given({ cap: rule("Spend little.") }), await opened()];
    await ledger.retract("cap");
    await child.accept(ledger.slice());
    await add(ledger, "ours", { kind: "decision" });
    await add(child, "theirs", { kind: "decision" });
    expect((await ledger.confirm("cap")).review).toEqual(["ours"]);
    expect((await ledger.merge(child.result())).review).toEqual(["theirs"]);
  });

  test("why and the brief name the change that broke the pin, and neither an undone one nor a typo fix", async () => {
    const ledger = await given({ region: rule("EU."), plan: [["region"]] });
    await ledger.revise("region", { text: "Asia.", reason: "A slip." });
    await ledger.revise("region", { text: "EU." });
    await ledger
      .as({ name: "legal", authority: "user" })
      .revise("region", { text: "US onyl.", reason: "New licence." });
    await ledger.revise("region", { text: "US only.", reason: "Typo.", material: false });
    expect(ledger.why("plan")[1].was).toMatchObject([
      { brokenBy: { version: 4, actor: { name: "legal" }, reason: "New licence." } },
    ]);
    expect(ledger.brief().text).toContain('has changed since v1, because "New licence."');
  });
});
