import { Engine, type Level } from "../engine/engine.js";
import type { Link } from "../engine/graph.js";
import { ascending } from "../model/collections.js";
import { refuse } from "../model/errors.js";
import { type Inference, KINDS, type Kind, type Pin, STATUSES, type Status, type Supports } from "../model/item.js";
import { frozen, type Json } from "../model/json.js";
import { equalWithin, meets, type Scope, sameScope } from "../model/scope.js";
import { didYouMeanId, quote } from "../model/wording.js";
import { newColumns, SeqColumn } from "./columns.js";
import { IdIndex } from "./ids.js";
import { Indexes } from "./indexes.js";
import { Journal } from "./journal.js";
import { Mentions } from "./mentions.js";
import { PrefixIndex } from "./prefixes.js";
import type { ItemRecord, Version } from "./record.js";
import { Records } from "./records.js";
import { near } from "./scope-index.js";
import { Tables } from "./tables.js";

/** A breach has this in place of a version when the item is new to the selection. */
export const ADDED = 0;

/** A link, or a breach of one of the set's selections. A breach is never current. */
export interface Need extends Link {
  readonly breach?: "added" | "changed";
}

/** The state that a history leads to. Items are known here by `node`: their place in creation order. */
export class View {
  seq = 0;
  /** The time that reads judge leases by. No rule looks at it. */
  now = (): number => Date.now();
  readonly identity: string;
  readonly ids = new IdIndex();
  readonly engine = new Engine();
  readonly tables = new Tables();
  records = new Records();
  readonly columns = newColumns();
  readonly indexes = new Indexes();
  readonly prefixes = new PrefixIndex();
  /** A cache for `firstRivals`, until a conflict next changes. */
  readonly sortedSubjects = new Map<string, number[]>();
  /** Items that no event named and whose own status has changed, until the next `publish`. */
  readonly unpublished: number[] = [];
  readonly lastEvents = new SeqColumn();
  readonly allColumns = [...Object.values(this.columns), this.lastEvents];
  readonly mentions = new Mentions();
  journal = new Journal();
  /** Reads the arrays that are still in the snapshot, if the view was loaded on demand. */
  readWhole?: () => void;

  constructor(identity: string) {
    this.identity = identity;
  }

  get size(): number {
    return this.ids.size;
  }

  id(node: number): string {
    return this.ids.name(node);
  }

  idsOf(nodes: readonly number[]): string[] {
    return nodes.map((node) => this.id(node));
  }

  /** The node of an item that must exist. */
  node(id: string): number {
    const node = this.ids.find(id);
    if (node !== undefined) return node;
    if (this.tables.proposals.has(id)) refuse("unknown-item", `${quote(id)} is a proposal, which status shows.`);
    return refuse("unknown-item", `${quote(id)} does not exist.${didYouMeanId(id, this.ids.names)}`);
  }

  /** The record of the item with this id, if there is one. */
  recordOf(id: string): ItemRecord | undefined {
    const node = this.ids.find(id);
    return node === undefined ? undefined : this.records.get(node);
  }

  /** The nodes of those ids that are items'. */
  nodesOf(ids: Iterable<string>): number[] {
    return [...ids].flatMap((id) => this.ids.find(id) ?? []);
  }

  /** A session's items, in creation order. */
  inSession(session: string): readonly number[] {
    return this.indexes.sessions.get(session) ?? [];
  }

  bookmark(name: string): Json | undefined {
    return frozen(this.tables.bookmarks.get(name)?.value);
  }

  /** By name, in the order of their names. */
  bookmarks(prefix: string): Readonly<Record<string, Json>> {
    const names = [...this.tables.bookmarks.keys()].filter((name) => name.startsWith(prefix)).sort();
    return Object.freeze(Object.fromEntries(names.map((name) => [name, this.bookmark(name) ?? null])));
  }

  kind(node: number): Kind {
    return KINDS[this.columns.kind.values[node]];
  }

  status(node: number): Status {
    return STATUSES[this.columns.status.values[node]];
  }

  ofKind(kind: Kind): number[] {
    return this.columns.kind.where(KINDS.indexOf(kind));
  }

  /** The instructions or criteria whose scope meets this one, in force or not, in creation order. */
  rulesFor(kind: "instruction" | "criterion", scope?: Scope): number[] {
    if (!scope) return this.ofKind(kind);
    const scoped = [...near(this.indexes.scopedRules, kind, scope)].filter((node) =>
      meets(this.records.get(node).scope, scope),
    );
    return ascending(this.columns.generalRule.where(KINDS.indexOf(kind)).concat(scoped));
  }

  withStatus(status: Status): number[] {
    return this.columns.status.where(STATUSES.indexOf(status));
  }

  /** In no fixed order. */
  withPrefix(prefix: string): number[] {
    return this.prefixes.find(this.ids.names, prefix);
  }

  /** All that decides the level of each of an item's sets: its links, then its breaches. */
  setsOf(node: number): Need[][] {
    const sets: Need[][] = this.engine.graph.setsOf(node);
    this.indexes.breaches.get(node)?.forEach((breaches, place) => {
      for (const [member, version] of [...breaches].sort(([a], [b]) => a - b)) {
        const tag = version === ADDED ? this.records.get(member).version : version;
        sets[place].push({ member, tag, current: false, breach: version === ADDED ? "added" : "changed" });
      }
    });
    return sets;
  }

  /** What a link gives to its set. */
  levelOf({ member, current }: Link): Level {
    return current ? this.engine.level(member) : 0;
  }

  /** By member id, why an item is taken to rely on what it did not declare. */
  inferences(node: number): Map<string, Inference | undefined> | undefined {
    const { inferred } = this.records.get(node);
    return inferred && new Map(inferred.map((pin) => [pin.id, pin.inferred]));
  }

  /** The pins that hold an item up. */
  pins(node: number): Supports {
    const inferences = this.inferences(node);
    return this.engine.graph.setsOf(node).map((links) =>
      links.map(({ member, tag: version }): Pin => {
        const id = this.id(member);
        return inferences?.has(id) ? { id, version, inferred: inferences.get(id) } : { id, version };
      }),
    );
  }

  /** Whether `member` still means what it did at `version`, and applies where it did within the dependent's scope. */
  isCurrent(member: number, version: number, dependent: number, later?: Version): boolean {
    if ((later?.version ?? this.records.versionNumber(member)) === version) return true;
    const present = later ?? this.records.get(member);
    const pinned = this.records.version(member, version);
    if (pinned?.meaning !== present.meaning) return false;
    if (sameScope(pinned.scope, present.scope)) return true;
    return equalWithin(pinned.scope, present.scope, this.records.get(dependent).scope);
  }
}
