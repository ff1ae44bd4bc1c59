// What the hooks ask about for a rule: what its words forbid, and what the model has said that they do.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { termsOf } from "../../agent/findings/rules.js";
import { firstFew } from "../../core/model/wording.js";
import type { Item, Ledger } from "../../index.js";
import type { Folder } from "../folder.js";
import { withoutMarkup } from "./markup.js";
import { type ForbiddenCommand, isBan, isGuarding, type Prohibitions, prohibitionsIn } from "./prohibitions.js";

/** One wording of a rule, and what of it is still forbidden. */
export interface Guard extends Prohibitions {
  readonly text: string;
  /** The commands that it lets through all the same. */
  readonly allowed: readonly string[];
}

export const isBanIn = (text: string, root: string): boolean => isBan(text, (path) => existsSync(join(root, path)));

const lowerCaseWords = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** People call a path by its last part, and a command by its last word. */
function tellingPartOf(thing: string | ForbiddenCommand): string[] {
  if (typeof thing === "string") return lowerCaseWords(basename(thing));
  return lowerCaseWords(thing.entry.replace(/ -f$/, " force")).slice(-1);
}

/** A correction lifts only the paths, commands and branches that it names. To lift more takes `withdraws`. */
function leftBy(later: string, earlier: Guard): Guard {
  const words = lowerCaseWords(later);
  const stays = (thing: string | ForbiddenCommand): boolean =>
    !tellingPartOf(thing).every((part) => words.includes(part));
  const commands = earlier.commands.flatMap((command) => {
    const branches = command.branches?.filter(stays) ?? [];
    if (branches.length > 0 && branches.length !== command.branches?.length) return { ...command, branches };
    return stays(command) ? command : [];
  });
  return { ...earlier, paths: earlier.paths.filter(stays), commands };
}

/** Parts the entries that begin with `!` from the others. */
const parted = (entries: readonly string[] = []): [string[], string[]] => [
  entries.filter((entry) => entry[0] !== "!"),
  entries.flatMap((entry) => (entry[0] === "!" ? entry.slice(1) : [])),
];

/** What a rule forbids now, by the wording that forbids it. The present one comes last. */
export const guardsOf = (ledger: Ledger, rule: Item, { root }: Folder): Guard[] =>
  guardsBy(ledger, rule, (name) => existsSync(join(root, name)));

/** The same, where `isInProject` says whether a plain word, as in "Never touch vendor", names a file or a folder. */
export function guardsBy(ledger: Ledger, rule: Item, isInProject: (name: string) => boolean): Guard[] {
  const versions = rule.version > 1 ? ledger.versions(rule.id) : [rule];
  const { forbids, version = 1 } = termsOf(ledger, rule.id);
  const pointedAt = (versions.findLast((each) => each.version <= version) ?? versions[0]).text;
  const exists = (path: string): boolean => isInProject(join(rule.scope.folder?.[0] ?? "", path));
  let guards: Guard[] = [];
  // A formal rule's new wording replaces the old whole.
  for (const { text } of rule.heard ? versions : [rule]) {
    if (text === guards.at(-1)?.text) continue;
    const read = prohibitionsIn(text, exists);
    const given = forbids && withoutMarkup(text) === withoutMarkup(pointedAt) ? forbids : {};
    const [[paths, exceptions], [entries, allowed]] = [parted(given.paths), parted(given.commands)];
    const added = entries.filter((entry) => !read.commands.some((known) => known.entry === entry));
    guards = [...guards.map((earlier) => leftBy(text, earlier)), { ...read, text, allowed: [] }];
    // What the model has added is a guard of its own, so that the model's exceptions cannot narrow what the words forbid.
    if (paths.length + added.length === 0) continue;
    const commands = added.map((entry) => ({ entry }));
    guards.push({ ...read, text, paths, exceptions: [...read.exceptions, ...exceptions], commands, allowed });
  }
  return guards;
}

export function commandInWords({ entry, branches }: ForbiddenCommand): string {
  return entry.replace(/^\* |\*$/g, "") + (branches ? ` on ${branches.join(" or ")}` : "");
}

/** What these guards ask about, as in `changes "db/" or runs "git push"`, or nothing. */
export function guardsInWords(guards: readonly Prohibitions[], most = 20): string {
  const few = (names: readonly string[]): string => firstFew([...new Set(names)], most);
  const [paths, exceptions] = [guards.flatMap(({ paths }) => paths), guards.flatMap(({ exceptions }) => exceptions)];
  const commands = guards.flatMap(({ commands }) => commands.map(commandInWords));
  const parts = [
    paths.length > 0 && `changes ${few(paths)}${exceptions.length > 0 ? ` (but for ${few(exceptions)})` : ""}`,
    commands.length > 0 && `runs ${few(commands)}`,
  ];
  return parts.filter(Boolean).join(" or ");
}

/** The same for these rules, as a sentence to add to a line for the person. */
export function guardNote(ledger: Ledger, rules: readonly Item[], folder: Folder): string {
  const guards = rules.flatMap((rule) => guardsOf(ledger, rule, folder));
  if (guards.some(isGuarding)) return ` You will be asked before the agent ${guardsInWords(guards)}.`;
  const isUnread = guards.length === 1 && guards[0].isUnread;
  return isUnread ? " No hook checks it. For that, write: Never change `PATH`, or: Never run `COMMAND`." : "";
}
