// The review list. A model's work is under all that the model could see, which is stored as one position and not as
// edges.
import { appendTo, ascending, groupBy } from "../model/collections.js";
import { isWithdrawn } from "../model/item.js";
import { equalWithin, meets, type Scope, widensWithin } from "../model/scope.js";
import type { Draft } from "../state/draft.js";
import { chatOf } from "../state/owners.js";
import { type ItemRecord, isPresent, type Version } from "../state/record.js";
import { triageKey } from "../state/tables.js";
import type { View } from "../state/view.js";

/** An item that has changed under a piece of work. `had` is the version that the work knew, unless it is new to it. */
export interface Lag {
  readonly node: number;
  readonly had?: number;
}

/** Narrows the work that is looked at, or the changes. `work` only saves time: other work may be listed too. */
export interface ReviewFilter {
  readonly session?: string;
  readonly work?: readonly number[];
  readonly changes?: readonly number[];
  /** Only the work that a model made. */
  readonly underRules?: boolean;
}

/** What an item said at a position, if it stood then and applied in a scope. */
function standingAt(view: View, node: number, seq: number, scope?: Scope): Version | undefined {
  const then = view.records.versionAt(node, seq);
  return then && view.records.wasPresent(node, seq) && meets(then.scope, scope) ? then : undefined;
}

function standingNow(view: View, node: number, scope?: Scope): Version | undefined {
  const now = view.records.get(node);
  return isPresent(now) && meets(now.scope, scope) ? now : undefined;
}

function saysTheSame(then: Version | undefined, now: Version | undefined, scope?: Scope): boolean {
  return then && now ? then.meaning === now.meaning && equalWithin(then.scope, now.scope, scope) : then === now;
}

const firstSeq = (view: View, node: number): number => view.records.firstVersion(node).stamp.seq;
const reviewedAt = (view: View, node: number): number => view.tables.reviews.get(view.id(node))?.seq ?? 0;

/** The version of an item that the maker of some work could see, if the item stood then and applied to the work. */
function knownTo(view: View, work: number, node: number): Version | undefined {
  const { underRules: position = 0, session, scope } = view.records.get(work);
  const record = view.records.get(node);
  // A transcript is one transaction, so there the order of the items tells what came first.
  const couldSee = (item: number): boolean =>
    firstSeq(view, item) <= position ||
    (session !== undefined && item <= work && firstSeq(view, item) === firstSeq(view, work));
  // A rule may be recorded long after the user said it. It then dates from the message that is its `source`.
  const originOf = (source: string | undefined): number | undefined => {
    const item = session === undefined || session !== record.session ? undefined : view.ids.find(source ?? "");
    return item !== undefined && view.records.get(item).session === session ? item : undefined;
  };
  const wasSaid = ({ version, stamp, source }: Version): boolean => {
    const origin = originOf(source) ?? (version === 1 ? node : undefined);
    return origin === undefined ? stamp.seq <= position : couldSee(origin);
  };
  const lifting = record.retraction && originOf(record.supersededBy ?? record.retraction.source);
  if ((lifting !== undefined && couldSee(lifting)) || !view.records.wasPresent(node, position)) return undefined;
  const then = wasSaid(record) ? record : view.records.lineage(node)?.findLast(wasSaid);
  return then && meets(then.scope, scope) ? then : undefined;
}

/**
 * Whether a heard rule was dropped as a mistake, so that it never bound any work. A rule that the user lifted has the
 * user's message as its retraction's `source`.
 */
function wasMisheard(view: View, { heard, retraction, supersededBy }: ItemRecord): boolean {
  return Boolean(heard && retraction && !supersededBy && view.ids.find(retraction.source ?? "") === undefined);
}

/** How far one session's work has been looked at under an item. `last` is -1 while nothing has. */
function triageOf(view: View, node: number, session: string | undefined): { seq: number; last: number } | undefined {
  const row = view.tables.triages.get(triageKey(view.id(node), session));
  return row && { seq: row.seq, last: view.ids.find(row.upTo ?? "") ?? -1 };
}

function lagOf(view: View, work: number, node: number, triage: ReturnType<typeof triageOf>): Lag | undefined {
  const { underRules: position = 0, scope } = view.records.get(work);
  const [then, now] = [knownTo(view, work, node), standingNow(view, node, scope)];
  // Only a judge can say whether a new rule touches a session's work, so a new rule lists it only once a triage has
  // begun.
  if (saysTheSame(then, now, scope) || (then ? wasMisheard(view, view.records.get(node)) : !triage)) return undefined;
  const lookedAt = Math.max(reviewedAt(view, node), triage && work <= triage.last ? triage.seq : 0);
  if (lookedAt <= position) return { node, had: then?.version };
  const checked = standingAt(view, node, lookedAt, scope);
  return saysTheSame(checked, now, scope) ? undefined : { node, had: (checked ?? then)?.version };
}

type Lags = Map<number, Lag[]>;

function addModelsWork(view: View, work: readonly number[], changes: readonly number[], lags: Lags): void {
  const isWork = (node: number): boolean => view.columns.underRules.values[node] === 1;
  for (const [session, nodes] of groupBy(work.filter(isWork), (node) => view.records.get(node).session)) {
    const positions = nodes.map((node) => view.records.get(node).underRules as number);
    for (const change of changes) {
      const [triage, changedAt] = [triageOf(view, change, session), view.lastEvents.values[change]];
      if (!triage && !view.columns.changed.values[change]) continue;
      const done = triage && triage.seq >= changedAt ? triage.last : -1;
      for (const [at, node] of nodes.entries()) {
        if (node <= done || positions[at] >= changedAt || node === change) continue;
        const lag = lagOf(view, node, change, triage);
        if (lag) appendTo(lags, node, lag);
      }
    }
  }
}

/** Whether a rule, as a `must`, applies to an item. */
export function reaches(view: View, rule: Version | undefined, node: number): boolean {
  if (rule?.force !== "must") return false;
  return !rule.scope || !view.columns.scoped.values[node] || meets(rule.scope, view.records.get(node).scope);
}

/** Whether a `must` reaches an item somewhere that it did not at a position. */
export function reachesSince(view: View, rule: number, seq: number, node: number): boolean {
  const [then, now] = [standingAt(view, rule, seq), standingNow(view, rule)];
  if (!reaches(view, now, node)) return false;
  return then?.force !== "must" || widensWithin(then.scope, now?.scope, view.records.get(node).scope);
}

/** The position whose rules a piece of declared work is known to fit. */
export function checkedAt(view: View, node: number): number {
  return Math.max(firstSeq(view, node), view.tables.checks.get(view.id(node))?.seq ?? 0);
}

/**
 * Lists the declared work that a new `must` reaches, since nobody can have declared an edge to a rule that did not
 * exist.
 */
function addDeclaredWork(view: View, rule: number, lags: Lags, work?: readonly number[]): void {
  const { seq = 0, size = 0 } = view.tables.newRules.get(view.id(rule)) ?? {};
  if (seq <= reviewedAt(view, rule)) return;
  const resting = view.engine.graph.downstreamOf([rule]);
  const [born, now] = [firstSeq(view, rule), standingNow(view, rule)];
  const isUnchecked = view.tables.checks.size === 0 && reviewedAt(view, rule) < born;
  for (const node of work?.filter((node) => view.columns.declared.values[node]) ?? view.columns.declared.where(1)) {
    if (node >= size || resting.has(node)) continue;
    // Most work is older than the rule, which shows without reading its record from a snapshot.
    if (isUnchecked && view.lastEvents.values[node] < born) {
      if (reaches(view, now, node)) appendTo(lags, node, { node: rule });
      continue;
    }
    const checked = Math.max(checkedAt(view, node), reviewedAt(view, rule));
    // The work may have been revised while the rule was retracted, so the position of that revision counts too.
    const rewritten = Math.max(checked, view.records.get(node).stamp.seq);
    if ([checked, rewritten].some((since) => reachesSince(view, rule, since, node)))
      appendTo(lags, node, { node: rule });
  }
}

/** Work that was made on a slice, under rules that have changed since the slice was cut. */
function addDelegatedWork(view: View, changes: readonly number[] | undefined, lags: Lags): void {
  for (const [id, { at, behind = [] }] of view.tables.checks) {
    for (const { id: name, seq } of behind) {
      const [work, node] = [view.node(id), view.node(name)];
      if (changes?.includes(node) === false || lags.get(work)?.some((lag) => lag.node === node)) continue;
      const { scope } = view.records.get(work);
      const then = standingAt(view, node, seq, scope);
      const now = standingNow(view, node, scope);
      const isSame = saysTheSame(then, now, scope) && then?.force === now?.force;
      if (!isSame && reviewedAt(view, node) < at) appendTo(lags, work, { node, had: then?.version });
    }
  }
}

/** Whether a rule that one chat heard is in the briefs of all its user's chats. */
function isForUser(view: View, node: number): boolean {
  if (view.kind(node) !== "instruction") return false;
  const { scope } = view.records.get(node);
  return scope?.user !== undefined && scope.conversation === undefined;
}

/** The items that have changed, and the new rules. A chat looks through its own, so that other chats cost it nothing. */
function changesFor(view: View, session?: string): number[] {
  const [{ changed }, { newRules }] = [view.columns, view.tables];
  const conversation = chatOf(session);
  if (conversation === undefined) return ascending(changed.where(1).concat(view.nodesOf(newRules.keys())));
  const rules = view.rulesFor("instruction", { conversation: [conversation] });
  const own = view.inSession(session as string).filter((node) => changed.values[node]);
  return ascending([...own, ...rules.filter((node) => changed.values[node] || newRules.has(view.id(node)))]);
}

/**
 * For each piece of work, in creation order, what has changed under it since anyone looked. Reopened work is included.
 */
export function lagsIn(view: View, { session, work, changes, underRules }: ReviewFilter = {}): Lags {
  const lags: Lags = new Map();
  const { columns } = view;
  const own = session === undefined ? undefined : view.inSession(session);
  const all = changes ?? changesFor(view, session);
  // A rule with no scope is in every session's brief, wherever it was heard.
  const onlyShownIn = (node: number): string | undefined =>
    columns.generalRule.values[node] ? undefined : view.records.get(node).session;
  for (const [shownIn, group] of groupBy(all, onlyShownIn)) {
    if (shownIn === undefined) addModelsWork(view, own ?? columns.underRules.where(1), group, lags);
    else if (shownIn === (session ?? shownIn)) addModelsWork(view, view.inSession(shownIn), group, lags);
    const lasting = shownIn === undefined ? [] : group.filter((node) => isForUser(view, node));
    const isInOtherChat = (node: number): boolean =>
      view.records.get(node).session !== shownIn && view.records.get(node).scope?.user !== undefined;
    if (lasting.length > 0)
      addModelsWork(view, (own ?? columns.underRules.where(1)).filter(isInOtherChat), lasting, lags);
  }
  if (!own && !underRules) {
    for (const node of all) addDeclaredWork(view, node, lags, work);
    addDelegatedWork(view, changes, lags);
  }
  const isInUse = ([node]: [number, Lag[]]): boolean => {
    const status = view.status(node);
    if (isWithdrawn(status) || status === "gone") return false;
    return view.kind(node) !== "effect" || view.records.get(node).effect?.replacedBy === undefined;
  };
  const inOrder = [...lags].filter(isInUse).sort(([a], [b]) => a - b);
  return new Map(inOrder.map(([work, own]) => [work, own.sort((a, b) => a.node - b.node)]));
}

/** The review list. Work that is reopened or stale has its own list, and is not on two. */
export function listedIn(view: View, among?: ReviewFilter): Lags {
  const stands = (node: number): boolean => view.engine.level(node) > 0 && !view.columns.stale.values[node];
  return new Map([...lagsIn(view, among)].filter(([node]) => stands(node)));
}

/** The work that is listed because of something that a transaction changed. */
export function listedBy({ view, before, events }: Draft, touched: readonly number[]): number[] {
  const hasMoved = (node: number): boolean => {
    const [old, now] = [before.get(node), view.records.get(node)];
    return !old || old.meaning !== now.meaning || old.scope !== now.scope || isPresent(old) !== isPresent(now);
  };
  const changed = touched.filter((node) => view.columns.changed.values[node] && hasMoved(node));
  const [listingRules, listedWork]: string[][] = [[], []];
  for (const event of events) {
    if (event.type === "reached" || (event.type === "triaged" && !event.upTo)) listingRules.push(event.name);
    if (event.type === "checked" && event.behind) listedWork.push(event.name);
  }
  if (changed.length + listingRules.length + listedWork.length === 0) return changed;
  const changes = ascending(changed.concat(view.nodesOf(listingRules)));
  const all = listedWork.length > 0 ? listedIn(view) : undefined;
  return ascending([
    ...listedIn(view, { changes }).keys(),
    ...view.nodesOf(listedWork).filter((node) => all?.has(node)),
  ]);
}

/** What no model has read. An effect counts once it is done, since there is nothing to read before that. */
export function unread(view: View, session?: string): number[] {
  const { columns } = view;
  const nodes = session === undefined ? columns.unread.where(1) : view.inSession(session);
  return nodes.filter(
    (node) => columns.unread.values[node] && !columns.unsettled.values[node] && !isWithdrawn(view.status(node)),
  );
}
