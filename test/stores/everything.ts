import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "../../src/index.js";
import { given } from "../support/given.js";
import { note, ODD } from "./places.js";

/** Writes every kind of event. The ledger's `root` must be `folder`. */
export async function everything(ledger, folder: string) {
  writeFileSync(join(folder, "spec"), "one");
  await ledger.record(note("spec", { probe: { type: "file", path: "spec" } }));
  await ledger.record(
    note("rule", { kind: "instruction", scope: { region: ["US", "EU"], 2: "x", 10: "y" }, expiresAt: 1 }),
  );
  await ledger.record(
    note("plan", { reliesOn: [{ id: "spec", inferred: { rule: "read", evidence: "one" } }], expiresAt: 8e15 }),
  );
  for (const odd of ODD) await ledger.record(note(odd, { data: { [odd]: odd }, scope: { [odd]: odd } }));
  await ledger.justify("plan", { reliesOn: ["rule"] });
  await ledger.budget("usd", 5);
  await ledger.effect({
    id: "invoice",
    text: "Send",
    reliesOn: ["plan"],
    input: 1,
    cost: { usd: 1 },
    run: () => "sent",
  });
  await ledger.compensate("invoice", () => null);
  await ledger.derive("sum", (use) => use("spec").version);
  await ledger.derive("broken", () => Promise.reject(new Error("no"))).catch(() => {});
  await ledger.release("plan", { fence: (await ledger.claim("plan")).fence });
  writeFileSync(join(folder, "spec"), "two");
  await ledger.recheck();
  await ledger.reaffirm("plan", { reliesOn: ["spec"] });
  await ledger.dispute("plan", { reason: "Unsure." });
  await ledger.confirm("plan");
  await ledger.put(note("sum", { kind: ledger.get("sum").kind }));
  await ledger.record(note("better", { supersedes: ["plan"] }));
  const later = {
    op: "record",
    ...note("later", { probe: { type: "file", path: "spec" }, expiresAt: new Date(4e12) }),
  };
  for (const answer of ["approve", "decline"]) await ledger[answer]((await ledger.as("agent").propose([later])).id);
  await ledger.as("agent").propose([{ op: "retract", id: "better" }]);

  await using delegate = await open(":memory:");
  await delegate.accept(await ledger.handoff({ id: "errand", task: "Check it.", for: ["spec"], budget: { usd: 1 } }));
  await delegate.record(note("finding", { reliesOn: ["spec"] }));
  await ledger.merge(delegate.result());
  await using sender = await given({ brief: { expiresAt: 4e12 }, aim: [["brief"]] });
  await sender.dispute("aim", { reason: "Vague." });
  await ledger.accept(sender.slice({ for: ["aim"] }));
  for (const input of [1, 2]) await ledger.effect({ series: "notice", input, run: () => input });
  for (const input of [1, 2]) await ledger.effect({ id: "refund", approval: "user", input, run() {} }).catch(() => {});
  const { now } = Date;
  Date.now = () => now() + 60_000;
  await ledger.intend({ id: "early" }).finally(() => {
    Date.now = now;
  });
  await ledger.resume();
  await ledger.settle("early", { phase: "failed" });
  await ledger.record(
    note("code", { about: "code", contradicts: ["spec"], probe: { type: "tree", path: ".", globs: ["none"] } }),
  );
  await ledger.retract("code");
  await ledger.record(note("aside", { kind: "instruction", heard: true }));
  await ledger.record(note("edit", { underRules: true }));
  await ledger.reviewed("aside");
  await ledger.record(note("before", { kind: "decision" }));
  await ledger.record(note("after", { kind: "instruction", scope: { only: "here" } }));
  await ledger.reaffirm("before");
  await ledger.apply([{ op: "triage", id: "after", upTo: "edit" }]);
  await ledger.apply([{ op: "bookmark", name: "reader", value: 1 }]);
  const index = () =>
    ledger.derive("index", (use) => [use.all({ prefix: "none" }), use.maybe("no") ?? null, use.brief().seq], {
      inputs: 1,
    });
  await index();
  await ledger.sweep({ prefix: "index", keep: [] });
  await index();
  const { fence } = await ledger.claim("index");
  const outer = ledger.derive("outer", () => ledger.derive("index", () => 1, { again: true }));
  while ((await ledger.history("outer")).length < 2) await sleep(5);
  await ledger.release("index", { fence });
  await outer;
  const { seq } = await ledger.record(note("why", { kind: "question" }));
  await ledger.apply([
    { op: "revise", id: "why", text: "Why not?" },
    { op: "record", ...note("how", { kind: "question", after: ["why"] }) },
  ]);
  await ledger.rewind(seq, { reason: "A dead end." });
  await ledger.redact("broken");
  await ledger.redact(ODD[1], { reason: "Private." });
}
