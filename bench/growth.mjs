// The same small operation beside ten times as much of something that it should not care about.
// The two sizes take turns, so that they meet the same load and the same compiled code.
import { equal } from "node:assert/strict";
import { join } from "node:path";
import { open } from "../dist/index.js";
import { withFolder } from "./support/processes.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { cpuTimed, inTurns, median } from "./support/timing.mjs";

const ROUNDS = 21;
const many = (length, make) => Array.from({ length }, (_, at) => make(at));
const record = (id, kind = "observation", more = {}) => ({ op: "record", id, kind, text: id, ...more });

/** The result of a delegate who was told of one item. */
async function resultFor(ledger, id) {
  const delegate = await open(":memory:");
  await delegate.accept(await ledger.handoff({ id: `errand-${id}`, task: "Look.", for: [id] }));
  await delegate.apply([record("finding")]);
  return delegate.result();
}

/** Reads of the past, on a ledger opened from its snapshot. Its history is of new items, or of revisions of 1,000. */
const withHistory = (grows) => async (events, file) => {
  const first = await open(file, { synchronous: "off" });
  await first.apply([record("steady"), record("corrected"), ...many(1000, (at) => record(`item-${at}`))]);
  const change = (n) => (grows ? record(`new-${n}`) : { op: "revise", id: `item-${n % 1000}`, text: `${n}` });
  for (let from = 0; from < events; from += 50) await first.apply(many(50, (at) => change(from + at)));
  const [steady, corrected] = [await resultFor(first, "steady"), await resultFor(first, "corrected")];
  await first.revise("corrected", { text: "Changed." });
  await first.apply(many(300, (at) => record(`later-${at}`)));
  await first.close();
  const ledger = await open(file, { synchronous: "off" });
  const merging = (result) => async (round) =>
    equal((await ledger.merge(result, { prefix: `${result.origin}/${round}/` })).changed.length, 1);
  return {
    "`history(id)`": async () => equal((await ledger.history("corrected")).length, 2),
    "`at`, two transactions back": async () => equal((await ledger.at(ledger.seq - 2)).get("later-0"), undefined),
    "`merge` of one item": merging(steady),
    "the same, after a correction to its slice": merging(corrected),
  };
};

// Each prepares a ledger of a size, and returns the operation, or several by name.
const CASES = {
  "one effect | expiring items": [
    2000,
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
    300,
    async (size) => {
      const ledger = await open(":memory:");
      const work = many(size, (at) => record(`work-${at}`, "artifact", { reliesOn: ["rule"] }));
      await ledger.apply([record("rule", "instruction"), ...work]);
      for (let at = 0; at < 100; at++) await ledger.as("agent").propose([{ op: "revise", id: "rule", text: `${at}` }]);
      return () => equal(ledger.status().proposals.length, 100);
    },
  ],
  "each step in redoing a nested chain | steps deep": [
    60,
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
  "the past | revisions": [3000, withHistory(false)],
  "the past | new items": [3000, withHistory(true)],
};

const rows = [];
for (const [name, [size, prepare, { rounds = ROUNDS, isPerUnit } = {}]] of Object.entries(CASES)) {
  if (!name.includes(process.argv[2] ?? "")) continue;
  await withFolder(async (folder) => {
    const [[work, beside], sizes] = [name.split(" | "), [size, 10 * size]];
    const sides = [];
    for (const each of sizes) {
      const prepared = await prepare(each, join(folder, `${each}.db`));
      sides.push(typeof prepared === "function" ? { [work]: prepared } : prepared);
    }
    globalThis.gc?.();
    for (const operation of Object.keys(sides[0])) {
      const works = sides.map((side) => (round) => cpuTimed(() => side[operation](round)));
      const times = await inTurns(rounds, works);
      const [small, large] = times.map((each, at) => median(each) / (isPerUnit ? sizes[at] : 1));
      rows.push({
        Work: operation,
        Beside: `${count(size)} ${beside}`,
        Time: duration(small),
        "Beside ten times as many": duration(large),
        Ratio: ratio(large / small),
      });
    }
  });
}
printTable(rows);
