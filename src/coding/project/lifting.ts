// A correction replaces a heard rule with the user's later sentence, which often lifts only a part of what it forbade.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { termsOf } from "../../agent/findings/rules.js";
import type { Item, Ledger } from "../../index.js";
import type { Folder } from "../folder.js";
import { type ForbiddenCommand, isBan, type Prohibitions, prohibitionsIn } from "./prohibitions.js";

/** One wording of a rule, and what of it is still forbidden. */
export interface Forbidding extends Prohibitions {
  readonly text: string;
}

const SECOND_CLAUSE = /;|, (?:and|but|nor)\b|(?:,| and) (?:never|do not|don['’]t|keep|always|use|leave)\b/i;

export function prohibitionsOf(text: string, { root }: Folder): Prohibitions {
  return prohibitionsIn(text, (path) => existsSync(join(root, path)));
}

export const isBanIn = (text: string, { root }: Folder): boolean => isBan(text, (path) => existsSync(join(root, path)));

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
  const versions = rule.heard && rule.version > 1 ? ledger.versions(rule.id) : [rule];
  const { forbids: { paths = [], commands = [] } = {}, version: given = 1 } = termsOf(ledger, rule.id);
  const termsAt = versions.findLast(({ version }) => version <= given) ?? versions[0];
  let wordings: Forbidding[] = [];
  for (const each of versions) {
    const { text } = each;
    if (text !== wordings.at(-1)?.text) {
      wordings = [...wordings.map((earlier) => leftBy(text, earlier)), { text, ...prohibitionsOf(text, folder) }];
    }
    if (each !== termsAt) continue;
    const last = wordings[wordings.length - 1];
    last.paths.push(...paths.filter((path) => !last.paths.includes(path)));
    last.commands.push(
      ...commands.filter((entry) => !last.commands.some((known) => known.entry === entry)).map((entry) => ({ entry })),
    );
  }
  return wordings;
}

/**
 * Dropping a rule that was only heard says that it never was one, so the files that seemed to rely on it need no look.
 * Nor is work that kept to a ban made wrong by a leave. And a rule that has come to last is freed of its session.
 */
export async function tidyHeardRules({ user, agent }: { user: Ledger; agent: Ledger }, folder: Folder): Promise<void> {
  const rules = user.items({ kind: "instruction" });
  const isBroken = (id: string): boolean => user.get(id)?.status === "reopened" || user.get(id)?.stale === true;
  const isHarmless = (rule: Item): boolean =>
    rule.retraction?.source === undefined
      ? user.dependents(rule.id).some(isBroken)
      : forbiddenBy(user, rule, folder).some(({ paths, commands }) => paths.length + commands.length > 0);
  const harmless = rules.filter((rule) => rule.heard && rule.status === "retracted" && isHarmless(rule));
  if (harmless.length > 0) await agent.apply(harmless.map(({ id }) => ({ op: "reviewed", id })));
  const lasting = rules.filter(
    ({ id, scope, session, heard, status }) =>
      session && scope.session?.[0] === session && status === "valid" && (!heard || termsOf(user, id).lasts),
  );
  for (const { id, heard } of lasting) {
    // Its wider scope is no news to the work so far. But what an earlier change has left to look at must stay.
    const isSettled =
      !user.dependents(id).some(isBroken) && !user.status().review.some(({ rules }) => rules.includes(id));
    await user.revise(id, { scope: {}, heard, material: false });
    if (isSettled) await user.reviewed(id);
  }
}
