// The verbs that remove words or ledgers for good.
import { createInterface } from "node:readline";
import { refuse } from "../../core/model/errors.js";
import { literal } from "../../core/model/wording.js";
import { safe } from "../../core/platform/terminal.js";
import { deleteLedger, type Forgetting, type Item, type Ledger, ledgers } from "../../index.js";
import { writeLines } from "../output.js";
import { count, section, showId } from "../show/text.js";
import { gist } from "../show/wording.js";
import type { Verb, VerbInput } from "../verb.js";
import { requireUser } from "./storage.js";

async function isAgreed(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) refuse("invalid", "There is no terminal to ask on.", "To go on without asking, add --yes.");
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: safe(`${question} [y/N] `),
  });
  terminal.prompt();
  try {
    for await (const answer of terminal) return /^y(es)?$/i.test(answer.trim());
    return false;
  } finally {
    terminal.close();
  }
}

async function remove({ yes }: VerbInput, verb: Verb): Promise<void> {
  const { name = "default" } = verb.globals;
  requireUser(verb, "Deleting a ledger");
  const found = yes ? undefined : (await ledgers(verb.location)).find((ledger) => ledger.name === name);
  if (
    found &&
    !(await isAgreed(`Delete the ledger ${literal(name)} and its ${count(found.seq, "transaction")} for good?`))
  ) {
    refuse("invalid", "The ledger was not deleted.");
  }
  const deleted = await deleteLedger(verb.location, { name });
  verb.print(deleted, () => [`Deleted the ledger ${showId(name)} and its ${count(deleted.seq, "transaction")}.`]);
}

/** What a person should see before they agree: whose else it is, and what can no longer be found out afterwards. */
function showPlan(ledger: Ledger, { forgotten }: Forgetting): string[] {
  const items = forgotten.flatMap((id) => ledger.get(id) ?? []);
  const row = (item: Item): string[] => [showId(item.id), gist(item)];
  const shared = items.filter(({ id, scope }) => ledger.isFor(id) && !scope.user);
  const inDoubt = items.filter(({ phase }) => phase === "running" || phase === "in-doubt");
  return [
    ...section("Shared items that repeat them, and go too", shared, row, Infinity),
    ...section("In doubt (settle these first, since what they sent will be gone)", inDoubt, row, Infinity),
  ];
}

async function forget(ledger: Ledger, { yes, ...options }: VerbInput): Promise<Forgetting> {
  const plan = yes || options.dryRun ? undefined : await ledger.forget({ ...options, dryRun: true });
  if (plan?.forgotten.length) {
    if (process.stdin.isTTY) writeLines(showPlan(ledger, plan));
    const question = `Forget what ${count(plan.forgotten.length, "item")} said, for good?`;
    if (!(await isAgreed(question))) refuse("invalid", "Nothing was forgotten.");
  }
  return ledger.forget(options);
}

function showForgetting(ledger: Ledger, result: Forgetting, { dryRun }: VerbInput): string[] {
  const { forgotten, resting } = result;
  const did = `${dryRun ? "Would forget" : "Forgot"} what ${count(forgotten.length, "item")} said.`;
  return [
    forgotten.length === 0 ? "Nothing here is theirs." : did,
    ...(dryRun ? showPlan(ledger, result) : []),
    ...section(dryRun ? "All that would go" : "Gone", forgotten, showId),
    ...section("Kept, and may tell of them (look, and redact what should go)", resting, (id) => [
      showId(id),
      gist(ledger.get(id)),
    ]),
  ];
}

export function addRemoval(program: Verb): void {
  program
    .verb("redact <id>", "remove what an item, a proposal or a failed step said, for good", "redact api-key")
    .takes("reason")
    .writes(async (ledger, { id, reason }) => [await ledger.redact(id, { reason }), `Redacted ${showId(id)}`]);
  program
    .verb("forget", "remove for good what a chat, a user or a run said, after asking", "forget --user 42 --dry-run")
    .option("--conversation <id>", "one chat")
    .option("--user <id>", "all of one person's chats and rules")
    .option("--run <id>", "one run outside a conversation")
    .option("--dry-run", "list what would go, and change nothing")
    .option("-y, --yes", "do not ask")
    .takes("reason")
    .works(forget, showForgetting);
  program
    .verb("delete", "delete a whole ledger for good, after asking", "delete --name tenant-42")
    .option("-y, --yes", "do not ask")
    .runs(remove);
}
