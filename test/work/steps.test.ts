import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { given as givenWith, opened, scratch, statuses } from "../support/given.js";

// These tests pass `fail` to show that a step is not run, which would count as an edit of its code.
const given = (items) => givenWith(items, { trackCode: false });
const doc = (text) => ({ kind: "observation", text });
const fail = () => {
  throw new Error("It broke.");
};

describe("reads", () => {
  test("use.all leaves out the step's own result and what rests on it, so a second run runs nothing", async () => {
    const ledger = await given({ b: { kind: "artifact" }, a: { kind: "artifact" } });
    const index = () => ledger.derive("index", (use) => use.all({ kind: "artifact" }).map(({ id }) => id));
    await ledger.derive("cover", async (use) => use(await index()).data.length);
    expect(await ledger.derive("index", fail)).toMatchObject({ data: ["a", "b"], status: "valid" });
    await ledger.record({ id: "c", kind: "artifact", text: "c" });
    expect((await index()).data).toEqual(["a", "b", "c"]);
  });

  test("use.all refuses a match that is reopened, which the agenda puts first", async () => {
    const ledger = await given({ base: [] });
    await ledger.derive("index", (use) => use.all({ prefix: "page:" }).length);
    await ledger.record({ id: "page:1", kind: "artifact", text: "One.", reliesOn: ["base"] });
    await ledger.retract("base");
    expect(ledger.agenda()).toMatchObject([
      { id: "page:1", ready: true },
      { id: "index", ready: false },
    ]);
    await expect(ledger.derive("index", (use) => use.all({ prefix: "page:" }))).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining('"page:1", which is reopened'),
    });
  });

  test("a match that comes while the step runs leaves it reopened, even if the step then uses it", async () => {
    const ledger = await given();
    const count = await ledger.derive("count", async (use) => {
      const { length } = use.all({ prefix: "doc:" });
      await ledger.record({ id: "doc:late", ...doc("Late.") });
      return [length, use("doc:late").text];
    });
    expect(count.status).toBe("reopened");
  });

  test("a step that caught the refusal of a reopened item runs again once that is repaired", async () => {
    const ledger = await given({ base: [], plan: [["base"]] });
    await ledger.revise("base", { text: "Changed." });
    const note = () =>
      ledger.derive("note", (use) => {
        try {
          return use("plan").text;
        } catch {
          return "No plan.";
        }
      });
    expect((await note()).data).toBe("No plan.");
    await ledger.reaffirm("plan");
    expect(await note()).toMatchObject({ data: "plan", status: "valid" });
  });

  test("a brief relies on what pinned items and criteria say, and not on their status", async () => {
    const ledger = await given({ base: [], price: { pinned: true, reliesOn: ["base"] }, goal: { kind: "criterion" } });
    await ledger.derive("draft", (use) => use.brief({ include: () => false }).text.length);
    const reopensDraft = async (write) => (await write).reopened.includes("draft");
    expect(await reopensDraft(ledger.retract("base"))).toBe(false);
    expect(await reopensDraft(ledger.revise("price", { text: "Prise.", material: false }))).toBe(false);
    expect(await reopensDraft(ledger.revise("price", { pinned: false }))).toBe(true);
    expect((await ledger.revise("price", { pinned: true })).restored).toEqual(["draft"]);
    expect(await reopensDraft(ledger.revise("goal", { text: "Another goal." }))).toBe(true);
  });

  test("two steps whose results are pinned to each other's briefs come to rest", async () => {
    const ledger = await given();
    let runs = 0;
    const script = async () => {
      for (const id of ["a", "b"]) await ledger.derive(id, (use) => use.brief() && runs++);
    };
    await script();
    for (const id of ["a", "b"]) await ledger.revise(id, { pinned: true });
    await script();
    await ledger.complete();
  });

  test("use.read relies on the bytes that it gave, though the file changed after the last look", async () => {
    const path = join(scratch(), "notes.txt");
    writeFileSync(path, "Old.");
    const ledger = await given({ notes: { kind: "observation", probe: { type: "file", path } }, early: [["notes"]] });
    writeFileSync(path, "\uFEFFNew.");
    expect(await ledger.derive("copy", (use) => use.read("notes"))).toMatchObject({ data: "New.", status: "valid" });
    expect(ledger.get("early").status).toBe("reopened");
    writeFileSync(path, "Old.");
    expect(await ledger.recheck()).toMatchObject({ reopened: ["copy"], restored: ["early"] });
    await expect(ledger.derive("other", (use) => use.read("early"))).rejects.toThrow("has no file probe");
  });
});

describe("nested steps", () => {
  test("an outer step that catches an inner one's failure relies on what the inner had read", async () => {
    const ledger = await given({ price: doc("unknown") });
    const inner = () => ledger.derive("parsed", (use) => JSON.parse(use("price").text));
    const outer = () =>
      ledger.derive("quote", () =>
        inner().then(
          ({ data }) => data,
          () => "ask",
        ),
      );
    expect(await outer()).toMatchObject({ data: "ask", status: "valid" });
    await ledger.revise("price", { text: "420" });
    expect((await outer()).data).toBe(420);
  });

  test("steps that share the promise of one inner step all rely on it", async () => {
    const ledger = await given({ price: { data: 1 } });
    const script = () => {
      const shared = [];
      const rate = () => (shared[0] ??= ledger.derive("rate", (use) => use("price").data));
      return Promise.all(["a", "b"].map(async (id) => (await ledger.derive(id, async () => (await rate()).data)).data));
    };
    await script();
    await ledger.revise("price", { data: 2 });
    expect(await script()).toEqual([2, 2]);
  });

  test("a step that awaits itself is refused, with the ring", async () => {
    const ledger = await given();
    const step = (id) => ledger.derive(id, () => step({ a: "b", b: "c", c: "a", d: "d" }[id]));
    await expect(step("a")).rejects.toThrow('"c" awaits "a", which awaits "b", which awaits "c".');
    await expect(step("d")).rejects.toThrow('"d" awaits "d".');
  });

  test.each([1, 2])("a ring that is entered from both ends at once is refused, with %i workers", async (workers) => {
    const file = join(scratch(), "ledger.db");
    const one = await opened(file);
    const two = workers === 1 ? one : await opened(file);
    const step = (ledger, id, other) => ledger.derive(id, () => sleep(30).then(() => step(ledger, other, id)));
    const ends = await Promise.allSettled([step(one, "a", "b"), step(two, "b", "a")]);
    expect(ends).toMatchObject([{ reason: { code: "invalid" } }, { reason: { code: "invalid" } }]);
  });

  test("a listener's step is no part of the step whose write it heard", async () => {
    const ledger = await given();
    let heard: unknown;
    const stop = ledger.subscribe(({ changed }) => {
      if (changed[0]?.id === "mark") heard = ledger.derive("aside", () => 1);
    });
    const outer = await ledger.derive("outer", async () => {
      await ledger.record({ id: "mark", ...doc("Seen.") });
      await heard;
    });
    stop();
    expect([outer.supports, ledger.get("aside").data]).toEqual([[], 1]);
  });
});

describe("inputs", () => {
  test("a run that fails on new inputs leaves the old result reopened, and the old inputs bring it back", async () => {
    const ledger = await given();
    await ledger.derive("a", () => 1, { inputs: { model: "small", n: 1 } });
    await ledger.derive("b", (use) => use("a").data);
    await expect(ledger.derive("a", fail, { inputs: { model: "large" } })).rejects.toThrow("It broke.");
    expect(ledger.get("a")).toMatchObject({ status: "reopened", outdated: "inputs" });
    await expect(ledger.complete()).rejects.toMatchObject({ code: "incomplete" });
    await ledger.derive("a", fail, { inputs: { n: 1, model: "small" } });
    expect(await ledger.complete()).toMatchObject({ failed: [], counts: { valid: 2 } });
  });

  test("a person who supplies the result of an outdated step does so for its new inputs", async () => {
    const ledger = await given();
    await ledger.derive("a", () => 1, { inputs: 1 });
    await ledger.derive("a", fail, { inputs: 2 }).catch(() => {});
    await ledger.revise("a", { pinned: true });
    expect(ledger.get("a").status).toBe("reopened");
    await ledger.revise("a", { data: 7 });
    expect(await ledger.derive("a", fail, { inputs: 2 })).toMatchObject({ data: 7, status: "valid" });
  });

  test("calls with different inputs at once each get the result of their own", async () => {
    const ledger = await given();
    const results = await Promise.all([1, 2, 3].map((n) => ledger.derive("a", () => sleep(5, n), { inputs: n })));
    expect(results.map(({ data }) => data)).toEqual([1, 2, 3]);
  });

  test("a step follows its scope and subject, and a person's correction of them stands", async () => {
    const ledger = await given();
    const step = (options) => ledger.derive("a", () => 1, options);
    await step({ scope: { tenant: "a" } });
    expect(await step({ scope: { tenant: "b" }, about: "x" })).toMatchObject({ scope: { tenant: ["b"] }, about: "x" });
    await ledger.revise("a", { scope: { tenant: "c" } });
    expect((await step({ scope: { tenant: "b" }, about: "x" })).scope).toEqual({ tenant: ["c"] });
    const { scope, about } = await step({});
    expect([scope, about]).toEqual([{}, undefined]);
  });

  test("inputs that JSON cannot hold are refused before anything runs", async () => {
    const ledger = await given();
    await expect(ledger.derive("a", fail, { inputs: { at: new Date() } })).rejects.toThrow("inputs.at is a Date");
  });

  test("only `true` from same keeps the earlier result", async () => {
    const ledger = await given();
    const step = (data, same) => ledger.derive("a", () => data, { again: true, same });
    await step("Hello", fail);
    expect((await step("hello", async (a, b) => a.toLowerCase() === b)).data).toBe("Hello");
    expect((await step("Bye", () => "no")).data).toBe("Bye");
  });
});

describe("schemas", () => {
  test("a result that does not fit is not stored, and a stored one that no longer fits is made again", async () => {
    const ledger = await given();
    const schema = z.object({ rows: z.array(z.number()) });
    await expect(ledger.derive("a", () => ({ rows: [1, "2"] }), { schema })).rejects.toThrow("at data.rows[1]");
    expect(ledger.get("a")).toBeUndefined();
    await ledger.derive("a", () => ({ rows: "none" }));
    expect((await ledger.derive("a", () => ({ rows: [1], extra: 1 }), { schema })).data).toEqual({ rows: [1] });
    expect(ledger.get("a").data).toEqual({ rows: [1] });
  });

  test("a stored result that a stricter schema rejects is not left valid, and a new default reaches dependents", async () => {
    const ledger = await given();
    await ledger.derive("a", () => ({}));
    await expect(ledger.derive("a", () => ({}), { schema: z.object({ vat: z.number() }) })).rejects.toThrow("data.vat");
    expect(ledger.get("a").status).toBe("reopened");
    await ledger.derive("a", () => ({}), { schema: z.object({ vat: z.number().default(21) }), same: () => true });
    expect(ledger.get("a")).toMatchObject({ status: "valid", data: { vat: 21 } });
  });

  test("a schema that transforms gives the same on the first run and on reuse", async () => {
    const ledger = await given();
    const schema = z.object({ cents: z.number().transform((n) => n * 100), at: z.coerce.date() });
    const expected = { cents: 300, at: new Date("2027-01-01") };
    expect((await ledger.derive("a", () => ({ cents: 3, at: "2027-01-01" }), { schema })).data).toEqual(expected);
    expect((await ledger.derive("a", fail, { schema })).data).toEqual(expected);
  });

  test("use checks an item's data, and still works as the callback of map", async () => {
    const ledger = await given({ a: { data: 1 }, b: { data: "2" } });
    expect((await ledger.derive("both", (use) => ["a", "b"].map(use).length)).data).toBe(2);
    await expect(ledger.derive("sum", (use) => use("b", z.number()))).rejects.toThrow(
      '"b", which "sum" uses, does not fit',
    );
  });
});

describe("sweep", () => {
  test("it takes only steps, and a swept one comes back unless a person retracted it", async () => {
    const ledger = await given({ "row:typed": [] });
    for (const id of ["row:1", "row:2", "row:3", "other"]) await ledger.derive(id, () => id);
    await ledger.derive("row:4", fail).catch(() => {});
    const { changed } = await ledger.sweep({ prefix: "row:", keep: ["row:1"] });
    expect([changed.map(({ id }) => id), ledger.status().failed]).toEqual([["row:2", "row:3"], []]);
    await ledger.retract("row:3");
    expect(await ledger.derive("row:2", fail)).toMatchObject({ status: "valid", version: 1 });
    await expect(ledger.derive("row:3", fail)).rejects.toMatchObject({ code: "unsupported" });
  });

  test("it spares what is running, and what a reused step once awaited, whichever prefix goes first", async () => {
    const file = join(scratch(), "ledger.db");
    const script = (ledger) => ledger.derive("top:a", async () => (await ledger.derive("part:a", () => 1)).data);
    const first = await opened(file);
    await script(first);
    for (const id of ["part:old", "part:busy"]) await first.derive(id, () => 1);
    await first.claim("part:busy");
    const second = await opened(file);
    await script(second);
    for (const prefix of ["top:", "part:"]) await second.sweep({ prefix });
    expect(statuses(second)).toEqual({
      "top:a": "valid",
      "part:a": "valid",
      "part:old": "retracted",
      "part:busy": "valid",
    });
  });
});
