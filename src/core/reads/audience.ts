import type { Provenance } from "../model/item.js";
import { meets, type Scope, type ScopeInput } from "../model/scope.js";
import { type Lag, listedIn } from "../rules/review.js";
import { isAboutUser, isRun, markOf, ownersIn, ownersOf, UNMARKED } from "../state/owners.js";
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
  /** A delegate that works for a chat records in that chat's scope. */
  readonly #workedFor: readonly string[];
  readonly #restings = new Map<number, boolean>();

  constructor(view: View, { scope, session }: Recipient & { scope?: Scope }) {
    this.scope = scope;
    this.session = session;
    this.#view = view;
    this.#owners = new Set([...ownersIn(scope), ...(isRun(session) ? [session] : [])]);
    this.#workedFor = ownersIn(Object(lastTicket(view.tables)).scope);
    for (const owner of [...this.#owners, ...this.#workedFor]) this.#marks[markOf([owner])] = 1;
    this.#marks[UNMARKED] = 1;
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
    const { owner } = this.#view.columns;
    // A long chat's own items are counted without being read.
    const own = new Set(this.#owners.has(this.session ?? "") ? this.#view.inSession(this.session ?? "") : []);
    const marked = [...this.#marks.keys()].flatMap((mark) => (mark > 0 && this.#marks[mark] ? owner.where(mark) : []));
    return owner.counts[0] + marked.filter((node) => own.has(node) || !this.#isAnothers(node)).length;
  }

  #isAnothers(node: number): boolean {
    const view = this.#view;
    const mark = view.columns.owner.values[node];
    if (mark === 0 || !this.#marks[mark]) return mark !== 0;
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
export function listedFor(view: View, { sees }: Audience, session?: string): Map<number, Lag[]> {
  const listed = [...listedIn(view, { session })].filter(([work]) => sees(work));
  const seen = listed.map(([work, lags]) => [work, lags.filter(({ node }) => sees(node))] as const);
  return new Map(seen.filter(([, lags]) => lags.length > 0));
}
