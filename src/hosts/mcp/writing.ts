import { resolve } from "node:path";
import * as z from "zod";
import { leftOutside } from "../../agent/outside.js";
import type { Folder } from "../../coding/folder.js";
import { outranks } from "../../core/model/authority.js";
import type { Checked } from "../../core/model/commands.js";
import { eachCommand, hasCode, refuse } from "../../core/model/errors.js";
import * as field from "../../core/model/fields.js";
import { parse, parseCommands } from "../../core/model/parse.js";
import { quote } from "../../core/model/wording.js";
import type { Ledger } from "../../index.js";
import { afterRepair } from "./advice.js";
import { askApproval } from "./approvals.js";
import { bounded } from "./bounded.js";
import { checkOverwrite, pinned } from "./pinning.js";
import type { McpAnswers, McpCall } from "./tools.js";

/** A relative probe starts from the main checkout. A model in a linked worktree means its own files. */
function inWorktree(command: Checked, { root, worktree }: Folder): Checked {
  const probe = "probe" in command ? command.probe : undefined;
  if (worktree === undefined || !(probe?.type === "file" || probe?.type === "tree" || probe?.type === "git"))
    return command;
  return { ...command, probe: { ...probe, path: resolve(root, probe.path ?? ".") } } as Checked;
}

/** A model's commands, checked, and pinned to what it has read: up to `seen` if it says, else as the server noted. */
function checked(inputs: unknown, given: unknown, context: McpCall): { commands: Checked[]; seen?: number } {
  const seen = parse(field.seq.optional(), given, "seen");
  const commands = parseCommands(inputs).map((command) => inWorktree(command, context.folder));
  eachCommand(commands, (command) => {
    if ("probe" in command && command.probe?.type === "env") {
      refuse("authority", "A model's probe stays inside the project's folder, so it cannot read the environment.");
    }
    checkOverwrite(context, command, seen);
  });
  return { commands: seen === undefined ? commands.map((command) => pinned(context, command)) : commands, seen };
}

/** Approval would lend the person's authority to a claim, or their reach to a probe. Neither is put to them. */
function canBeProposed(command: Checked): boolean {
  return !outranks(command.authority ?? "agent", "agent") && !("probe" in command && command.probe);
}

/** Applies a model's commands. What is not its own to change becomes a proposal. */
async function write(inputs: unknown, given: unknown, context: McpCall): Promise<object> {
  const { ledger, cursor } = context;
  const { commands, seen } = checked(inputs, given, context);
  try {
    const repair = await cursor.write(() => ledger.apply(commands, { seen }));
    return bounded({ ...repair, next: afterRepair(repair) });
  } catch (error) {
    if (!hasCode(error, "authority") || !commands.every(canBeProposed)) throw error;
    return askApproval(context, commands, seen);
  }
}

const rewinding = z.strictObject({ op: z.literal("rewind"), to: field.seq, reason: field.text.optional() });

/** A model's rewind. It cannot become a proposal, so one that takes more authority is refused. */
async function rewindAlone(commands: unknown[], { dryRun, seen }: { dryRun?: boolean; seen?: number }, call: McpCall) {
  const { ledger, cursor } = call;
  if (commands.length > 1) refuse("invalid", "A rewind must be the only command.");
  const { to, reason } = parse(rewinding, commands[0], "rewind");
  const previewed = await ledger.rewind(to, { reason, ifSeq: seen, dryRun: true });
  const unread = new Set(seen === undefined && !dryRun ? cursor.corrections : []);
  const { id } = previewed.changed.find(({ id }) => unread.has(id)) ?? {};
  if (id) refuse("conflict", `Someone has changed ${quote(id)} since you read it, and a rewind would undo that.`);
  const repair = dryRun ? previewed : await cursor.write(() => ledger.rewind(to, { reason, ifSeq: seen }));
  const next = ["No file, and nothing in `outside`, goes back with the ledger.", afterRepair(repair)].join(" ").trim();
  return bounded({ ...repair, seq: ledger.seq, outside: leftOutside(ledger, to, repair), dryRun, next });
}

/** The fence of each attempt that this server began. Its actor's name will not tell, since a host's worker may share that. */
const begunHere = new WeakMap<Ledger, Map<string, number>>();

const asCommand =
  (op: string) =>
  ({ seen, ...fields }: Record<string, unknown>, context: McpCall) =>
    write([{ ...fields, op }], seen, context);

export const WRITING: McpAnswers = {
  record: asCommand("record"),
  revise: asCommand("revise"),
  reaffirm: asCommand("reaffirm"),

  apply({ commands: inputs, dryRun, seen: given }, context) {
    if (inputs.length === 0) refuse("invalid", "apply needs at least one command.");
    if (inputs.some(({ op }) => op === "rewind")) return rewindAlone(inputs, { dryRun, seen: given }, context);
    if (!dryRun) return write(inputs, given, context);
    const { commands, seen } = checked(inputs, given, context);
    return bounded({ ...context.ledger.whatIf(commands, { seen }), seq: context.ledger.seq, dryRun });
  },

  async intend({ seen: given, ...fields }, context) {
    const { ledger, cursor } = context;
    const { commands, seen } = checked([{ ...fields, op: "intend" }], given, context);
    const { op: _, ...intent } = commands[0] as Checked<"intend">;
    try {
      const begun = await cursor.write(() => ledger.intend({ ...intent, seen }));
      begunHere.set(ledger, (begunHere.get(ledger) ?? new Map()).set(intent.id, begun.fence));
      const input = ledger.get(intent.id)?.input;
      const how = input === undefined ? "" : " with `input`,";
      const next = `Act now,${how} giving \`key\` as the idempotency key if one is taken. Then call settle.`;
      return bounded({ ...begun, proceed: true, input, next });
    } catch (error) {
      const { phase, result } = ledger.get(intent.id) ?? {};
      if (!hasCode(error, "exists") || phase !== "done") throw error;
      return bounded({ seq: ledger.seq, proceed: false, phase, result, next: "This is done. Do not do it again." });
    }
  },

  settle(args, context) {
    const { ledger } = context;
    const { id, lease, fence } = ledger.get(String(args.id)) ?? {};
    const isOthers = id !== undefined && begunHere.get(ledger)?.get(id) !== fence;
    if (isOthers && lease?.live && args.phase !== "done") {
      refuse("lease", `Another worker is running ${quote(id)}, with a lease until ${lease.expiresAt}.`, "Wait for it.");
    }
    // A fence would make the model's word that of the attempt, and the worker's own report would no longer count.
    const isBorrowed = isOthers && args.phase === "done" && args.fence === fence;
    return asCommand("settle")(isBorrowed ? { ...args, fence: undefined } : args, context);
  },
};
