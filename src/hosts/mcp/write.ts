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
import { afterRepair } from "./advice.js";
import { bounded } from "./bounded.js";
import { checkOverwrite, pinned } from "./pinning.js";
import type { McpCall } from "./tool.js";

/** A relative probe starts from the main checkout. A model in a linked worktree means its own files. */
function inWorktree(command: Checked, { root, worktree }: Folder): Checked {
  const probe = "probe" in command ? command.probe : undefined;
  if (worktree === undefined || !(probe?.type === "file" || probe?.type === "tree" || probe?.type === "git"))
    return command;
  return { ...command, probe: { ...probe, path: resolve(root, probe.path ?? ".") } } as Checked;
}

/** A model's commands, checked, and pinned to what it has read: up to `seen` if it says, else as the server noted. */
export function prepare(inputs: unknown, given: unknown, context: McpCall): { commands: Checked[]; seen?: number } {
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
export async function write(inputs: unknown, given: unknown, context: McpCall): Promise<object> {
  const { ledger, cursor, approvals } = context;
  const { commands, seen } = prepare(inputs, given, context);
  try {
    const repair = await cursor.write(() => ledger.apply(commands, { seen }));
    return bounded({ ...repair, next: afterRepair(repair) });
  } catch (error) {
    if (!hasCode(error, "authority") || !commands.every(canBeProposed)) throw error;
    return approvals.propose(commands, seen);
  }
}

const rewinding = z.strictObject({ op: z.literal("rewind"), to: field.seq, reason: field.text.optional() });

/** A model's rewind. It cannot become a proposal, so one that takes more authority is refused. */
export async function rewind(
  commands: unknown[],
  { dryRun, seen }: { dryRun?: boolean; seen?: number },
  call: McpCall,
) {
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
