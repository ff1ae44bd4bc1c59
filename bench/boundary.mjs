// The size of a slice beside the history, and how `slice` and `brief` take a tenfold growth of unrelated items.
// Then briefs beside other chats, and a handoff and its merge, each at three sizes. Brackets compare with a tenth of the size.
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
  // A new rule lists all the earlier work for review, and a brief tells of that list.
  await ledger.reviewed();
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

/** A chat with 20 items, beside other chats that each have a rule, messages, a done effect and reopened work. */
async function besideChats(chats, ownPrompts = 20) {
  const ledger = await open(":memory:");
  const chatOf = (name, prompts) => {
    const of = { op: "record", scope: { conversation: name }, session: `chat:${name}` };
    return [
      { ...of, id: `${name}/rule`, kind: "instruction", text: "Always answer briefly." },
      ...Array.from({ length: prompts }, (_, at) => ({
        ...of,
        id: `${name}/${at}`,
        kind: "observation",
        text: `Say ${at}.`,
      })),
      { ...of, id: `${name}/mail`, kind: "effect", text: "Send the mail." },
      { ...of, id: `${name}/plan`, kind: "decision", text: "A plan.", reliesOn: [`${name}/0`] },
    ];
  };
  await ledger.apply(chatOf("own", ownPrompts));
  for (let from = 0; from < chats; from += 100) {
    const names = Array.from({ length: 100 }, (_, at) => `other-${from + at}`);
    await ledger.apply(names.flatMap((name) => chatOf(name, 7)));
    await ledger.apply(names.map((name) => ({ op: "retract", id: `${name}/0` })));
  }
  const options = { scope: { conversation: "own" }, session: "chat:own", withoutOwn: true };
  const ms = await bestOf(() => ledger.brief(options), { forMs: 300 });
  await ledger.close();
  return ms;
}

/** A task about `size` decisions, for which the delegate makes as many. */
async function roundTrip(size) {
  const [parent, child] = [await open(":memory:"), await open(":memory:")];
  const ids = Array.from({ length: size }, (_, at) => `step-${at}`);
  await parent.record({ id: "rule", kind: "instruction", text: "Stay in the EU." });
  await parent.apply(ids.map((id) => ({ op: "record", id, kind: "decision", text: `Do ${id}.`, reliesOn: ["rule"] })));
  const times = {};
  const timed = async (name, work) => {
    const began = performance.now();
    const value = await work();
    times[name] = (performance.now() - began) / size;
    return value;
  };
  const slice = await timed("handoff", () => parent.handoff({ id: "task", for: ids }));
  await timed("accept", () => child.accept(slice));
  await child.apply(
    ids.map((id) => ({ op: "record", id: `did-${id}`, kind: "artifact", text: "Done.", reliesOn: [id] })),
  );
  const result = await timed("result", () => child.result());
  await timed("merge", () => parent.merge(result));
  await Promise.all([parent.close(), child.close()]);
  return times;
}

const withRatio = (values) =>
  values.map((ms, at) => `${duration(ms)}${at > 0 ? ` (${ratio(ms / values[at - 1])})` : ""}`);
const SIZES = [100, 1000, 10_000];
const [chats, prompts, trips] = [[], [], []];
await roundTrip(1000);
for (const size of SIZES) {
  chats.push(await besideChats(size));
  prompts.push(await besideChats(0, size));
  trips.push(await roundTrip(size));
}
const rows = {
  "a chat's `brief`, beside so many other chats": chats,
  "the same, with so many prompts of its own": prompts,
  ...Object.fromEntries(
    Object.keys(trips[0]).map((name) => [`\`${name}\` of so many items, for each`, trips.map((each) => each[name])]),
  ),
};
printTable(
  Object.entries(rows).map(([Work, values]) => ({
    Work,
    ...Object.fromEntries(withRatio(values).map((cell, at) => [`× ${count(SIZES[at])}`, cell])),
  })),
);
