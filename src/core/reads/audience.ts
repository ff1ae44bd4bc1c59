import { ascending } from "../model/collections.js";
import { isBinding, type Provenance } from "../model/item.js";
import { meets, type Scope, type ScopeInput } from "../model/scope.js";
import { type Lag, listedIn, type ReviewFilter } from "../rules/review.js";
import { type Column, nodesFrom } from "../state/columns.js";
import { placeIn } from "../state/indexes.js";
import { isRun, ownersIn, ownersOf, THE_PROGRAM } from "../state/owners.js";
import { lastTicket } from "../state/tables.js";
import type { View } from "../state/view.js";
import { inScope } from "./items.js";

/** Whom a brief or a slice is for. */
export interface Recipient {
  readonly scope?: ScopeInput;
  readonly session?: string;
}

/** Says what a prompt may hold: what is shared and applies in its scope, and what is its own chat's, run's or user's. */
export class Audience {
  readonly scope?: Scope;
  readonly session?: string;
  readonly #view: View;
  readonly #owners: ReadonlySet<string>;
  /** The items that are its own, and so not shared, in creation order. */
  readonly #own: readonly number[];
  readonly #restings = new Map<number, boolean>();

  constructor(view: View, { scope, session }: Recipient & { scope?: Scope }) {
    this.scope = scope;
    this.session = session;
    this.#view = view;
    this.#owners = new Set([...ownersIn(scope), ...(isRun(session) ? [session] : [])]);
    const itemsOf = (owner: string): number[] => view.indexes.owned.get(owner) ?? [];
    // A delegate that works for a chat records in that chat's scope. It gets no rules from there, since a step
    // relies only on the rules of its own scope.
    const forSender = ownersIn(lastTicket(view.tables)?.scope)
      .flatMap(itemsOf)
      .filter((node) => !isBinding(view.kind(node)));
    const lists = [...(this.#owners.size > 0 ? this.#owners : [THE_PROGRAM])].map(itemsOf);
    this.#own = lists.length === 1 && forSender.length === 0 ? lists[0] : ascending(forSender.concat(...lists));
  }

  readonly sees = (node: number): boolean =>
    !this.#isAnothers(node) && inScope(this.#view, node, this.scope) && !this.#isOverheard(node);

  /** `sees`, by id. A name that is no item's id reveals nothing, so it passes. */
  readonly knows = (id: string | undefined): boolean => {
    const node = id === undefined ? undefined : this.#view.ids.find(id);
    return node === undefined || this.sees(node);
  };

  /** Whether it may see something that has a scope and no item, such as the failure of a step's first run. */
  covers(scope: Scope): boolean {
    const { conversation, user } = scope;
    const owners = ownersIn(conversation ? { conversation } : { user: this.#owners.size > 0 ? user : [] });
    return meets(scope, this.scope) && (owners.length === 0 || owners.some((owner) => this.#owners.has(owner)));
  }

  /** A reason may quote the message or the result that is its source. */
  reasonIn({ reason, source }: Pick<Provenance, "reason" | "source">): string | undefined {
    return this.knows(source) ? reason : undefined;
  }

  /** How many items there are, without those of other chats, runs and users. */
  get size(): number {
    return this.#view.columns.owned.counts[0] + this.#own.length;
  }

  /**
   * The visible items that have a value in a column. It walks the column or the audience's items, whichever is shorter.
   */
  where(column: Column, value = 1, isLeftOut?: (node: number) => boolean): number[] {
    const isWanted = (node: number): boolean => !isLeftOut?.(node) && this.sees(node);
    if (column.counts[value] <= this.size) return column.where(value).filter(isWanted);
    const candidates = this.#view.columns.owned.where(0).concat(this.#own);
    return ascending(candidates.filter((node) => column.values[node] === value)).filter(isWanted);
  }

  /** The shared items and its own, newest first, as far as the caller reads. The caller must still ask `sees` of each. */
  candidates(withoutSession = false): Iterable<number> {
    const view = this.#view;
    const left = withoutSession && this.session !== undefined ? view.inSession(this.session) : [];
    let at = 0;
    const own = this.#own.filter((node) => {
      while (left[at] < node) at++;
      return left[at] !== node;
    });
    return nodesFrom(view.size - 1, -1, own, (from) => view.columns.owned.next(0, from, -1));
  }

  #isAnothers(node: number): boolean {
    return this.#view.columns.owned.values[node] === 1 && this.#own[placeIn(this.#own, node)] !== node;
  }

  /**
   * Whether a shared item must still be kept from a chat or a run. That is so for another session's items, such as a
   * transcript's, except its confirmed rules. It is also so for work that rests on another person's items.
   */
  #isOverheard(node: number): boolean {
    const view = this.#view;
    if (this.#owners.size === 0 || view.columns.owned.values[node] !== 0) return false;
    const { session, kind, unverified } = view.records.get(node);
    if (session !== undefined && session !== this.session) return kind !== "instruction" || unverified === true;
    return !isBinding(kind) && this.#restsOnAnother(node);
  }

  /**
   * Whether an item rests on another chat's or user's item. Runs do not count: a program shares a run's result through
   * a step.
   */
  #restsOnAnother(start: number): boolean {
    const [view, known] = [this.#view, this.#restings];
    const isPersons = (node: number): boolean => !ownersOf(view.records.get(node)).some(isRun);
    const cameFrom = new Map([[start, -1]]);
    for (const node of cameFrom.keys()) {
      const isOwned = view.columns.owned.values[node] !== 0;
      if (known.get(node) ?? (isOwned && this.#isAnothers(node) && isPersons(node))) {
        for (let on = node; on >= 0; on = cameFrom.get(on) as number) known.set(on, true);
        return true;
      }
      for (const member of known.has(node) || isOwned ? [] : view.engine.graph.membersOf(node))
        if (!cameFrom.has(member)) cameFrom.set(member, node);
    }
    for (const node of cameFrom.keys()) known.set(node, false);
    return false;
  }
}

/** The review list, with only the work and the changes that an audience sees. */
export function listedFor(view: View, audience: Audience, filter: ReviewFilter = {}): Map<number, Lag[]> {
  const { sees } = audience;
  // Other chats' changes are not even read.
  const changes =
    filter.session === undefined
      ? undefined
      : ascending([...audience.where(view.columns.changed), ...view.nodesOf(view.tables.newRules.keys())]);
  const listed = [...listedIn(view, { changes, ...filter })].filter(([work]) => sees(work));
  const seen = listed.map(([work, lags]) => [work, lags.filter(({ node }) => sees(node))] as const);
  return new Map(seen.filter(([, lags]) => lags.length > 0));
}
