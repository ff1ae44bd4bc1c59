import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bounded, RESULT_LENGTH } from "../../src/hosts/mcp/bounded.js";
import { opened, scratch } from "../support/given.js";
import { decision, hosted, RULE } from "./host.js";

test.each([{ args: ["--as", "system"] }, { env: { RELIANCE_AS: "user" } }])(
  "%j does not raise the model",
  async (launch) => {
    const { call, refused, now, person } = await hosted(launch);
    await call("record", { id: "mine", kind: "instruction", text: "Be brief." });
    expect((await now("mine")).authority).toBe("agent");
    expect((await refused("record", { id: "x", kind: "instruction", text: "x", authority: "user" })).code).toBe(
      "authority",
    );

    const { proposal } = await call("record", {
      id: "new",
      kind: "instruction",
      text: "US too.",
      supersedes: ["region"],
    });
    expect((await call("apply", { commands: [{ op: "retract", id: "region" }] })).outcome).toBe("proposed");
    expect((await refused("apply", { commands: [{ op: "approve", id: proposal }] })).code).toBe("invalid");
    expect(await now("region")).toMatchObject({ text: RULE, status: "valid" });
    expect(person.get("new")).toBeUndefined();
  },
);

test("a model's probes notice changes inside the project, and go nowhere else", async () => {
  const { call, refused, project } = await hosted();
  const read = (probe, more = {}) => ({ id: "config", kind: "observation", text: "Port 80.", probe, ...more });
  const outside = scratch();
  symlinkSync(outside, join(project.folder, "link"));
  for (const path of ["../notes.txt", join(outside, "notes.txt"), "link/notes.txt"]) {
    expect((await refused("record", read({ type: "file", path }))).code).toBe("authority");
  }
  expect((await refused("record", read({ type: "env", name: "HOME" }))).code).toBe("authority");
  expect((await refused("record", read({ type: "file", path: "a" }, { supersedes: ["region"] }))).code).toBe(
    "authority",
  );

  project.file("config.txt", "80");
  await call("record", read({ type: "file", path: "config.txt" }));
  await call("record", decision("proxy", ["config"]));
  project.file("config.txt", "8080");
  expect(await call("resume")).toMatchObject({ repair: { reopened: ["proxy"] }, proposals: [] });
  await call("why", { id: "proxy" });
  expect((await call("reaffirm", { id: "proxy" })).restored).toEqual(["proxy"]);
});

test("an effect goes ahead once, and finishing waits for its outcome and the criteria", async () => {
  const { call, refused, person } = await hosted();
  await person.record({ id: "paid", kind: "criterion", text: "The invoice is paid." });
  const invoice = { id: "invoice:12", text: "Pay it", reliesOn: ["region"], input: { amount: 120 } };
  const { proceed, key, fence } = await call("intend", invoice);
  expect([proceed, key]).toEqual([true, expect.any(String)]);
  expect((await refused("intend", invoice)).code).toBe("in-doubt");
  expect((await refused("complete")).message).toMatch(/"invoice:12".*"paid"/);

  await call("settle", { id: invoice.id, phase: "done", result: { receipt: "r1" }, fence });
  expect(await call("intend", invoice)).toMatchObject({ proceed: false, result: { receipt: "r1" } });
  await call("record", decision("settled", [invoice.id], { answers: "paid" }));
  expect((await call("complete")).complete).toBe(true);
});

test("a handoff carries the rules, and reopens when one changes", async () => {
  const { call, person } = await hosted();
  await call("record", decision("rollout", [], { text: "Frankfurt first." }));
  const { text } = await call("handoff", { id: "copy", task: "Write the notice.", for: ["rollout"] });
  for (const part of ["Write the notice.", RULE, "Frankfurt first."]) expect(text).toContain(part);
  expect((await person.revise("region", { text: "US too." })).reopened).toEqual(["copy"]);
});

test("a refusal has its code, its cause and a next step, and writes nothing", async () => {
  const { call, refused, now, person } = await hosted();
  const cases = [
    ["record", decision("a", ["regoin"]), "unknown-item", 'Did you mean "region"?'],
    ["record", { kind: "decison", text: "a" }, "invalid", 'Did you mean "decision"?'],
    ["record", { kind: "decision", text: "a", relies_on: [] }, "invalid", 'Did you mean "reliesOn"?'],
    ["record", decision("a", [], { seen: 99 }), "invalid", "seen is 99"],
    ["revise", { text: "a" }, "invalid", "id is missing"],
    ["why", {}, "invalid", "id is missing"],
    ["brief", { maxTokens: 1 }, "overflow", "token"],
    [
      "apply",
      {
        commands: [
          { op: "record", ...decision("a") },
          { op: "retract", id: "b" },
        ],
      },
      "unknown-item",
      '"b"',
    ],
  ];
  for (const [tool, args, code, cause] of cases) {
    expect(await refused(tool, args)).toMatchObject({
      code,
      message: expect.stringContaining(cause),
      next: expect.any(String),
    });
  }
  const dry = await call("apply", { commands: [{ op: "record", ...decision("a") }], dryRun: true });
  expect([dry.changed[0].id, dry.seq, await now("a"), person.seq]).toEqual(["a", 1, undefined, 1]);
});

test("lists sent as JSON text, nulls for unused fields and a needless seen are taken as meant", async () => {
  const { call, now } = await hosted();
  await call("record", { id: "7", kind: "decision", text: "[1]", reliesOn: '["region"]', seen: "1", scope: null });
  expect(await now("7")).toMatchObject({ text: "[1]", supports: [[{ id: "region" }]] });
  expect((await call("why", { id: "7", seen: 1 })).items).toHaveLength(2);
});

test("results stay small on a large ledger, and say what they left out", async () => {
  const { call, person } = await hosted();
  const ids = Array.from({ length: 3000 }, (_, n) => `step-${n}`);
  await person.apply(
    ids.map((id, n) => ({ op: "record", ...decision(id, ids.slice(n - 1, n), { text: "word ".repeat(200) }) })),
  );
  const small = async (tool, args) => {
    const result = await call(tool, args);
    expect(JSON.stringify(result).length).toBeLessThan(RESULT_LENGTH + 1000);
    return result;
  };
  const { reopened, leftOut } = await small("revise", { id: ids[0], text: "Changed." });
  expect(reopened).toEqual(ids.slice(1, 101));
  expect(leftOut).toEqual({ reopened: "2899 more entries" });
  expect((await small("resume")).leftOut.agenda).toBe("2899 more entries");
  expect((await small("search", { words: "word" })).leftOut.hits ?? "").toMatch(/more entries/);
  expect((await small("brief")).omitted).toBeGreaterThan(2900);
  const { items } = await small("why", { id: ids.at(-1) });
  expect((await small("why", { id: ids.at(-1), offset: items.length })).items[0].id).toBe(ids.at(-1 - items.length));
});

test("data is given whole or as a marked excerpt, never as a part that could pass for the whole", () => {
  const list = Array.from({ length: 500 }, (_, n) => n);
  expect(bounded({ data: list })).toEqual({ data: list });
  const { data, leftOut } = bounded({ data: list.map(() => list) });
  expect(data).toMatch(/^\[\[0,1,.*…$/);
  expect(leftOut.data).toMatch(/^\d+ more characters$/);
});

test("the person is asked in plain lines, and never about a change that changes nothing", async () => {
  const asked = [];
  const onElicit = ({ message }) => asked.push(message) && { action: "accept", content: { approve: true } };
  const { call } = await hosted({ onElicit });
  const { seq } = await call("revise", { id: "region", text: "US too." });
  const again = await call("revise", { id: "region", text: "US too." });
  expect(asked).toEqual([expect.stringContaining('It wants to revise "region", with\n  text: "US too."')]);
  expect(again).toMatchObject({ seq, reopened: [], next: expect.stringContaining("already") });
  expect((await call("resume")).proposals).toEqual([]);
});

test("next names the fields that a tool takes, how to meet a criterion, and only what the result has", async () => {
  const { call, refused, person } = await hosted();
  expect((await refused("search", { query: "EU" })).next).toContain("search takes: words, limit.");
  await person.record({ id: "goal", kind: "criterion", text: "It is announced." });
  for (const { next } of [await call("resume"), await refused("complete")]) expect(next).toContain("`answers`");
  expect((await call("intend", { id: "a" })).next).not.toContain("`input`");
  expect((await call("intend", { id: "b", input: 1 })).next).toContain("`input`");
});

test("a reaffirmation over an unread correction goes through once its advice is followed", async () => {
  const { call, refused, person } = await hosted();
  const { seq: seen } = await call("record", decision("plan"));
  await person.revise("region", { text: "US too." });
  expect((await refused("reaffirm", { id: "plan", seen })).next).toMatch(/Call why.*new seq as seen/);
  const { seq } = await call("why", { id: "region" });
  expect((await call("reaffirm", { id: "plan", seen: seq })).restored).toEqual(["plan"]);
});

test("a change to a system rule is a proposal that the user is not asked about", async () => {
  const { call, project } = await hosted({ onElicit: () => ({ action: "decline" }) });
  const system = await opened(project.db, { actor: "system" });
  await system.record({ id: "law", kind: "instruction", text: "Keep logs." });
  expect((await call("revise", { id: "law", text: "Keep none." })).outcome).toBe("proposed");
});
