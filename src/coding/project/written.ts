import { existsSync } from "node:fs";
import { join } from "node:path";
import { once, type Suggestion, suggestion } from "../../agent/inference/infer.js";
import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { isSeen, isValue } from "../../agent/names.js";
import { appendTo } from "../../core/model/collections.js";
import { isWithdrawn, levelOf } from "../../core/model/item.js";
import { meets } from "../../core/model/scope.js";
import type { Command, Item, Ledger, Member, Overview } from "../../index.js";
import { type Folder, foldersAbove, scopeOf } from "../folder.js";
import { isHosted, WRITTEN } from "../names.js";
import { FileItems } from "./file-items.js";
import { byLikelihood } from "./likelihood.js";
import { withoutMarkup } from "./markup.js";
import { fileSeen, type SeenFiles } from "./seen.js";
import { digestOf, textOfFile } from "./tree.js";

/** What a changed rule leaves to be looked at. */
export interface Waiting {
  /** Or words of the user's that they have corrected, or a file that a session had read. */
  readonly rule: Item;
  /** Files that still hold the words which it has lost. */
  readonly reopened: string[];
  /** The other files that were written under it, likeliest first. */
  readonly review: string[];
}

export const isWritten = (id: string): boolean => id.startsWith(WRITTEN);

/** Whether an item stands for words in a prompt that were no rule, and that the user has taken back. */
export const isCorrectedWords = (id: string): boolean => isHosted(id) && isValue(id);

/** The file that a written item stands for, from the top of its own worktree. */
export const fileWritten = ({ id, scope }: Item): string => {
  const name = id.slice(WRITTEN.length);
  const prefix = `@${scope.worktree?.[0]}/`;
  return name.startsWith(prefix) ? name.slice(prefix.length) : name;
};

/** The digest of the content that a written item had, unless it was recorded without one. */
export const digestIn = ({ data }: { data?: unknown }): string | undefined =>
  fieldsOf(data).digest as string | undefined;

/** What is on record of a checkout's files: all that was written, and what one session read. */
export interface FileRecords {
  readonly ledger: Ledger;
  readonly folder: Folder;
  readonly written: WrittenFiles;
  readonly seen: SeenFiles;
}

/** The digest that a file had when it was last written or read up to a position, if it was, and later than `after`. */
export function digestOnRecord({ ledger, written, seen }: FileRecords, name: string, seq = ledger.seq, after = 0) {
  const [latest] = [written.get(name), seen.get(name)]
    .flatMap((item) => (item ? ledger.versions(item.id) : []))
    .filter(({ provenance }) => provenance.seq <= seq && provenance.seq > after)
    .sort((a, b) => b.provenance.seq - a.provenance.seq);
  return latest && digestIn(latest);
}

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
export class WrittenFiles extends FileItems {
  readonly #session?: string;

  /** `session` is the one that is writing. */
  constructor(ledger: Ledger, folder: Folder, session?: string) {
    super(ledger, folder, WRITTEN);
    this.#session = session;
  }

  /** The commands that note a new writing of these files. Each keeps the rules that it relied on before. */
  again(
    names: readonly string[],
    rules: readonly Suggestion[] = [],
    pin = (rule: Suggestion): Member => rule,
  ): Command[] {
    const files = names.flatMap((name): Command[] => {
      const [id, digest] = [this.idOf(name), digestOf(this.folder, name)];
      const known = this.get(name);
      // A file is under the rules of each folder that it is in.
      const scope = { ...scopeOf(this.folder), folder: [".", ...foldersAbove(name).reverse()] };
      const applying = rules.filter((rule) => meets(this.ledger.get(rule.id)?.scope, scope));
      const reliesOn = digest ? once([...applying, ...this.rulesBehind([name])]).map(pin) : [];
      const marks = { id, data: { digest }, reliesOn, underRules: true, session: this.#session };
      const removal = digest ? [] : [{ op: "retract", id } as const];
      if (!known) return [{ op: "record", kind: "artifact", text: `Wrote ${name}`, scope, ...marks }, ...removal];
      // A person may have taken the item over, by revising it.
      if (known.authority !== "agent" || (!digest && isWithdrawn(known.status))) return [];
      const back = isWithdrawn(known.status) ? [{ op: "confirm", id } as const] : [];
      return [...back, { op: "revise", ...marks }, ...removal];
    });
    return [...files, ...this.#earlierEdits(names)];
  }

  /** The rules in force that these files rely on. */
  rulesBehind(names: readonly string[]): Suggestion[] {
    return names.flatMap((name) =>
      (this.get(name)?.supports[0] ?? []).flatMap(({ id, inferred }) => {
        const holds = levelOf((this.ledger.get(id) as Item).status) > 0;
        return holds
          ? suggestion(id, inferred?.rule ?? "constraint", inferred?.evidence ?? `${name} relies on it`)
          : [];
      }),
    );
  }

  /** The items of the files that have been written since a position. */
  since(seq: number): Item[] {
    return this.ledger
      .items({ kind: "artifact", prefix: WRITTEN })
      .filter((file) => !isWithdrawn(file.status) && file.provenance.seq > seq && this.#namesOf(file).length > 0);
  }

  /** The items whose names begin so, whether or not their files are still there. */
  beginning(prefix: string): Item[] {
    return this.ledger
      .items({ kind: "artifact", prefix: this.idOf(prefix) })
      .filter(({ status, scope }) => !isWithdrawn(status) && meets(scope, scopeOf(this.folder)));
  }

  /** By change, the files in this folder that are still to be looked at. A file that is gone needs no look. */
  waiting({ agenda, review }: Overview = this.ledger.status({ underRules: true })): Waiting[] {
    const ledger = this.ledger;
    const byChange = new Map<string, string[]>();
    const note = (id: string, changes: (item: Item) => readonly string[]): void => {
      const item = isWritten(id) || isHosted(id) ? (ledger.get(id) as Item) : undefined;
      for (const name of item ? this.#namesOf(item) : []) {
        for (const change of changes(item as Item)) appendTo(byChange, change, name);
      }
    };
    for (const { id } of agenda) note(id, (item) => this.#outdated(item));
    for (const { id, rules } of review) note(id, () => rules);
    return Array.from(byChange, ([id, names]) => {
      const rule = ledger.get(id) as Item;
      return { rule, ...byLikelihood(this.folder, [...new Set(names)], ...this.#wordingsOf(rule)) };
    });
  }

  /** What an item said before its change, and what it says now. Of a file, only the present content is known. */
  #wordingsOf(item: Item): [was: string, now: string] {
    if (isSeen(item.id)) {
      const text = `${fileSeen(item)} ${textOfFile(join(this.folder.root, fileSeen(item)), 2 ** 17) ?? ""}`;
      return [text, text];
    }
    // Nothing tells which words of a dropped rule mattered.
    if (isWithdrawn(item.status)) return [item.text, item.text];
    const was = this.ledger.versions(item.id).findLast(({ text }) => withoutMarkup(text) !== withoutMarkup(item.text));
    return [was?.text ?? item.text, item.text];
  }

  #namesOf(item: Item): string[] {
    const isHere = item.scope.worktree ? meets(item.scope, scopeOf(this.folder)) : !this.folder.worktree;
    const names = isWritten(item.id) ? [fileWritten(item)] : pathsEdited(item);
    return isHere ? names.filter((name) => existsSync(join(this.folder.root, name))) : [];
  }

  /** The rules, and the words of the user's, that are no longer as the item had them. */
  #outdated({ supports }: Item): string[] {
    return supports.flat().flatMap(({ id, version }) => {
      const now = this.ledger.get(id) as Item;
      const isSaid = now.kind === "instruction" || isCorrectedWords(id) || isSeen(id);
      const { text = "" } = this.ledger.versions(id).find((each) => each.version === version) ?? {};
      const isAsItWas =
        now.version === version || (text !== now.text && withoutMarkup(text) === withoutMarkup(now.text));
      return isSaid && (!isAsItWas || isWithdrawn(now.status)) ? id : [];
    });
  }

  /** An edit is reopened when its grounds change. Once its files are written again, it is history. */
  #earlierEdits(names: readonly string[]): Command[] {
    return this.ledger
      .items({ status: "reopened", prefix: "edit:" })
      .filter((edit) => edit.authority === "agent" && this.#namesOf(edit).every((name) => names.includes(name)))
      .filter((edit) => this.#namesOf(edit).some((name) => names.includes(name)))
      .map(({ id }) => ({ op: "reaffirm", id, reliesOn: [], reason: "The file was written again." }));
  }
}
