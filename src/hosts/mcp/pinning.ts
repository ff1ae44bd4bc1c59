import { isSelectedBy } from "../../agent/cursor.js";
import type { Checked, Support } from "../../core/model/commands.js";
import { refuse } from "../../core/model/errors.js";
import { idOf } from "../../core/model/item.js";
import { isSelection } from "../../core/model/selection.js";
import { quote } from "../../core/model/wording.js";
import type { Item, Ledger } from "../../index.js";
import type { McpCall } from "./tools.js";

const idsIn = (set: readonly Support[]): string[] => set.flatMap((member) => (isSelection(member) ? [] : idOf(member)));

/** Refuses to write over or vouch for a change that the model has not read. What it may only propose, a person reads. */
export function checkOverwrite({ ledger, cursor }: McpCall, command: Checked, seen = 0): void {
  if (command.op !== "revise" && command.op !== "put" && command.op !== "confirm") return;
  const { id } = command;
  const { seq = 0 } = cursor.unread.get(id) ?? {};
  const { authority } = ledger.get(id) ?? {};
  if (!cursor.isCorrected(id) || seq <= seen || authority === "user" || authority === "system") return;
  refuse("conflict", `Someone else changed ${quote(id)} at seq ${seq}, and you have not read that.`);
}

/** The item whose supports the command may replace or add to. */
function rewrittenBy(ledger: Ledger, command: Checked): Item | undefined {
  const rewrites = ["revise", "put", "reaffirm", "justify", "intend"].includes(command.op);
  return rewrites ? ledger.get((command as Checked<"revise">).id) : undefined;
}

/** The sole set that the ledger pins afresh for a command that names none. */
function pinnedAfresh(command: Checked, rewritten: Item | undefined): Support[][] {
  const sets = rewritten?.supports;
  const { text, data, force, scope, material } = command as Checked<"revise">;
  const onlyMarks = command.op === "revise" && [text, data, force, scope].every((field) => field === undefined);
  if (sets?.length !== 1 || command.op === "justify" || material === false || onlyMarks) return [];
  return [[...sets[0].map(({ id, inferred }) => ({ id, inferred })), ...(rewritten?.selections ?? [])]];
}

/** A selection takes its matches as they are now, and cannot be pinned to what was read. */
function checkSelections({ ledger, cursor }: McpCall, sets: readonly (readonly Support[])[]): void {
  const selections = sets.flat().filter(isSelection);
  if (selections.length === 0) return;
  const id = cursor.corrections.find((id) => isSelectedBy(selections, ledger.get(id) as Item));
  if (id !== undefined) refuse("conflict", `This relies on ${quote(id)}, and you have not read that as it is now.`);
}

/** A server that has restarted cannot tell which wording its model read, so it says the present one, once. */
function checkWordings({ ledger, cursor }: McpCall, sets: readonly (readonly Support[])[]): void {
  const bare = sets.flat().filter((member) => typeof member === "string" || !("version" in member));
  const items = [...new Set(idsIn(bare))]
    .flatMap((id) => ledger.get(id) ?? [])
    .filter((item) => cursor.mayPredate(item));
  if (items.length === 0) return;
  cursor.showVersions(items.slice(0, 5));
  const wordings = items.slice(0, 5).map(({ id, text }) => `${quote(id)} now says ${quote(text)}.`);
  refuse(
    "conflict",
    `This relies on what has been corrected. ${wordings.join(" ")} If the work fits that, send it again.`,
  );
}

/** The command with each member that has unread changes pinned to the version that was read. */
export function pinned(context: McpCall, command: Checked): Checked {
  const { ledger, cursor } = context;
  const { reliesOn, supports, answers } = command as Partial<Checked<"put">>;
  if (reliesOn && supports) return command;
  const rewritten = rewrittenBy(ledger, command);
  const declared = reliesOn ? [reliesOn].filter((set) => set.length > 0) : supports;
  const answered = answers ?? rewritten?.answers;
  let sets: readonly (readonly Support[])[] = declared ?? pinnedAfresh(command, rewritten);
  if (answered !== undefined && (declared || sets.length > 0 || !rewritten)) {
    sets = (sets.length > 0 ? sets : [[]]).map((set) => (idsIn(set).includes(answered) ? set : [...set, answered]));
  }
  checkSelections(context, sets);
  checkWordings(context, sets);
  if (!sets.some((set) => idsIn(set).some((id) => cursor.unread.has(id)))) return command;
  const pin = (member: Support): Support => {
    if (isSelection(member)) return member;
    const version = cursor.versionShown(idOf(member));
    return version === undefined ? member : { version, ...(typeof member === "string" ? { id: member } : member) };
  };
  return { ...command, reliesOn: undefined, supports: sets.map((set) => set.map(pin)) } as Checked;
}
