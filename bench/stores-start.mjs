// What a hook or a person waits for: `reliance revise` as a whole process, beside a Node that does nothing.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { closingThreshold } from "../dist/core/writer/saver.js";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { median, timed } from "./support/timing.mjs";

const ITEMS = 100_000;
const RUNS = 21;
const BIN = join(import.meta.dirname, "../dist/bin/reliance.js");

const folder = mkdtempSync(join(tmpdir(), "reliance-bench-"));
const file = join(folder, "ledger.db");
const graph = generatedGraph(Array(ITEMS / 100).fill(100));
const node = (args) => execFileSync(process.execPath, args, { env: {}, encoding: "utf8" });
let revised = 0;

async function measure(state) {
  const [bare, ours] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const id = graph.ids[graph.roots[revised++]];
    bare.push(await timed(() => node(["-e", "0"])));
    ours.push(
      await timed(() => {
        if (!/reopened \(99\)/i.test(node([BIN, "revise", id, "--text", "Changed.", "--db", file])))
          throw new Error("Wrong repair.");
      }),
    );
  }
  return {
    [`${count(ITEMS)} items`]: state,
    "node -e 0": duration(median(bare)),
    "reliance revise": duration(median(ours)),
    Ratio: ratio(median(ours) / median(bare)),
  };
}

try {
  const ledger = await open(file);
  await load(ledger, graph, 10_000);
  await ledger.close();
  const rows = [await measure("just after a snapshot")];

  // The worst moment: as many small writes since the snapshot as there can be without a new one.
  const writer = await open(file, { synchronous: "off" });
  const later = closingThreshold(ITEMS) - 2 * RUNS;
  for (let at = 0; at < later; at++) {
    await writer.record({
      id: `later-${at}`,
      kind: "observation",
      text: "Seen.",
      reliesOn: [graph.ids[graph.roots.at(-1)]],
    });
  }
  await writer.close();
  rows.push(await measure(`just before the next, ${count(later)} writes on`));
  printTable(rows);
} finally {
  rmSync(folder, { recursive: true });
}
