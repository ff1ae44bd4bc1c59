import * as z from "zod";
import { refuse } from "../../../core/model/errors.js";
import type { Command } from "../../../index.js";
import { bounded } from "../bounded.js";
import { checkedTool, type McpTool } from "../tool.js";
import { prepare, rewind, write } from "../write.js";
import { fieldsOf, seen } from "./fields.js";

/** A tool that is one command, with the command's own fields at its root. */
export function commandTool(op: Command["op"], description: string, hints: Record<string, string>): McpTool {
  const run: McpTool["run"] = ({ seen, ...fields }, context) => write([{ ...fields, op }], seen, context);
  return { name: op, description, input: fieldsOf(op, hints), only: op === "record" ? "adds" : undefined, run };
}

export const record = commandTool(
  "record",
  `Record something that later work will rest on, as soon as you find it out, assume it, decide it or make it. One claim per item.
To choose reliesOn, ask of each earlier item: if that changed, would I have to look at this again? List those, rules included, and not all that you happened to read. An item with no reliesOn is never reopened.
To meet a criterion, record the evidence (a test run, with a tree probe), then an item that relies on it and has answers.`,
  {
    id: "A short name that stays, such as db-choice.",
    kind: "observation: what you saw. assumption: not checked. decision: what you chose. artifact: what you made. instruction: a standing rule. criterion: what done means. question: still open. effect: an outside action already taken (for one to come, use intend).",
    text: "What it says, complete enough to be read without this conversation.",
    data: "Any JSON that goes with the text.",
    reliesOn:
      'Ids that are all needed. {"all":{"kind":"instruction"}} (or by prefix or scope) is every such item, and there being no others; {"unless":"ID"} holds while ID is missing or withdrawn.',
    supports: 'In place of reliesOn, for reasons that each suffice: [["a","b"],["c"]] is (a and b) or c.',
    answers: "The criterion or question that this meets.",
    supersedes: "Ids that this replaces.",
    about: "Its subject, such as price:LH401. Items that differ on one subject conflict.",
    contradicts: "Ids that cannot be right if this is.",
    after: "For a criterion or question: those best met first.",
    scope: 'Where it applies, such as {"env":"prod"}; not what it says. Leave out for everywhere.',
    force: "For an instruction. Default: must.",
    probe: "How resume can tell that it changed: a file, a tree of files, or a git ref, inside the project.",
    expiresAt: "ISO time after which it is in doubt.",
    unverified: "Hold it as doubtful until confirmed.",
    pinned: "Put it in every brief.",
    source: "The file, URL or message that it came from.",
  },
);

export const revise = commandTool(
  "revise",
  `Change an item that turned out wrong, or that you have redone. Only the fields you give are replaced. The result's reopened lists, in order, the work to look at again; leave all other work alone.
When the user changes one of their rules, call this too: it becomes a proposal that they approve, and until then the old rule binds you.`,
  {
    id: "",
    text: "",
    data: "",
    reliesOn: "Give it only if the grounds have changed.",
    supports: "",
    scope: "",
    force: "",
    about: "",
    contradicts: "",
    after: "",
    material: "false for a change of wording alone, which reopens nothing.",
    reason: "Why it changed.",
  },
);

export const reaffirm = commandTool(
  "reaffirm",
  "Say that you have looked at a reopened item (or a stale effect) again, and that it is still right. Call why first, to read what changed. The work that rests on it comes back with it.",
  { id: "", reliesOn: "Give it only if the grounds have changed.", supports: "", reason: "Why it still holds." },
);

const OPS = ["record", "put", "revise", "reaffirm", "justify", "retract", "dispute", "confirm", "rewind"] as const;

export const apply = checkedTool({
  name: "apply",
  description: `Make several changes at once, all or nothing, or one that has no tool of its own. Each command is {op, id, reason?, ...}.
record, revise, reaffirm: the fields of those tools. put: record, or revise if the id exists. retract: it is no longer true or wanted. dispute: you doubt it. confirm: undo a doubt or a retraction. justify: add reliesOn as one more reason that suffices alone.
Alone, {op: "rewind", to: SEQ, reason} gives up all work since that seq. Files and actions stay.`,
  takes: {
    commands: z.array(z.looseObject({ op: z.enum(OPS), id: z.string().optional() })),
    dryRun: z.boolean().optional().describe("Only report what it would reopen."),
    seen,
  },
  run({ commands: inputs, dryRun, seen: given }, context) {
    if (inputs.length === 0) refuse("invalid", "apply needs at least one command.");
    if (inputs.some(({ op }) => op === "rewind")) return rewind(inputs, { dryRun, seen: given }, context);
    if (!dryRun) return write(inputs, given, context);
    const { commands, seen } = prepare(inputs, given, context);
    return bounded({ ...context.ledger.whatIf(commands, { seen }), seq: context.ledger.seq, dryRun });
  },
});
