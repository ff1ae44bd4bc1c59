import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { once, type Suggestion, suggestion } from "../../agent/inference/infer.js";
import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { isValue, shortDigest } from "../../agent/names.js";
import { isWithdrawn, levelOf } from "../../core/model/item.js";
import { sameJson } from "../../core/model/json.js";
import { meets } from "../../core/model/scope.js";
import type { Command, Item, Ledger, Member, Overview } from "../../index.js";
import { type Folder, scopeOf, sharedName } from "../folder.js";
import { isHosted } from "../names.js";

/** What a changed rule leaves to be looked at. */
export interface Waiting {
  /** Or words of the user's that were no rule, and that they have corrected. */
  readonly rule: Item;
  /** Files with evidence of relying on it. */
  readonly reopened: string[];
  /** The other files that were written under it. */
  readonly review: string[];
  /** The titles of the irreversible calls that were made under it. */
  readonly effects: string[];
}

const WRITTEN = "written:";
const LATEST_KEPT = 8;

export const isWritten = (id: string): boolean => id.startsWith(WRITTEN);

/** Whether an item stands for words in a prompt that were no rule, and that the user has taken back. */
export const isCorrectedWords = (id: string): boolean => isHosted(id) && isValue(id);

/** The file that a written item stands for, from the top of its own worktree. */
export const fileWritten = ({ id, scope }: Item): string => {
  const name = id.slice(WRITTEN.length);
  const prefix = `@${scope.worktree?.[0]}/`;
  return name.startsWith(prefix) ? name.slice(prefix.length) : name;
};

/** The files of an edit that the hooks recorded. Any other item has none. */
export function pathsEdited({ id, data }: Item): string[] {
  return id.startsWith("edit:") ? listOf(fieldsOf(fieldsOf(data).input).paths).map(stringOf) : [];
}

/** What to call work in a message: an edit by its files, a call by its words, and anything else by its id. */
export function workNamed(ledger: Ledger, ids: readonly string[]): string[] {
  const names = ids.flatMap((id) => {
    const item = ledger.get(id) as Item;
    if (isWritten(id)) return fileWritten(item);
    return id.startsWith("edit:") ? pathsEdited(item) : isHosted(id) ? item.title : id;
  });
  return [...new Set(names)];
}

/** One item for each file that the agent has written, which is under the rules and relies on those with evidence. */
export class WrittenFiles {
  readonly #ledger: Ledger;
  readonly #folder: Folder;
  readonly #session?: string;

  /** `session` is the one that is writing. */
  constructor(ledger: Ledger, folder: Folder, session?: string) {
    this.#session = session;
    this.#ledger = ledger;
    this.#folder = folder;
  }

  /** The commands that note a new writing of these files. Each keeps the rules that it relied on before. */
  again(
    names: readonly string[],
    rules: readonly Suggestion[] = [],
    pin = (rule: Suggestion): Member => rule,
  ): Command[] {
    const files = names.flatMap((name): Command[] => {
      const [id, path] = [this.#idOf(name), join(this.#folder.root, name)];
      const known = this.#ledger.get(id);
      if (!existsSync(path)) return known && !isWithdrawn(known.status) ? [{ op: "retract", id }] : [];
      if (!statSync(path).isFile()) return [];
      const marks = {
        id,
        reliesOn: once([...rules, ...this.rulesBehind([name])]).map(pin),
        underRules: true,
        session: this.#session,
      };
      if (!known || known.rewound) {
        return [{ op: "record", kind: "artifact", text: `Wrote ${name}`, scope: scopeOf(this.#folder), ...marks }];
      }
      // A person may have taken it over.
      if (known.authority !== "agent") return [];
      return [...(isWithdrawn(known.status) ? [{ op: "confirm" as const, id }] : []), { op: "revise", ...marks }];
    });
    return [...files, ...this.#earlierEdits(names)];
  }

  /** The rules in force that these files rely on. */
  rulesBehind(names: readonly string[]): Suggestion[] {
    return names.flatMap((name) =>
      (this.#ledger.get(this.#idOf(name))?.supports[0] ?? []).flatMap(({ id, inferred }) => {
        const holds = levelOf((this.#ledger.get(id) as Item).status) > 0;
        return holds
          ? suggestion(id, inferred?.rule ?? "constraint", inferred?.evidence ?? `${name} relies on it`)
          : [];
      }),
    );
  }

  /** The items of the files that have been written since a prompt. */
  since({ provenance: { seq, time } }: Item): Item[] {
    // Writing a file again may leave its item as it is, so the file's own time counts too.
    const isLater = (file: Item, name: string): boolean =>
      file.provenance.seq > seq || statSync(join(this.#folder.root, name)).mtimeMs >= Date.parse(time);
    return this.#ledger
      .items({ kind: "artifact", prefix: WRITTEN })
      .filter((file) => !isWithdrawn(file.status) && this.#namesOf(file).some((name) => isLater(file, name)));
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  get(name: string): Item | undefined {
    return this.#ledger.get(this.#idOf(name));
  }

  /** The names on record that begin so, whether or not their files are still there. */
  beginning(prefix: string): string[] {
    return this.#ledger
      .items({ kind: "artifact", prefix: this.#idOf(prefix) })
      .filter(({ status, scope }) => !isWithdrawn(status) && meets(scope, scopeOf(this.#folder)))
      .map(fileWritten);
  }

  /** The names of the files that were written last, latest first. */
  latest(): string[] {
    const names = listOf(this.#ledger.bookmark(this.#latestName)).map(stringOf);
    return names.filter((name) => existsSync(join(this.#folder.root, name)) && this.has(name));
  }

  /** Writing a file again may leave its item as it is, so the order is kept apart. */
  notingLatest(names: readonly string[]): Command[] {
    const before = this.latest();
    const value = [...new Set([...names, ...before])].slice(0, LATEST_KEPT);
    return sameJson(value, before) ? [] : [{ op: "bookmark", name: this.#latestName, value }];
  }

  /** By rule, what is still to be looked at in this folder. A file that is gone needs no look. */
  waiting({ agenda, stale, review }: Overview = this.#ledger.status()): Waiting[] {
    const ledger = this.#ledger;
    const byRule = new Map<string, Waiting>();
    const note = (id: string, list: "reopened" | "review", rules: (item: Item) => readonly string[]): void => {
      const item = ledger.get(id) as Item;
      const names = this.#namesOf(item);
      const isCall = id.startsWith("call:") && meets(item.scope, scopeOf(this.#folder));
      for (const rule of isCall || names.length > 0 ? rules(item) : []) {
        const entry = byRule.get(rule) ?? { rule: ledger.get(rule) as Item, reopened: [], review: [], effects: [] };
        byRule.set(rule, entry);
        if (isCall) entry.effects.push(item.title);
        entry[list].push(...names);
      }
    };
    for (const id of [...agenda.map(({ id }) => id), ...stale]) note(id, "reopened", (item) => this.#outdated(item));
    // A new rule may list thousands of decisions, which are none of these.
    for (const { id, rules } of review) if (isWritten(id) || isHosted(id)) note(id, "review", () => rules);
    return Array.from(byRule.values(), (entry) => {
      const reopened = new Set(entry.reopened);
      return { ...entry, reopened: [...reopened], review: entry.review.filter((name) => !reopened.has(name)) };
    });
  }

  get #latestName(): string {
    return `latest-files:${shortDigest(scopeOf(this.#folder))}`;
  }

  #idOf(name: string): string {
    return WRITTEN + sharedName(this.#folder, name);
  }

  #namesOf(item: Item): string[] {
    const isHere = item.scope.worktree ? meets(item.scope, scopeOf(this.#folder)) : !this.#folder.worktree;
    const names = isWritten(item.id) ? [fileWritten(item)] : pathsEdited(item);
    return isHere ? names.filter((name) => existsSync(join(this.#folder.root, name))) : [];
  }

  /** The rules, and the words of the user's, that are no longer as the item had them. */
  #outdated({ supports }: Item): string[] {
    return supports.flat().flatMap(({ id, version }) => {
      const now = this.#ledger.get(id) as Item;
      const isSaid = now.kind === "instruction" || isCorrectedWords(id);
      return isSaid && (now.version !== version || isWithdrawn(now.status)) ? id : [];
    });
  }

  /** An edit can be reopened itself, as those that version 0.1 recorded are. Once its files are written again, it is history. */
  #earlierEdits(names: readonly string[]): Command[] {
    return this.#ledger
      .items({ status: "reopened", prefix: "edit:" })
      .filter((edit) => edit.authority === "agent" && this.#namesOf(edit).every((name) => names.includes(name)))
      .filter((edit) => this.#namesOf(edit).some((name) => names.includes(name)))
      .map(({ id }) => ({ op: "reaffirm", id, reliesOn: [], reason: "The file was written again." }));
  }
}
