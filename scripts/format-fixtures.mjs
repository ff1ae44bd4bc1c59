// Writes a ledger, an export, a slice and a result that use every event, with what each should read as.
// `npm run fixtures` writes those of the present format anew. Once a format is released its files are a promise.
import { createWriteStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { FORMAT } from "../dist/core/model/events.js";
import { NotPerformed, open } from "../dist/index.js";

const folder = join(import.meta.dirname, "..", "fixtures", `format-${FORMAT}`);
const root = mkdtempSync(join(tmpdir(), "reliance-"));
const save = (name, value) => writeFileSync(join(folder, name), `${JSON.stringify(value, null, 1)}\n`);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);

const sender = await open(":memory:");
await sender.record({ id: "law", kind: "observation", text: "The law." });
await sender.record({
  id: "policy",
  kind: "instruction",
  text: "Keep data in the EU.",
  scope: { env: "prod" },
  reliesOn: ["law"],
});
await sender.dispute("policy", { reason: "Under review." });
const ledger = await open(join(folder, "ledger.db"), { root });
const agent = ledger.as({ name: "planner", authority: "agent" });
await ledger.accept(sender.slice({ task: "Plan the launch." }));

writeFileSync(join(root, "prices.csv"), "40");
await ledger.apply([
  { op: "record", id: "region", kind: "instruction", text: "Ship to the EU only.", source: "chat#1" },
  { op: "record", id: "freeze", kind: "instruction", text: "No releases.", force: "should", expiresAt: "2020-01-01" },
  { op: "record", id: "prices", kind: "observation", probe: { type: "file", path: "prices.csv" } },
  { op: "record", id: "team", kind: "assumption", text: "\0 \ud83d \u2028", data: { size: 4 }, pinned: true },
  { op: "record", id: "database", kind: "decision", text: "PostgreSQL.", reliesOn: ["region"] },
  { op: "record", id: "rollout", kind: "decision", text: "Frankfurt first.", reliesOn: ["region", "prices"] },
  { op: "record", id: "ready", kind: "criterion", text: "The load test passes." },
  { op: "record", id: "week", kind: "question", text: "Which week?" },
  { op: "record", id: "secret", kind: "observation", text: "Recorded by mistake.", unverified: true },
  { op: "budget", name: "usd", limit: 10 },
]);
await agent.justify("database", { reliesOn: [{ id: "team", inferred: { rule: "value", evidence: "4" } }] });
const plan = await agent.derive("plan", (use) => ({ after: use("rollout").text }), { cost: { usd: 0.25 } });
await agent.derive("broken", () => Promise.reject(new Error("No answer."))).catch(() => {});
const key = await agent.effect({ id: "mail", reliesOn: [plan], input: { list: "press" }, run: ({ key }) => key });
await agent.effect({ id: "hotel", reversibleUntil: "2999-01-01", run: () => "booked" });
await agent.compensate("hotel", () => "cancelled");
await agent.effect({ id: "pay", run: () => Promise.reject(new Error("Timed out.")) }).catch(() => {});
await agent.release("database", { fence: (await agent.claim("database")).fence });

for (const answer of ["approve", "decline", undefined]) {
  const { id } = await agent.propose([{ op: "revise", id: "region", text: `The US too (${answer ?? "open"}).` }]);
  if (answer) await ledger[answer](id);
}
writeFileSync(join(root, "prices.csv"), "55");
await ledger.resume();
await agent.reaffirm("rollout");
await agent.dispute("team", { reason: "Someone left." });
await ledger.confirm("team");
await agent.record({ id: "tested", kind: "observation", text: "Passed.", answers: "ready", reliesOn: ["database"] });
await agent.put({ id: "servers", kind: "decision", text: "Two." });
await agent.record({ id: "cluster", kind: "decision", text: "Three.", supersedes: ["servers"] });
await ledger.redact("secret");

await ledger.apply([
  { op: "record", id: "bid:a", kind: "observation", text: "900", title: "A's bid", about: "price" },
  { op: "record", id: "bid:b", kind: "observation", text: "700", about: "price", contradicts: ["bid:a"] },
  { op: "record", id: "tabs", kind: "instruction", text: "Indent with tabs.", heard: true },
  { op: "record", id: "shipped", kind: "criterion", text: "It has shipped.", after: ["ready"] },
  { op: "record", id: "code", kind: "observation", probe: { type: "tree", globs: ["*.ts"] } },
  { op: "bookmark", name: "reader", value: { seq: 1 } },
]);
await agent.record({ id: "edit", kind: "artifact", text: "An edit.", underRules: true });
await ledger.revise("tabs", { text: "Indent with spaces.", heard: true });
await agent.reviewed("tabs");
await ledger.apply([
  { op: "record", id: "said", kind: "observation", text: "For two.", session: "chat", unread: true },
  { op: "record", id: "reply", kind: "artifact", text: "A table for two.", session: "chat", underRules: true },
  { op: "record", id: "quiet", kind: "instruction", text: "No music.", scope: { room: "bar" } },
]);
await agent.apply([
  { op: "infer", id: "reply", add: [{ unless: "quiet", inferred: { rule: "judge", evidence: "It has a band." } }] },
  { op: "triage", id: "quiet", session: "chat", upTo: "reply" },
]);
await agent.revise("reply", { reliesOn: ["said"], session: "chat" });
await agent.record({ id: "seating", kind: "decision", text: "By the window." });
await ledger.record({ id: "shade", kind: "instruction", text: "No sun.", scope: { room: "bar" } });
await agent.reaffirm("seating");
const index = (options) =>
  agent.derive("index", (use) => [use.all({ prefix: "bid:" }).length, use.maybe("veto")?.text ?? null], {
    inputs: 1,
    ...options,
  });
await index();
await agent.sweep({ prefix: "index", keep: [] });
await index();
const { fence } = await agent.claim("index");
const cover = agent.derive("cover", async (use) => [use.brief().sections.length, (await index({ again: true })).data]);
while ((await ledger.history("cover")).length < 2) await sleep(5);
await agent.release("index", { fence });
await cover;
for (const input of [1, 2]) await agent.effect({ series: "notice", input, run: () => input });
for (const input of [1, 2]) await agent.effect({ id: "refund", approval: "user", input, run() {} }).catch(() => {});
await agent.derive("private", () => Promise.reject(new Error("A private matter."))).catch(() => {});
await ledger.redact("private");
const draft = (tone) => agent.derive("draft", async () => sleep(1, tone));
for (const tone of ["Plain.", "Bold."])
  await agent.effect({ id: "post", reliesOn: [await draft(tone)], input: 1, run() {} });
const totals = {};
await agent.derive("total", () => {
  totals.seats = 2;
});
await agent.derive("shaped", () => ({}), { schema: z.object({ seats: z.number().default(2) }) });
await agent.effect({ id: "fax", run: () => Promise.reject(new NotPerformed("Busy.")) }).catch(() => {});
await agent.put({ id: "row:1", kind: "observation", text: "A row." });
await agent.sweep({ prefix: "row:" });
// What a forgotten chat leaves: an item that had a rival, and a reason that repeated a message.
const chat = { kind: "observation", scope: { conversation: "ann" }, session: "chat:ann" };
await ledger.record({
  ...chat,
  id: "ann/1",
  text: "I was quoted 650.",
  data: { speaker: "user" },
  unread: true,
  about: "price",
});
await agent.dispute("bid:b", { reason: "Ann was quoted less.", source: "ann/1" });
await ledger.forget({ conversation: "ann" });
// A lease that was taken before the clock was set back.
const { now } = Date;
Date.now = () => now() + 60_000;
await agent.intend({ id: "early" });
Date.now = now;
await ledger.resume();
await agent.settle("early", { phase: "failed" });
const { seq } = ledger;
await agent.revise("cluster", { text: "Four." });
await agent.revise("reply", { text: "A table for three." });
await agent.record({ id: "detour", kind: "decision", text: "Try a queue." });
await ledger.rewind(seq, { reason: "It was slower." });

const slice = await ledger.handoff({
  id: "sizing",
  to: "sizer",
  task: "Size it.",
  for: ["plan", "index"],
  budget: { usd: 2 },
});
const child = await open(":memory:");
await child.accept(slice);
await child.record({ id: "estimate", kind: "artifact", text: "Eight servers.", reliesOn: ["plan"] });
await child.derive("bids", (use) => use.all({ prefix: "bid:" }).length);
await ledger.record({ id: "spares", kind: "instruction", text: "Keep a spare server." });
await ledger.merge(child.result());
await child.revise("estimate", { text: "Nine servers." });
await ledger.revise("rollout", { text: "Ohio first." });

save("slice.json", slice);
save("result.json", child.result());
save("expected.json", { key, identity: ledger.identity, items: ledger.items(), status: ledger.status() });
await pipeline(ledger.export(), createWriteStream(join(folder, "export.jsonl")));
await ledger.close();
rmSync(root, { recursive: true });
