// The same small operation beside ten times as much of something that it should not care about.
// The two sizes take turns, so that they meet the same load and the same compiled code.
import { equal } from "node:assert/strict";
import { join } from "node:path";
import { open } from "../dist/index.js";
import { withFolder } from "./support/processes.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { cpuTimed, median } from "./support/timing.mjs";

const ROUNDS = 41;
const many = (length, make) => Array.from({ length }, (_, at) => make(at));
const record = (id, kind = "observation", more = {}) => ({ op: "record", id, kind, text: id, ...more });

/** A ledger opened from its snapshot, with `transactions` of ten events behind it: new items, or revisions of 1,000. */
async function withHistory(file, transactions, grows, atEnd) {
  const first = await open(file, { synchronous: "off" });
  await first.apply([record("watched"), ...many(1000, (at) => record(`item-${at}`))]);
  for (let turn = 0; turn < transactions; turn++) {
    const change = (n) => (grows ? record(`new-${n}`) : { op: "revise", id: `item-${n % 1000}`, text: `${n}` });
    await first.apply(many(10, (at) => change(turn * 10 + at)));
  }
  const value = await atEnd?.(first);
  await first.apply(many(300, (at) => record(`later-${at}`)));
  await first.close();
  return [await open(file, { synchronous: "off" }), value];
}

const merging = (grows, isCorrected) => async (size, file) => {
  const [ledger, delegate] = await withHistory(file, size, grows, async (first) => {
    const delegate = await open(":memory:");
    await delegate.accept(await first.handoff({ id: "errand", task: "Look.", for: ["watched"] }));
    if (isCorrected) await first.revise("watched", { text: "Corrected." });
    return delegate;
  });
  await delegate.apply([record("finding")]);
  const result = delegate.result();
  return async (round) => equal((await ledger.merge(result, { prefix: `${round}/` })).changed.length, 1);
};

const lookingBack = (grows) => async (size, file) => {
  const [ledger] = await withHistory(file, size, grows);
  return async () => equal((await ledger.at(ledger.seq - 5)).get("later-0"), undefined);
};

// Each prepares a ledger of a size, and returns the operation.
const CASES = {
  "one effect | expiring items": [
    10_000,
    async (size) => {
      const ledger = await open(":memory:");
      await ledger.apply(many(size, (at) => record(`quote-${at}`, "observation", { expiresAt: "2099-01-01" })));
      return (round) => ledger.effect({ id: `effect-${round}`, run() {} });
    },
  ],
  "one tenant's brief | other tenants' rules": [
    500,
    async (size) => {
      const ledger = await open(":memory:");
      const text = (at, most) => `Never pay vendor number ${at} more than ${most} dollars.`;
      const rule = (at) => record(`rule-${at}`, "instruction", { text: text(at, 100), scope: { tenant: `${at}` } });
      await ledger.apply(many(size, rule));
      await ledger.apply(many(size, (at) => ({ op: "revise", id: `rule-${at}`, text: text(at, 200) })));
      await ledger.apply(many(200, (at) => record(`seen-${at}`)));
      return () => ledger.brief({ scope: { tenant: "1" } });
    },
  ],
  "`justify` | support sets": [
    1000,
    async (size) => {
      const ledger = await open(":memory:");
      const choice = record("choice", "decision", { supports: many(size, (at) => [`reason-${at}`]) });
      await ledger.apply([...many(size + ROUNDS, (at) => record(`reason-${at}`)), choice]);
      return (round) => ledger.justify("choice", { reliesOn: [`reason-${size + round}`] });
    },
  ],
  "`status()` with 100 proposals | dependents": [
    2000,
    async (size) => {
      const ledger = await open(":memory:");
      const work = many(size, (at) => record(`work-${at}`, "artifact", { reliesOn: ["rule"] }));
      await ledger.apply([record("rule", "instruction"), ...work]);
      for (let at = 0; at < 100; at++) await ledger.as("agent").propose([{ op: "revise", id: "rule", text: `${at}` }]);
      return () => equal(ledger.status().proposals.length, 100);
    },
  ],
  "each step in redoing a nested chain | steps deep": [
    150,
    async (size) => {
      const ledger = await open(":memory:");
      await ledger.apply([record("step-0")]);
      const chain = (at) =>
        at ? ledger.derive(`step-${at}`, async (use) => use(await chain(at - 1)).version) : ledger.get("step-0");
      await chain(size);
      return (round) => ledger.revise("step-0", { text: `${round}` }).then(() => chain(size));
    },
    { rounds: 3, isPerUnit: true },
  ],
  "`history(id)` | transactions": [
    1000,
    async (size, file) => {
      const [ledger] = await withHistory(file, size, true, (first) => first.revise("new-0", { text: "Changed." }));
      return async () => equal((await ledger.history("new-0")).length, 2);
    },
  ],
  "`merge` of one item | transactions that add items": [1000, merging(true, false)],
  "the same, after a correction to the slice | transactions that revise": [1000, merging(false, true)],
  "the same | transactions that add items": [1000, merging(true, true)],
  "`at`, five transactions back | transactions that revise": [1000, lookingBack(false)],
  "`at`, five transactions back | transactions that add items": [1000, lookingBack(true)],
};

const rows = [];
for (const [name, [size, prepare, { rounds = ROUNDS, isPerUnit } = {}]] of Object.entries(CASES)) {
  if (!name.includes(process.argv[2] ?? "")) continue;
  await withFolder(async (folder) => {
    const sizes = [size, 10 * size];
    const operations = [];
    for (const each of sizes) operations.push(await prepare(each, join(folder, `${each}.db`)));
    const times = [[], []];
    globalThis.gc?.();
    for (let round = 0; round < rounds; round++) {
      for (const at of [0, 1])
        times[at].push((await cpuTimed(() => operations[at](round))) / (isPerUnit ? sizes[at] : 1));
    }
    const [small, large] = times.map(median);
    const [work, beside] = name.split(" | ");
    rows.push({
      Work: work,
      Beside: `${count(size)} ${beside}`,
      Time: duration(small),
      "Beside ten times as many": duration(large),
      Ratio: ratio(large / small),
    });
  });
}
printTable(rows);
