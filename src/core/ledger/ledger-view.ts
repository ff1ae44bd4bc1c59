import * as z from "zod";
import { type Brief, type BriefOptions, brief } from "../boundary/prompt/brief.js";
import { type BoundaryCheck, checkBoundary, patchSummary } from "../boundary/prompt/check.js";
import { checkShares, cutNow, type SliceOptions } from "../boundary/slice/cut.js";
import { addressed } from "../boundary/slice/privacy.js";
import { result } from "../boundary/slice/result.js";
import { ascending } from "../model/collections.js";
import { asRead } from "../model/errors.js";
import * as field from "../model/fields.js";
import { type Item, STATUSES, type Wording } from "../model/item.js";
import { frozen, type Json } from "../model/json.js";
import { parse } from "../model/parse.js";
import { type Slice, type SliceResult, sliceRequest } from "../model/slice.js";
import { type AgendaEntry, agenda } from "../reads/agenda.js";
import { Audience, type Recipient } from "../reads/audience.js";
import { type Change, changesSince } from "../reads/changes.js";
import { neighbourhood, type RelianceGraph, toGraph } from "../reads/graph.js";
import { findNodes, type ItemsOptions, itemAt, versionsOf, wordingOf } from "../reads/items.js";
import { type Overview, overview } from "../reads/overview.js";
import { type Behind, behind, reviewOf } from "../reads/review.js";
import { type Explanation, groundsOf, why } from "../reads/why.js";
import { unread } from "../rules/review.js";
import type { View } from "../state/view.js";
import { idempotencyKeyOf } from "../work/effect.js";

const matching = z.strictObject({
  kind: field.kind.optional(),
  status: z.enum(STATUSES).optional(),
  scope: field.scope.optional(),
  prefix: z.string().optional(),
  session: field.id.optional(),
});
const filter = matching.extend({
  after: field.id.optional(),
  limit: field.ordinal.optional(),
  newestFirst: z.boolean().optional(),
});
const ofSession = matching.pick({ session: true });
const addressee = matching.pick({ scope: true, session: true });
const latest = z.strictObject({ limit: field.ordinal.optional() });
const extent = z.strictObject({
  around: field.id.optional(),
  depth: field.seq.default(Number.POSITIVE_INFINITY),
  limit: field.ordinal.default(Number.POSITIVE_INFINITY),
});

/** The reads of a ledger. They are synchronous, return frozen values, and never show an uncommitted write. */
export class LedgerView {
  readonly #view: View;
  /** `isFor` is asked about many items in a row, whose grounds need be walked only once. */
  #asked?: { readonly key: string; readonly audience: Audience };

  /** @internal */
  constructor(view: View) {
    this.#view = view;
  }

  /** The position in history that the reads show. */
  get seq(): number {
    return this.#view.seq;
  }

  /** Tells this ledger from every other. It survives an export and an import, and effects' keys come from it. */
  get identity(): string {
    return this.#view.identity;
  }

  /** The item with this id, if there is one. */
  get<Data = Item["data"]>(id: string): Item<Data> | undefined {
    const node = typeof id === "string" ? this.#view.ids.find(id) : undefined;
    return node === undefined ? undefined : (itemAt(this.#view, node) as Item<Data>);
  }

  /** The items that fit, in creation order. For the next page, pass the id that ended this one as `after`. */
  items(which: ItemsOptions = {}): readonly Item[] {
    const nodes = asRead(() => findNodes(this.#view, parse(filter, which, "items")));
    return Object.freeze(nodes.map((node) => itemAt(this.#view, node)));
  }

  /** How many items fit, without reading them. */
  count(which: Pick<ItemsOptions, "kind" | "status" | "scope" | "prefix" | "session"> = {}): number {
    return asRead(() => findNodes(this.#view, parse(matching, which, "count"))).length;
  }

  /** All of an item's support sets, with what each member gives to its set now. */
  grounds(id: string): Explanation["because"] {
    return frozen(groundsOf(this.#view, this.#node(id)));
  }

  /** The ids of the items that rely directly on this one, in creation order. */
  dependents(id: string): readonly string[] {
    return Object.freeze(this.#view.idsOf(ascending(this.#view.engine.graph.dependentsOf(this.#node(id)))));
  }

  /** The items that an event has named since a position, and how each differs. The latest comes last, and `limit` keeps that end. */
  changesSince(seq: number, options: { limit?: number } = {}): readonly Change[] {
    const { limit } = parse(latest, options, "changesSince");
    return changesSince(this.#view, parse(field.seq, seq, "the position"), limit);
  }

  /** The value that a `bookmark` command last stored under this name. */
  bookmark(name: string): Json | undefined {
    return this.#view.bookmark(name);
  }

  /** The bookmarks whose names begin with `prefix`, by name. */
  bookmarks(prefix = ""): Readonly<Record<string, Json>> {
    return this.#view.bookmarks(prefix);
  }

  /** What an item has said, oldest first. */
  versions(id: string): readonly Wording[] {
    return frozen(versionsOf(this.#view, this.#node(id)).map(wordingOf));
  }

  /** The idempotency key of the effect with this id, whether or not it has begun. In a series, it must have. */
  key(id: string): string {
    return idempotencyKeyOf(this.#view, parse(field.id, id, "the id"));
  }

  /** The reopened items, supports first. */
  agenda(): readonly AgendaEntry[] {
    return agenda(this.#view);
  }

  /** A proof of an item that holds, or else the trail to what broke it. The item itself comes first. */
  why(id: string): readonly Explanation[] {
    const node = this.#node(id);
    const [entries, review] = [why(this.#view, node), reviewOf(this.#view, node)];
    return review ? frozen(entries.with(0, { ...entries[0], review })) : entries;
  }

  /** What triage works on: the review list, and with it the reopened work that nobody has looked at under a change. */
  behind(which: Pick<ItemsOptions, "session"> = {}): readonly Behind[] {
    return behind(this.#view, asRead(() => parse(ofSession, which, "behind")).session);
  }

  /** The messages and results that no model has read, oldest first. */
  unread(which: Pick<ItemsOptions, "session"> = {}): readonly Item[] {
    const { session } = asRead(() => parse(ofSession, which, "unread"));
    return Object.freeze(unread(this.#view, session).map((node) => itemAt(this.#view, node)));
  }

  /** The names of the chats, runs and coding sessions that have items here, sorted. */
  sessions(): readonly string[] {
    return Object.freeze([...this.#view.indexes.sessions.keys()].sort());
  }

  /**
   * What is waiting for someone, as `resume` reports it, but without looking outside. With `underRules`, the review list
   * has only the work that a model made, which is much quicker where a new rule lists thousands of decisions.
   */
  status(which: { underRules?: boolean } = {}): Overview {
    return overview(this.#view, which.underRules === true);
  }

  /** A graphology graph of the first `limit` items, or of those nearest to `around`, up to `depth` steps up or down. */
  toGraph(options: { around?: string; depth?: number; limit?: number } = {}): RelianceGraph {
    const view = this.#view;
    const { around, depth, limit } = parse(extent, options, "toGraph");
    if (around === undefined) return toGraph(view, findNodes(view, { limit }));
    return toGraph(view, neighbourhood(view, this.#node(around), depth, limit));
  }

  /** What a delegate needs for a task: the named items, what they rest on, the rules, and what was done outside. */
  slice(options: SliceOptions = {}): Slice {
    return asRead(() => {
      const wanted = addressed(this.#view, parse(sliceRequest, options, "slice"));
      checkShares(this.#view, wanted);
      return cutNow(this.#view, wanted);
    });
  }

  /** The work done here since a slice was accepted, for its sender to `merge`. */
  result(): SliceResult {
    return asRead(() => result(this.#view));
  }

  /** The context for one model call. Every rule in force goes in word for word, or it throws `overflow`. */
  brief(options?: BriefOptions): Brief {
    return asRead(() => brief(this.#view, options));
  }

  /** Whether a brief or a slice for this scope and session may hold an item. Another chat's or run's it may not. */
  isFor(id: string, recipient: Recipient = {}): boolean {
    const wanted = asRead(() => parse(addressee, recipient, "isFor"));
    const key = JSON.stringify([this.seq, wanted]);
    if (this.#asked?.key !== key) this.#asked = { key, audience: new Audience(this.#view, wanted) };
    return this.#asked.audience.sees(this.#node(id));
  }

  /** What someone else's summary lost, and what outdated wording it kept. It compares words, not meaning. */
  checkBoundary(text: string, options?: Recipient): BoundaryCheck {
    return asRead(() => checkBoundary(this.#view, text, options));
  }

  /** A summary with what it lost added, and its outdated wording marked. */
  patchSummary(text: string, options?: Recipient): string {
    return asRead(() => patchSummary(this.#view, text, options));
  }

  #node(id: string): number {
    return asRead(() => this.#view.node(parse(field.id, id, "the id")));
  }
}
