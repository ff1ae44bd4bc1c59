// The size of a slice beside the history, and how `slice` and `brief` take a tenfold growth of unrelated items.
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { bestOf } from "./support/timing.mjs";

const bytesOf = (value) => Buffer.byteLength(JSON.stringify(value));

async function measure(unrelated) {
  const ledger = await open(":memory:");
  await load(ledger, generatedGraph([unrelated]), 10_000);
  const rules = Array.from({ length: 10 }, (_, at) => ({
    id: `rule-${at}`,
    kind: "instruction",
    text: `Always heed point ${at}.`,
  }));
  const steps = Array.from({ length: 30 }, (_, at) => ({
    ...{ id: `step-${at}`, kind: "decision", text: `Step ${at} of the task.` },
    reliesOn: [`rule-${at % 10}`, ...(at > 0 ? [`step-${at - 1}`] : [])],
  }));
  await ledger.apply([...rules, ...steps].map((item) => ({ op: "record", ...item })));
  const slice = () => ledger.slice({ task: "Finish the task.", for: ["step-29"] });
  const figures = {
    unrelated,
    sliceBytes: bytesOf(slice()),
    historyBytes: bytesOf(await ledger.history()),
    sliceMs: await bestOf(slice, { forMs: 1000 }),
    briefMs: await bestOf(() => ledger.brief({ maxTokens: 4000 }), { forMs: 1000 }),
  };
  await ledger.close();
  return figures;
}

const runs = [await measure(1000), await measure(10_000), await measure(100_000)];
const growth = (at, key) =>
  `${duration(runs[at][key])}${at > 0 ? ` (${ratio(runs[at][key] / runs[at - 1][key])})` : ""}`;
printTable(
  runs.map(({ unrelated, sliceBytes, historyBytes }, at) => ({
    "Unrelated items": count(unrelated),
    "Slice, bytes": count(sliceBytes),
    "History, bytes": count(historyBytes),
    "`slice`": growth(at, "sliceMs"),
    "`brief`": growth(at, "briefMs"),
  })),
);
