import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { opened, scratch } from "../support/given.js";
import { refusal } from "./support.js";

const list = async (ledger, prefix) =>
  (await ledger.derive(`list of ${prefix}`, (use) => use.all({ prefix }).map(({ id }) => id.slice(prefix.length))))
    .data;

test("a row that is no longer put goes, the last one too, and comes back, unless a person has made it theirs", async () => {
  const file = join(scratch(), "ledger.db");
  async function run(...rows) {
    const ledger = await opened(file);
    for (const row of rows) await ledger.put({ id: `row:${row}`, kind: "observation", text: row });
    await ledger.sweep({ prefix: "row:" });
    return list(ledger, "row:");
  }
  expect([await run("a", "b"), await run("a"), await run(), await run("a", "b", "c")]).toEqual([
    ["a", "b"],
    ["a"],
    [],
    ["a", "b", "c"],
  ]);
  const person = await opened(file);
  await person.revise("row:a", { text: "Corrected." });
  await person.retract("row:b");
  await person.record({ id: "row:typed", kind: "observation", text: "By hand." });
  expect(await run("b")).toEqual(["a", "typed"]);
});

test("a document that was swept and comes back edited is read again", async () => {
  const folder = scratch();
  const path = join(folder, "a.md");
  async function run(text?) {
    const ledger = await opened(join(folder, "ledger.db"));
    if (text) writeFileSync(path, text);
    if (text) await ledger.put({ id: "doc:a", kind: "observation", probe: { type: "file", path } });
    const summary = text && (await ledger.derive("sum:a", (use) => use.read("doc:a")));
    for (const prefix of ["sum:", "doc:"]) await ledger.sweep({ prefix });
    return summary?.data;
  }
  expect([await run("Old."), await run(), await run("New.")]).toEqual(["Old.", undefined, "New."]);
});

test("a handle that has never put anything under a prefix sweeps only steps there", async () => {
  const file = join(scratch(), "ledger.db");
  await (await opened(file)).put({ id: "doc:a", kind: "observation", text: "A." });
  expect((await (await opened(file)).sweep({ prefix: "doc:" })).changed).toEqual([]);
});

test("once handles have shared a prefix, a sweep needs `keep`, also in a run that writes nothing", async () => {
  const file = join(scratch(), "ledger.db");
  for (const _ of ["first", "second"]) {
    const [a, b] = [await opened(file), await opened(file)];
    await a.derive("part:1", () => 1);
    await b.derive("part:2", () => 2);
    for (const prefix of ["part:", ""])
      await expect(a.sweep({ prefix })).rejects.toEqual(refusal("conflict", '"keep"'));
    await a.sweep({ prefix: "part:", keep: ["part:1", "part:2"] });
    expect(await list(a, "part:")).toEqual(["1", "2"]);
  }
});

test("workers that race through the same script share nothing", async () => {
  const file = join(scratch(), "ledger.db");
  const [a, b] = [await opened(file), await opened(file)];
  for (const ledger of [a, b]) await ledger.derive("part:1", () => 1);
  for (const ledger of [a, b]) expect((await ledger.sweep({ prefix: "part:" })).changed).toEqual([]);
});
