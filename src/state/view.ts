import { Engine } from "../engine/engine.js";
import { refuse } from "../model/errors.js";
import { KINDS, type Kind, type Pin, STATUSES, type Status, type Supports } from "../model/item.js";
import { equalWithin, sameScope } from "../model/scope.js";
import { didYouMeanId, quote } from "../model/wording.js";
import { Column, SeqColumn } from "./column.js";
import { IdIndex } from "./ids.js";
import { Records } from "./records.js";
import { emptyTables, type Tables } from "./tables.js";

/** The state that a history leads to. Items are known here by `node`: their place in creation order. */
export class View {
  seq = 0;
  /** The time that reads judge leases by. No rule looks at it. */
  now = (): number => Date.now();
  readonly identity: string;
  readonly ids = new IdIndex();
  readonly engine = new Engine();
  readonly tables: Tables = emptyTables();
  records = new Records();
  /** Kinds and statuses are held as their place in `KINDS` and `STATUSES`; the rest are 0 or 1. */
  readonly columns = {
    kind: new Column(),
    ownStatus: new Column(),
    status: new Column(),
    /** An effect that is done. */
    done: new Column(),
    stale: new Column(),
    /** An effect that began and has no outcome. */
    unsettled: new Column(),
    scoped: new Column(),
    pinned: new Column(),
    probed: new Column(),
    expiring: new Column(),
    answering: new Column(),
  };

  /** The position of the last event that named each item. */
  readonly lastEvents = new SeqColumn();

  constructor(identity: string) {
    this.identity = identity;
  }

  get size(): number {
    return this.ids.names.length;
  }

  id(node: number): string {
    return this.ids.names[node];
  }

  /** The node of an item that must exist. */
  node(id: string): number {
    const node = this.ids.find(id);
    if (node !== undefined) return node;
    if (this.tables.proposals.has(id)) refuse("unknown-item", `${quote(id)} is a proposal, which status shows.`);
    return refuse("unknown-item", `${quote(id)} does not exist.${didYouMeanId(id, this.ids.names)}`);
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

  withStatus(status: Status): number[] {
    return this.columns.status.where(STATUSES.indexOf(status));
  }

  /** The pins that hold an item up. */
  pins(node: number): Supports {
    const inferred = new Map(this.records.get(node).inferred);
    return this.engine.graph.setsOf(node).map((links) =>
      links.map(({ member, tag: version }): Pin => {
        const id = this.id(member);
        return inferred.has(id) ? { id, version, inferred: inferred.get(id) } : { id, version };
      }),
    );
  }

  /** Whether `member` still means what it did at `version`, and applies where it did within the dependent's scope. */
  isCurrent(member: number, version: number, dependent: number): boolean {
    const present = this.records.get(member);
    if (present.version === version) return true;
    const pinned = this.records.version(member, version);
    if (pinned?.meaning !== present.meaning) return false;
    if (sameScope(pinned.scope, present.scope)) return true;
    return equalWithin(pinned.scope, present.scope, this.records.get(dependent).scope);
  }
}
