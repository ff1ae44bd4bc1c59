import type { Command } from "commander";
import { didYouMean, quote } from "../../core/model/wording.js";
import { type Batch, naming, readBatch } from "../batch.js";
import { NOTES, withFlags, writeOf } from "../flags.js";
import { showReplaced } from "../show/proposal.js";
import { showRepair } from "../show/repair.js";
import { argument, count, showId } from "../show/text.js";
import { globalsOf, print, verb, withLedger } from "../verb.js";
import { write } from "../write.js";
import { addEditsTo } from "./edits.js";

const seenBy = (command: Command): { seen?: number } => ({ seen: globalsOf(command).seen });

/** A misspelt command would otherwise be taken for a file. */
function soleFile(command: Command): string {
  const [file, ...rest] = command.args;
  if (rest.length === 0) return file;
  const names = command.commands.map((each) => each.name());
  const hint = didYouMean(file, names) || ` It takes one file, or one of ${names.join(", ")}.`;
  return command.error(`error: ${command.name()} has no command ${quote(file)}.${hint}`);
}

function whatIf(command: Command, batch: Batch): Promise<void> {
  return withLedger(command, async (ledger) => {
    const repair = await naming(batch, () => ledger.whatIf(batch.commands, seenBy(command)));
    print(command, repair, (most) =>
      repair.seq === ledger.seq
        ? ["That would change nothing."]
        : ["Nothing was written. This is what would happen.", ...showRepair(ledger, repair, most)],
    );
  });
}

function propose(command: Command, batch: Batch, notes: object): Promise<void> {
  return write(command, (ledger) => naming(batch, () => ledger.propose(batch.commands, notes)), {
    says: ({ id }) => `Proposed as ${showId(id)}`,
    next: ({ id }) => `Someone with the authority can apply it: reliance approve ${argument(id)}`,
  });
}

export function addTransactions(program: Command): void {
  verb(program, "apply <file>", "apply JSON Lines or a JSON array of commands, all or nothing (- is standard input)", [
    "reliance apply commands.jsonl",
    `echo '{"op":"retract","id":"traffic"}' | reliance apply -`,
  ]).action(async (file: string, _, command: Command) => {
    const batch = await readBatch(file);
    await write(command, (ledger) => naming(batch, () => ledger.apply(batch.commands, seenBy(command))), {
      create: true,
      lists: true,
      says: () => `Applied ${count(batch.commands.length, "command")}`,
    });
  });

  const trial = verb(program, "what-if <file>", "show what a change would do, and write nothing", [
    "reliance what-if retract traffic",
    'reliance what-if revise region --text "US customers are in scope too."',
    "reliance what-if commands.jsonl",
  ]).action(async (): Promise<void> => whatIf(trial, await readBatch(soleFile(trial))));
  addEditsTo(trial.usage("<file> | <command> ..."), (command, commands) => whatIf(command, { commands }));

  const proposal = verb(program, "propose <file>", "ask for a change that you may not make yourself", [
    'reliance --as agent propose revise region --text "EU and UK." --reason "A UK customer signed."',
    "reliance --as agent propose commands.jsonl",
  ])
    .enablePositionalOptions()
    .option("--id <id>", "a name for the proposal")
    .action(async (): Promise<void> => propose(proposal, await readBatch(soleFile(proposal)), writeOf(proposal)));
  addEditsTo(withFlags(proposal, ["reason", "source"]).usage("<file> | <command> ..."), (command, commands) =>
    propose(command, { commands }, { reason: commands[0].reason, ...writeOf<object>(proposal) }),
  );
  // Only now, or the commands under them would inherit it.
  for (const each of [trial, proposal]) each.allowExcessArguments();

  for (const [op, does, did] of [
    ["approve", "apply a proposal", "Approved"],
    ["decline", "close a proposal without applying it", "Declined"],
  ] as const) {
    const command = verb(program, `${op} <proposal>`, does, [`reliance ${op} proposal-1c9e40b2`]);
    withFlags(command, NOTES).action((id: string) =>
      write(command, (ledger) => ledger[op](id, writeOf(command)), {
        lists: true,
        says: () => `${did} ${showId(id)}`,
        adds: showReplaced,
      }),
    );
  }

  const redact = verb(program, "redact <id>", "remove what an item, a proposal or a failed step said, for good", [
    'reliance redact api-key --reason "Pasted by mistake."',
  ]);
  withFlags(redact, ["reason"]).action((id: string, options) =>
    write(redact, (ledger) => ledger.redact(id, options), { says: () => `Redacted ${showId(id)}` }),
  );
}
