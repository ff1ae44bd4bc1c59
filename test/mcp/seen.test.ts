import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { opened } from "../support/given.js";
import { connect, decision, hosted, listening, MODERN, overHttp } from "./host.js";

test("without seen, no write and no read of something else passes for reading a correction", async () => {
  const { call, refused, person } = await hosted();
  await call("record", decision("rollout"));
  await call("record", decision("logo", []));
  await person.revise("region", { text: "Ship to the US only." });
  await call("why", { id: "logo" });
  await call("search", { words: "EU" });
  await call("revise", { id: "logo", text: "Blue." });

  expect((await call("record", decision("a"))).reopened).toEqual(["a"]);
  expect((await call("record", { id: "b", kind: "decision", text: "b", supports: [["region"]] })).reopened).toEqual([
    "b",
  ]);
  expect((await call("revise", { id: "rollout", text: "Paris." })).changed[0].status).toBe("reopened");
  expect((await refused("reaffirm", { id: "rollout" })).code).toBe("unsupported");
  expect((await refused("intend", { id: "ship", reliesOn: ["region"] })).code).toBe("unsupported");
  expect((await call("record", decision("c", ["logo"]))).reopened).toEqual([]);
});

test("a server that starts after a correction gives the present wording before it takes a bare id", async () => {
  const { person, project } = await hosted();
  await person.revise("region", { text: "Ship to the US only." });
  const { call, refused } = await connect(overHttp((await listening(project)).url));
  expect((await refused("record", decision("a"))).message).toContain('"region" now says "Ship to the US only."');
  expect((await call("record", decision("a"))).reopened).toEqual([]);
});

test("each read that shows a correction counts as reading it", async () => {
  const { call, person } = await hosted();
  const reads = {
    brief: {},
    resume: {},
    why: { id: "region" },
    search: { words: "search" },
    handoff: { id: "h", task: "t" },
  };
  for (const [tool, args] of Object.entries(reads)) {
    await person.revise("region", { text: `Read me with ${tool}.` });
    const read = await call(tool, args);
    expect(JSON.stringify(read)).toContain(`Read me with ${tool}.`);
    expect(read.seq).toBeGreaterThanOrEqual(person.seq);
    expect(read.unread).toBeUndefined();
    expect((await call("record", decision(`after ${tool}`))).reopened).toEqual([]);
  }
});

test("what a brief leaves out is still unread", async () => {
  const { call, person } = await hosted();
  for (const id of ["short one", "long"]) await call("record", { id, kind: "observation", text: "old" });
  await person.revise("short one", { text: "new" });
  await person.revise("long", { text: "new ".repeat(2000) });
  expect((await call("brief", { maxTokens: 500 })).unread.ids).toEqual(["long"]);
});

test("an answer to a criterion that changed unread does not meet it", async () => {
  const { call, refused, person } = await hosted();
  await person.record({ id: "fast", kind: "criterion", text: "Under 2 s." });
  await call("record", { id: "timing", kind: "observation", text: "1.5 s" });
  await person.revise("fast", { text: "Under 1 s." });
  expect((await call("record", decision("met", ["timing"], { answers: "fast" }))).reopened).toEqual(["met"]);
  expect((await refused("complete")).code).toBe("incomplete");
});

test("the model cannot write over a correction or a retraction that it has not read", async () => {
  const { call, refused, person, now } = await hosted();
  const { seq } = await call("apply", { commands: ["a", "b"].map((id) => ({ op: "record", ...decision(id) })) });
  await person.revise("a", { text: "Corrected." });
  await person.retract("b");
  for (const args of [{ id: "a" }, { id: "b" }, { id: "a", seen: seq }]) {
    expect((await refused("revise", { ...args, text: "Mine." })).code).toBe("conflict");
  }
  await call("revise", { id: "a", text: "Mine.", seen: person.seq });
  await call("revise", { id: "a", text: "Mine again." });
  expect((await now("a")).text).toBe("Mine again.");
});

test.each([
  ["address", (url, name) => connect(overHttp(`${url}?client=${name}`))],
  ["name", (url, name) => connect(overHttp(url), { version: MODERN, name })],
])("over HTTP, what one client reads does not count for one with another %s", async (_, client) => {
  const project = cli();
  const person = await opened(project.db);
  await person.record({ id: "region", kind: "instruction", text: "EU." });
  const { url } = await listening(project);
  const [first, second] = await Promise.all(["a", "b"].map((name) => client(url, name)));
  await person.revise("region", { text: "US." });
  await first.call("brief");
  expect((await first.call("record", decision("a"))).reopened).toEqual([]);
  expect((await second.call("record", decision("b"))).reopened).toEqual(["b"]);
});
