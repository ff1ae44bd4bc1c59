import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { boil, inputsOf, Memory, runScript, skips } from "../oracle/script.js";
import { scratch } from "../support/given.js";
import { runs } from "./runs.js";

const EU = { region: "EU" };
const SOURCES = {
  "doc:a": { kind: "observation" },
  "doc:b": { kind: "observation", scope: EU },
  "doc:c": { kind: "observation", scope: { region: "US" } },
  "doc:d": { kind: "assumption" },
  "rule:a": { kind: "instruction" },
  "rule:b": { kind: "instruction", scope: { region: "US" } },
  note: { kind: "assumption", pinned: true },
  "note:us": { kind: "assumption", pinned: true, scope: { region: "US" } },
};
const [INNER, MAPS, TOPS] = ["inner", "map", "top"].map((name) => [0, 1, 2].map((at) => `${name}:${at}`));

const oneOf = (values) => fc.constantFrom(...values);
const source = oneOf(Object.keys(SOURCES));
const readOf = (how, id) => fc.record({ how: fc.constant(how), id });
const all = (...selectors) => oneOf(selectors.map((selector) => ({ how: "all", selector })));
const ofSources = [
  readOf("use", fc.constant("base")),
  readOf("maybe", source),
  readOf("caught", source),
  all({ prefix: "doc:" }, { kind: "observation", prefix: "doc:", scope: EU }, { kind: "instruction" }),
  oneOf([{ how: "brief" }, { how: "brief", scope: EU }, { how: "file" }]),
];
const ofMaps = [all({ prefix: "map:" }), readOf("maybe", oneOf(MAPS)), readOf("caught", oneOf(MAPS))];
const earlier = (how, ids) => (ids.length > 0 ? [readOf(how, oneOf(ids))] : []);
const program = (reads) =>
  fc.array(
    fc.tuple(fc.oneof(...reads), fc.boolean()).map(([read, atTimes]) => ({ ...read, atTimes })),
    { maxLength: 4, size: "max" },
  );

const programs = fc
  .record(
    Object.fromEntries([
      ...INNER.map((id, at) => [id, program([...ofSources, ...earlier("nested", INNER.slice(0, at))])]),
      ...MAPS.map((id) => [id, program([...ofSources, ...earlier("nested", INNER)])]),
      ...TOPS.map((id, at) => [
        id,
        program([...ofSources, ...ofMaps, ...earlier("nested", INNER), ...earlier("use", TOPS.slice(0, at))]),
      ]),
    ]),
  )
  .map((byId) => new Map(Object.entries(byId)));

const text = oneOf(["red", "green", "blue"]);
const step = oneOf([...INNER, ...MAPS, ...TOPS]);
const changeOf = (weight, op, fields = {}) => ({ weight, arbitrary: fc.record({ op: fc.constant(op), ...fields }) });
const change = fc.oneof(
  changeOf(5, "write", { id: fc.oneof(source, source, fc.constant("base")), text }),
  changeOf(4, "turn", { id: source }),
  changeOf(1, "file", { text }),
  changeOf(1, "inputs", { id: step, value: fc.nat(1) }),
  changeOf(1, "code", { id: step, value: fc.nat(1) }),
  changeOf(2, "drop", { id: oneOf(MAPS) }),
  changeOf(1, "restart"),
);
const rounds = fc.array(fc.array(change, { maxLength: 3 }), { minLength: 2, maxLength: 10, size: "max" });

const said = (item) => (item ? (item.kind === "artifact" ? item.data : item.text) : null);

async function make(read, use, derive) {
  if (read.how === "use") return said(use(read.id));
  if (read.how === "maybe") return said(use.maybe(read.id));
  if (read.how === "nested") return derive(read.id);
  if (read.how === "file") return use.read("file");
  if (read.how === "all") return use.all(read.selector).map((item) => [item.id, said(item)]);
  if (read.how === "brief") {
    const sections = use
      .brief({ scope: read.scope, include: () => false })
      .sections.filter(({ name }) => name === "rules" || name === "pinned");
    return sections
      .flatMap(({ entries }) => entries.map(({ id, line }) => [id, line.split(" ").at(-1)]))
      .sort(([a], [b]) => (a < b ? -1 : 1));
  }
  try {
    return said(use(read.id));
  } catch {
    return null;
  }
}

function onLedger(ledger, programs, world, ran) {
  const derive = async (id) => {
    const inputs = inputsOf(programs, world, id);
    const body = async (use, code) => {
      ran.push(id);
      const values = [];
      for (const read of programs.get(id)) if (!skips(read, values)) values.push(await make(read, use, derive));
      return boil([values, [inputs, code]]);
    };
    const compute = world.code.get(id) ? (use) => body(use, 1) : (use) => body(use, 0);
    const item = await ledger.derive(id, compute, { inputs });
    // Awaiting an inner step must count by itself, without a look at the item that it gave.
    return id.endsWith("1") ? item.data : ledger.untracked().get(id).data;
  };
  return { derive, sweep: (prefix) => ledger.sweep({ prefix }) };
}

async function apply({ op, id, text, value }, world, ledger, path) {
  const known = world.sources.get(id);
  if (op === "write") {
    const fields = known ?? SOURCES[id];
    if (known?.text === text) return;
    await (known ? ledger.revise(id, { text }) : ledger.record({ id, text, ...fields }));
    world.sources.set(id, { ...fields, text, isOut: false });
  } else if (op === "turn" && known) {
    await (known.isOut ? ledger.confirm(id) : ledger.retract(id));
    known.isOut = !known.isOut;
  } else if (op === "file") {
    world.file = text;
    writeFileSync(path, text);
  } else if (op === "inputs" || op === "code") world[op].set(id, value);
  else if (op === "drop" && !world.dropped.delete(id)) world.dropped.add(id);
}

test("a script gives what a run from nothing would, and runs only the steps that read something different", async () => {
  const folder = scratch();
  const tally = { ran: 0, reused: 0 };
  const property = fc.asyncProperty(programs, rounds, async (programs, rounds) => {
    const [db, path] = [join(folder, randomUUID()), join(folder, randomUUID())];
    const start = () => open(db, { synchronous: "off" });
    const sources = new Map([["base", { kind: "decision", text: "red", isOut: false }]]);
    const world = { sources, file: "red", inputs: new Map(), code: new Map(), dropped: new Set() };
    const memory = new Memory(programs, world);
    let ledger = await start();
    writeFileSync(path, "red");
    await ledger.record({ id: "base", kind: "decision", text: "red" });

    for (const changes of rounds) {
      for (const change of changes) {
        if (change.op !== "restart") await apply(change, world, ledger, path);
        else ledger = await ledger.close().then(start);
      }
      await ledger.put({ id: "file", kind: "observation", probe: { type: "file", path } });
      const ran = [];
      const results = await runScript(programs, world, onLedger(ledger, programs, world, ran));
      expect(results).toEqual(await runScript(programs, world, new Memory(programs, world)));
      memory.ran = [];
      await runScript(programs, world, memory);
      expect(ran).toEqual(memory.ran);
      // The one item that is no step is all that a new rule may list.
      expect(ledger.status().review.filter(({ id }) => id !== "base")).toEqual([]);
      await ledger.reviewed();
      await ledger.complete();
      if (changes !== rounds[0]) for (const id of Object.keys(results)) tally[ran.includes(id) ? "ran" : "reused"]++;
    }
    expect(await ledger.verify()).toMatchObject({ ok: true });
    await ledger.close();
  });
  await fc.assert(property, runs(150));
  // Neither half of the law means much unless both cases are common.
  expect(Math.min(tally.ran, tally.reused)).toBeGreaterThan(400);
});
