// Closing the entries that a change has left, when someone has looked at the files.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { versionAt } from "../../agent/cursor.js";
import { isSeen } from "../../agent/names.js";
import { repin } from "../../agent/repin.js";
import { outranks } from "../../core/model/authority.js";
import { refuse } from "../../core/model/errors.js";
import type { Pin } from "../../core/model/item.js";
import { quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger, Repair } from "../../index.js";
import { type Folder, scopeOf } from "../folder.js";
import { fileSeen } from "./seen.js";
import { isCorrectedWords, isWritten } from "./written.js";

type WriteOptions = NonNullable<Parameters<Ledger["reviewed"]>[1]>;

/** A model is shown only its own worktree's files, so its word cannot cover the others. A person's review covers them all. */
function isOutOfSight({ actor }: Ledger, folder: Folder, { id, scope }: Item): boolean {
  const [[own], [its] = []] = [scopeOf(folder).worktree, scope.worktree];
  if (outranks(actor.authority, "agent") || !isWritten(id) || its === undefined) return false;
  return its !== own && !isAbsolute(own);
}

/** `reviewed` closes a rule's entries everywhere, so the files out of sight are then tied to its old wording. */
function ofRule(ledger: Ledger, folder: Folder, id: string): Command[] {
  const itemsOf = (ids: readonly string[]): Item[] =>
    ids.map((each) => ledger.get(each) as Item).filter((item) => isOutOfSight(ledger, folder, item));
  const reopened = itemsOf(ledger.get(id) ? ledger.dependents(id) : []).filter(({ status }) => status === "reopened");
  const listed = itemsOf(
    ledger.status({ underRules: true }).review.flatMap((entry) => (entry.rules.includes(id) ? entry.id : [])),
  );
  const inferred = { rule: "constraint", evidence: "it was written under it, and reviewed only in another worktree" };
  return [
    { op: "reviewed", id },
    ...reopened.map((file) => repin(file, (set) => [...set])),
    ...listed.map((file): Command => {
      const version = versionAt(ledger, id, file.underRules as number) ?? 1;
      return { op: "infer", id: file.id, add: [{ id, version, inferred }] };
    }),
  ];
}

/** Only the pins to these words move, since nobody has said anything of the work's other grounds. */
function ofWords(ledger: Ledger, folder: Folder, id: string, seen: number): Command[] {
  const version = versionAt(ledger, id, seen) ?? 1;
  const isBehind = (pin: Pin): boolean => pin.id === id && pin.version < version;
  return ledger
    .dependents(id)
    .map((each) => ledger.get(each) as Item)
    .filter((item) => item.supports.flat().some(isBehind) && !isOutOfSight(ledger, folder, item))
    .filter(({ authority }) => !outranks(authority, ledger.actor.authority))
    .map((item) => repin(item, (set) => set.map((pin) => (isBehind(pin) ? { ...pin, version } : pin))));
}

/** A changed file goes by its path, and all that one session has read by the start of their ids. */
export function changesNamed(ledger: Ledger, folder: Folder, name: string): string[] {
  if (ledger.get(name)) return [name];
  const isMeant = (item: Item): boolean => fileSeen(item) === name || item.id.startsWith(`${name}:`);
  const seen = ledger.items({ prefix: "seen:", scope: scopeOf(folder) });
  return seen.flatMap((item) => (item.version > 1 && isMeant(item) ? item.id : []));
}

/** Says that the work left by a changed rule or file, or by words that the user corrected, is right as it is. */
export async function reviewIn(
  ledger: Ledger,
  folder: Folder,
  id: string,
  options: WriteOptions = {},
): Promise<Repair> {
  const commands = changesNamed(ledger, folder, id).flatMap((each) => [
    ...(isCorrectedWords(each) || isSeen(each) ? ofWords(ledger, folder, each, options.seen ?? ledger.seq) : []),
    ...ofRule(ledger, folder, each),
  ]);
  if (commands.length === 0 && existsSync(join(folder.root, id))) {
    refuse(
      "unknown-item",
      `No work is listed under a change to ${quote(id)}. Name the rule or the file that changed, and not the work.`,
    );
  }
  return commands.length > 0 ? ledger.apply(commands, options) : ledger.reviewed(id, options);
}
