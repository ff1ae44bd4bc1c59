import { ascending } from "../model/collections.js";
import type { Provenance } from "../model/item.js";
import { meets, type Scope, type ScopeInput } from "../model/scope.js";
import { type Lag, listedIn, type ReviewFilter } from "../rules/review.js";
import type { Column } from "../state/column.js";
import { checkOf, isAboutUser, isRun, markOf, ownersIn, ownersOf, UNMARKED } from "../state/owners.js";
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
  readonly #marks = new Uint8Array(UNMARKED + 1);
  readonly #checks: readonly number[];
  /** A delegate that works for a chat records in that chat's scope. */
  readonly #workedFor: readonly string[];
  /** The items of the chat or the run that it is for. */
  readonly #session: readonly number[];
  #own?: { ofSession: number; others: number[] };
  readonly #restings = new Map<number, boolean>();

  constructor(view: View, { scope, session }: Recipient & { scope?: Scope }) {
    this.scope = scope;
    this.session = session;
    this.#view = view;
    this.#owners = new Set([...ownersIn(scope), ...(isRun(session) ? [session] : [])]);
    this.#session = session !== undefined && this.#owners.has(session) ? view.inSession(session) : [];
    this.#workedFor = ownersIn(Object(lastTicket(view.tables)).scope);
    for (const owner of [...this.#owners, ...this.#workedFor]) this.#marks[markOf([owner])] = 1;
    this.#marks[UNMARKED] = 1;
    this.#checks = [...this.#owners, ...this.#workedFor].map(checkOf);
  }

  readonly sees = (node: number): boolean =>
    !this.#isAnothers(node) && inScope(this.#view, node, this.scope) && !this.#isOverheard(node);

  /** The same by id. A name that is no item's gives nothing away. */
  readonly knows = (id: string | undefined): boolean => {
    const node = id === undefined ? undefined : this.#view.ids.find(id);
    return node === undefined || this.sees(node);
  };

  /** For what has a scope and is no item yet, such as a step that failed. */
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
    const { ofSession, others } = this.#ownItems();
    return this.#view.columns.owner.counts[0] + ofSession + others.length;
  }

  /** The items that it sees, of those that have a value in a column. It goes through the shorter list of the two. */
  where(column: Column, value = 1, withoutIds?: (id: string) => boolean): number[] {
    const isWanted = (node: number): boolean => !withoutIds?.(this.#view.id(node)) && this.sees(node);
    if (column.counts[value] <= this.size) return column.where(value).filter(isWanted);
    const candidates = [...this.#view.columns.owner.where(0), ...this.#session, ...this.#ownItems().others];
    return ascending(candidates.filter((node) => column.values[node] === value)).filter(isWanted);
  }

  /** What is shared or its own, newest first, and only as far as the caller reads. It may not see all of that. */
  *candidates(withoutSession = false): Generator<number> {
    const { owner } = this.#view.columns;
    const session = withoutSession ? [] : this.#session.filter((node) => owner.values[node] !== 0);
    const own = ascending([...session, ...this.#ownItems().others]);
    for (const shared of owner.newestWhere(0)) {
      while (own[own.length - 1] > shared) yield own.pop() as number;
      yield shared;
    }
    yield* own.reverse();
  }

  /** Those that are not shared: how many are its session's, which are not read, and which others there are. */
  #ownItems(): { ofSession: number; others: number[] } {
    if (this.#own) return this.#own;
    const [{ owner }, session] = [this.#view.columns, this.#session];
    const own = { ofSession: 0, others: [] as number[] };
    for (let mark = this.#marks.indexOf(1, 1); mark > 0; mark = this.#marks.indexOf(1, mark + 1)) {
      for (let node = owner.next(mark, 0, 1), at = 0; node >= 0; node = owner.next(mark, node + 1, 1)) {
        while (session[at] < node) at++;
        if (session[at] === node) own.ofSession++;
        else if (!this.#isAnothers(node)) own.others.push(node);
      }
    }
    this.#own = own;
    return own;
  }

  #isAnothers(node: number): boolean {
    const view = this.#view;
    const mark = view.columns.owner.values[node];
    if (mark === 0 || !this.#marks[mark]) return mark !== 0;
    if (mark !== UNMARKED && !this.#checks.includes(view.columns.ownerCheck.values[node])) return true;
    // A step relies on the rules of its scope, so it must be shown no other.
    const isRule = view.kind(node) === "instruction" || view.kind(node) === "criterion";
    const isOurs = (owner: string): boolean => this.#owners.has(owner) || (!isRule && this.#workedFor.includes(owner));
    const record = view.records.get(node);
    const owners = ownersOf(record);
    return !owners.some(isOurs) && !(this.#owners.size === 0 && isAboutUser(record, owners));
  }

  /**
   * What is shared and still none of a customer's business: a transcript or a coding session, but for its settled
   * rules, and work that was made from what another person said.
   */
  #isOverheard(node: number): boolean {
    const view = this.#view;
    if (this.#owners.size === 0 || view.columns.owner.values[node] !== 0) return false;
    const { session, kind, unverified } = view.records.get(node);
    if (session !== undefined && session !== this.session) return kind !== "instruction" || unverified === true;
    return kind !== "instruction" && kind !== "criterion" && this.#restsOnAnother(node);
  }

  /** A run is no person, and a step that holds its result is the program's way to share that. */
  #restsOnAnother(start: number): boolean {
    const [view, known] = [this.#view, this.#restings];
    const isPersons = (node: number): boolean => !ownersOf(view.records.get(node)).some(isRun);
    const cameFrom = new Map([[start, -1]]);
    for (const node of cameFrom.keys()) {
      const isOwned = view.columns.owner.values[node] !== 0;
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

/** The review list as an audience sees it. A change that is none of its business does not touch its use of the work. */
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
