import * as z from "zod";
import { BookmarkFamily } from "../core/model/bookmarks.js";
import type { Support } from "../core/model/commands.js";
import { isWithdrawn, type Provenance } from "../core/model/item.js";
import { meets, normalScope, type Scope } from "../core/model/scope.js";
import { fits, isSelection } from "../core/model/selection.js";
import type { Brief, Change, Item, Ledger, Repair } from "../index.js";

/** A change to one item that a reader has not been shown. */
export interface Unread {
  /** The last position at which the reader had the item as it stood. */
  readonly shownAt: number;
  /** The position of the latest change. */
  readonly seq: number;
  readonly what: Change["what"];
}

export interface CursorOptions {
  /** The bookmark that keeps the cursor between processes. Where that exists, it replaces the starting position. */
  readonly name?: string;
  /** The items that matter to this reader. By default all do. */
  readonly follows?: (item: Item) => boolean;
}

/** The key is the whole name, which the cursor's maker chooses. */
const STORED = new BookmarkFamily("", () => {
  const unread = z.object({ shownAt: z.number(), seq: z.number(), what: z.custom<Change["what"]>(Array.isArray) });
  return z.object({ seq: z.number(), unread: z.array(z.tuple([z.string(), unread])) });
});

/** A stored cursor that has only fallen behind is still right, and is written again only to keep catching up quick. */
const LONGEST_LAG = 200;

/** The version that an item had at a position, if it existed then. */
export function versionAt(ledger: Ledger, id: string, seq: number): number | undefined {
  const item = ledger.get(id);
  if (!item || item.provenance.seq <= seq) return item?.version;
  return ledger.versions(id).findLast(({ provenance }) => provenance.seq <= seq)?.version;
}

/** Whether an item is among those that the selections in a support set look at. */
export function isSelectedBy(set: readonly Support[], item: Item): boolean {
  return set.filter(isSelection).some((selection) => {
    if ("unless" in selection) return selection.unless === item.id;
    return (
      "all" in selection &&
      fits({ ...selection.all, scope: selection.all.scope && normalScope(selection.all.scope) }, item)
    );
  });
}

/** The ids of the selected items that have come, gone or changed since a position. */
export function selectedSince(ledger: Ledger, set: readonly Support[], seq: number): string[] {
  const changes = set.some(isSelection) ? ledger.changesSince(seq) : [];
  return changes.flatMap(({ id, what }) => (what.length > 0 && isSelectedBy(set, ledger.get(id) as Item) ? id : []));
}

/** A new item outdates nothing that the reader has. But a new rule binds it, and it may hear of any item elsewhere. */
function worthTelling({ what }: Change, { kind, version, probe }: Item): Change["what"] {
  if (kind === "instruction" || !what.includes("recorded")) return what;
  const rest = what.filter((each) => each !== "recorded");
  return version > 1 ? [...rest, probe ? "probed" : "revised"] : rest;
}

/**
 * What one reader has been shown. The handle's own `seen` will not do: it moves with every `sync` and write, and a
 * model learns nothing from those. Its answers are as fresh as the handle's reads.
 */
export class Cursor {
  readonly #ledger: Ledger;
  readonly #options: CursorOptions;
  readonly #unread: Map<string, Unread>;
  /** For a reader with no stored cursor: where this one began, and the items that it has had from it since. */
  readonly #began?: { readonly seq: number; readonly shown: Set<string> };
  /** Changes up to here have been shown, or are in `#unread`. */
  #seq: number;
  /** Where the bookmark stands, unless it lacks something that has been shown since. */
  #savedSeq: number | undefined;

  /** What stood at `seq` counts as shown. */
  constructor(ledger: Ledger, seq: number, options: CursorOptions = {}) {
    const stored = options.name ? STORED.get(ledger, options.name) : undefined;
    this.#ledger = ledger;
    this.#options = options;
    this.#unread = new Map(stored?.unread);
    this.#seq = stored?.seq ?? seq;
    this.#savedSeq = stored?.seq;
    this.#began = stored ? undefined : { seq, shown: new Set() };
  }

  /** By id, in the order in which they first changed. */
  get unread(): ReadonlyMap<string, Unread> {
    const ledger = this.#ledger;
    if (ledger.seq <= this.#seq) return this.#unread;
    for (const change of ledger.changesSince(this.#seq)) {
      if (change.what.length === 0) continue;
      const item = ledger.get(change.id) as Item;
      const news = worthTelling(change, item);
      const { shownAt = this.#seq, what = [] } = this.#unread.get(item.id) ?? {};
      if (this.#options.follows?.(item) === false) this.#unread.delete(item.id);
      else if (news.length > 0) {
        this.#unread.set(item.id, { shownAt, seq: change.seq, what: [...new Set([...what, ...news])] });
      }
    }
    this.#seq = ledger.seq;
    return this.#unread;
  }

  /** Whether someone decided the unread change. A probe's findings are too many to announce, unless they are rules. */
  isCorrected(id: string): boolean {
    const { what = [] } = this.unread.get(id) ?? {};
    const { kind, probe } = this.#ledger.get(id) ?? {};
    return what.some((each) => kind === "instruction" || !(each === "probed" || (each === "reinstated" && probe)));
  }

  get corrections(): string[] {
    return [...this.unread.keys()].filter((id) => this.isCorrected(id));
  }

  /** The rules that have been added, reworded, lifted or brought back. A disputed rule binds as it did. */
  changedRules(scope?: Scope): Item[] {
    return [...this.unread].flatMap(([id, { what }]) => {
      const item = this.#ledger.get(id) as Item;
      const isRule = item.kind === "instruction" && meets(item.scope, scope);
      return isRule && what.some((each) => each !== "disputed") ? [item] : [];
    });
  }

  /** Whether someone else corrected an item before this cursor began, so that the reader may have an earlier wording. */
  mayPredate({ id, version, provenance, probe }: Item): boolean {
    const { seq = 0, shown } = this.#began ?? {};
    const isOthers = provenance.actor.name !== this.#ledger.actor.name;
    return version > 1 && provenance.seq <= seq && isOthers && !probe && !shown?.has(id);
  }

  /** The version that the reader has, where that may not be the present one. */
  versionShown(id: string): number | undefined {
    const unread = this.unread.get(id);
    return unread && (versionAt(this.#ledger, id, unread.shownAt) ?? this.#ledger.versions(id)[0].version);
  }

  /** Notes that the reader was shown these items as they stand. */
  show(isShown: (item: Item) => boolean): void {
    for (const id of this.unread.keys()) {
      if (!isShown(this.#ledger.get(id) as Item)) continue;
      this.#unread.delete(id);
      this.#savedSeq = undefined;
    }
  }

  /** Notes that the reader was shown these versions. An older one does not count. */
  showVersions(shown: readonly { readonly id?: string; readonly version?: number }[]): void {
    for (const { id, version } of shown) {
      if (id !== undefined && this.#ledger.get(id)?.version === version) this.#began?.shown.add(id);
    }
    const versions = new Set(shown.map(({ id, version }) => `${version} ${id}`));
    this.show(({ id, version }) => versions.has(`${version} ${id}`));
  }

  /** A brief says of a withdrawn item that it is out, by leaving it out. */
  showBrief({ sections }: Brief, scope?: Scope): void {
    this.showVersions(sections.flatMap(({ entries }) => entries));
    this.show((item) => isWithdrawn(item.status) && meets(item.scope, scope));
  }

  /** Makes a write of the reader's own. It knows what it wrote, but not what others wrote just before. */
  async write<Written extends Repair>(write: () => Promise<Written>): Promise<Written> {
    const [earlier, from] = [new Set(this.unread.keys()), this.#seq];
    const repair = await write();
    const named = new Set(repair.seq > from ? repair.changed.map(({ id }) => id) : []);
    const isOwn = ({ seq, actor }: Provenance): boolean => seq === repair.seq && actor.name === this.#ledger.actor.name;
    const isKnown = (stamp?: Provenance): boolean => !stamp || stamp.seq <= from || isOwn(stamp);
    this.show(({ id, provenance, retraction, disputes = [] }) => {
      const isOnlyOwn = !earlier.has(id) && [provenance, retraction, ...disputes].every(isKnown);
      return named.has(id) && (isOwn(provenance) || isOnlyOwn);
    });
    return repair;
  }

  /** Stores a named cursor. If that is lost or overtaken, the reader is only told something twice. */
  async save(): Promise<void> {
    const { name } = this.#options;
    if (!name || (this.#savedSeq !== undefined && this.#ledger.seq - this.#savedSeq < LONGEST_LAG)) return;
    const value = { unread: [...this.unread], seq: this.#seq };
    await this.#ledger.apply([STORED.set(value, name)]);
    this.#savedSeq = value.seq;
  }
}
