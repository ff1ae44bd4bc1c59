// A correction replaces a heard rule with the user's later sentence, which often lifts only a part of what it forbade.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Item, Ledger } from "../../index.js";
import type { Folder } from "../folder.js";
import { type ForbiddenCommand, type Prohibitions, prohibitionsIn } from "./prohibitions.js";

/** One wording of a rule, and what of it is still forbidden. */
export interface Forbidding extends Prohibitions {
  readonly text: string;
}

const SECOND_CLAUSE = /;|, (?:and|but|nor)\b|(?:,| and) (?:never|do not|don['’]t|keep|always|use|leave)\b/i;
const PERMITTING = /\b(?:you (?:can|may)|go ahead|feel free|(?:is|are|['’]s) (?:fine|ok(?:ay)?|allowed))\b/i;
const QUALIFYING = /\b(?:not|never|no|but|and|instead|only|must|should|if|unless)\b|n['’]t\b/i;

export function prohibitionsOf(text: string, { root }: Folder): Prohibitions {
  return prohibitionsIn(text, (path) => existsSync(join(root, path)));
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** People call a path by its last part, and a command by its last word. */
function keyOf(thing: string | ForbiddenCommand): string[] {
  if (typeof thing === "string") return wordsOf(basename(thing));
  return wordsOf(thing.entry.replace(/ -f$/, " force")).slice(-1);
}

function isNamedIn(text: string, key: readonly string[]): boolean {
  const words = wordsOf(text);
  return key.every((part) => words.some((word) => word === part || word === `${part.replace(/e$/, "")}ing`));
}

/** A rule that said one thing is replaced whole. Of one that said several, what the later words do not name stays. */
function leftBy(later: string, earlier: Forbidding): Forbidding {
  const things = new Set([...earlier.paths, ...earlier.commands].map((thing) => keyOf(thing).join()));
  const isCompound = things.size > 1 || SECOND_CLAUSE.test(earlier.text);
  const stays = (thing: string | ForbiddenCommand): boolean => isCompound && !isNamedIn(later, keyOf(thing));
  const commands = earlier.commands.flatMap((command) => {
    const branches = command.branches?.filter((branch) => !isNamedIn(later, wordsOf(branch))) ?? [];
    if (branches.length > 0 && branches.length !== command.branches?.length) return { ...command, branches };
    return stays(command) ? command : [];
  });
  return { ...earlier, paths: earlier.paths.filter(stays), commands };
}

/** What a rule forbids now, by the wording that forbids it. The present one comes last. */
export function forbiddenBy(ledger: Ledger, rule: Item, folder: Folder): Forbidding[] {
  const texts = rule.heard && rule.version > 1 ? ledger.versions(rule.id).map(({ text }) => text) : [rule.text];
  let wordings: Forbidding[] = [];
  for (const text of texts) {
    wordings = [...wordings.map((earlier) => leftBy(text, earlier)), { text, ...prohibitionsOf(text, folder) }];
  }
  return wordings;
}

/** Whether a heard rule's one change is a plain leave to do what it forbade, as in "OK, you can push now". */
function isLifted(ledger: Ledger, { id, heard, version, text }: Item, folder: Folder): boolean {
  if (!heard || version !== 2 || !PERMITTING.test(text) || QUALIFYING.test(text)) return false;
  const { paths, commands } = prohibitionsOf(ledger.versions(id)[0].text, folder);
  return [...paths, ...commands].some((thing) => isNamedIn(text, keyOf(thing)));
}

/** Work that kept to a prohibition is not made wrong by a leave, so it needs no look. */
export async function passOverLifted(ledger: Ledger, folder: Folder): Promise<void> {
  const lifted = ledger.items({ kind: "instruction" }).filter((rule) => isLifted(ledger, rule, folder));
  if (lifted.length > 0) await ledger.apply(lifted.map(({ id }) => ({ op: "reviewed", id })));
}
