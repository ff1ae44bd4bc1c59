// What a write costs beside selections that it does not match.
import { open } from "reliance-graph";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { median, timed } from "./support/timing.mjs";

const SELECTIONS = {
  "by prefix": (n) => ({ all: { prefix: `folder:${n}/` } }),
  "by kind and scope": (n) => ({ all: { kind: "observation", scope: { env: "prod", tenant: `t${n}` } } }),
  unless: (n) => ({ unless: `veto:${n}` }),
};
const scope = { env: "prod", tenant: "other" };
const WRITES = {
  record: (ledger, n) => ledger.record({ id: `folder:x/${n}`, kind: "observation", text: "New.", scope }),
  revise: (ledger, n) => ledger.revise("note", { text: `Version ${n}.` }),
  "derive with use.all": (ledger, n) => ledger.derive(`step:${n}`, (use) => use.all({ prefix: `own:${n}/` }).length),
};

async function ledgerWith(size, selection) {
  const ledger = await open(":memory:");
  const watcher = (_, n) => ({
    op: "record",
    id: `watcher:${n}`,
    kind: "decision",
    text: "Holds.",
    reliesOn: [selection(n)],
  });
  await ledger.apply(Array.from({ length: size }, watcher));
  await ledger.record({ id: "note", kind: "observation", text: "First.", scope });
  return ledger;
}

const SIZES = [1000, 10_000];
const rows = [];
for (const [kind, selection] of Object.entries(SELECTIONS)) {
  for (const [name, write] of Object.entries(WRITES)) {
    const ledgers = await Promise.all(SIZES.map((size) => ledgerWith(size, selection)));
    const times = SIZES.map(() => []);
    // In turn, so that both sizes meet the same machine.
    for (let n = 0; n < 600; n++) for (const at of [0, 1]) times[at].push(await timed(() => write(ledgers[at], n)));
    const [few, many] = times.map(median);
    rows.push({
      Selections: kind,
      Write: name,
      [count(SIZES[0])]: duration(few),
      [count(SIZES[1])]: duration(many),
      Ratio: ratio(many / few),
    });
    await Promise.all(ledgers.map((ledger) => ledger.close()));
  }
}
printTable(rows);
