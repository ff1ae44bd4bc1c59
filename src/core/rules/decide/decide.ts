import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { eachCommand, refuse } from "../../model/errors.js";
import { sameJson } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import { allow } from "./approvals.js";
import { budget, spend } from "./budgets.js";
import { type Common, type Deciding, notesOf } from "./context.js";
import { intend, settle } from "./effects.js";
import { infer } from "./infer.js";
import { justify } from "./justify.js";
import { checkFence, claim, release } from "./leases.js";
import { commandPinning } from "./pins.js";
import { answerProposal, decline, openProposal } from "./proposals.js";
import { recordOrPut } from "./record.js";
import { noteTriage, reviewed } from "./reviewed.js";
import { reaffirm, revise } from "./revise.js";
import { selectAgain } from "./selections.js";
import { confirm, dispute, retract } from "./standing.js";

const DECIDERS: { [Op in Checked["op"]]: (context: Deciding, command: Checked<Op>) => void } = {
  record: recordOrPut,
  put: recordOrPut,
  revise,
  reaffirm,
  justify,
  retract,
  dispute,
  confirm,
  reviewed,
  triage: noteTriage,
  infer,
  intend,
  settle,
  budget,
  spend,
  claim,
  release,
  propose: openProposal,
  allow,
  decline,
  bookmark({ view, emit }, command) {
    const { name, value } = command;
    if (!sameJson(view.bookmark(name) ?? null, value)) emit({ type: "bookmarked", name, value, ...notesOf(command) });
  },
  approve(context, command) {
    const { commands, seen, provenance } = answerProposal(context, command);
    // The approver writes them, and would otherwise pass for the author of their words and their reasons.
    const source = `proposed by ${provenance.actor.name}`;
    const asProposed = { ...context, seen, read: undefined, isApproved: true };
    for (const proposed of commands) decide(asProposed, { ...proposed, source: proposed.source ?? source });
  },
};

export function checkAsserted({ actor }: Deciding, { authority }: Common): void {
  if (!authority || !outranks(authority, actor.authority)) return;
  refuse("authority", `${quote(actor.name)} has ${actor.authority} authority, and cannot claim ${authority}.`);
}

/** Turns one command into events, or refuses it. */
function decide(context: Deciding, command: Checked): void {
  checkAsserted(context, command);
  // `settle` and `release` are how a lapsed lease ends, so they judge their own fences.
  if ("fence" in command && command.fence !== undefined && command.op !== "settle" && command.op !== "release") {
    checkFence(context, command.id ?? "", command.fence);
  }
  DECIDERS[command.op](context, command as never);
}

export function decideAll(context: Deciding, commands: readonly Checked[]): void {
  context.draft.commandPinning = (id, member) => commandPinning(commands, id, member);
  // Only a later command can add to what an earlier one selected.
  if (commands.length > 1 || commands[0]?.op === "approve") context.selecting = new Map();
  eachCommand(commands, (command, position) => {
    context.position = position;
    decide(context, command);
  });
  context.position = undefined;
  for (const [id, then] of context.selecting ?? []) selectAgain(then, id);
}
