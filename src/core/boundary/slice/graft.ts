import { outranks } from "../../model/authority.js";
import { getOrMake } from "../../model/collections.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { isBound, isWithdrawn, type Pin } from "../../model/item.js";
import { meets } from "../../model/scope.js";
import type { Selection } from "../../model/selection.js";
import type { ReturnedItem, Slice, SliceResult } from "../../model/slice.js";
import { quote } from "../../model/wording.js";
import { versionsOf } from "../../reads/items.js";
import { type Deciding, target } from "../../rules/decide/context.js";
import { asItIs, type Sets, unpack } from "../../rules/decide/pins.js";
import { recordOrPut } from "../../rules/decide/record.js";
import { reviseItem } from "../../rules/decide/revise.js";
import { clearDoubt, dispute, withdraw } from "../../rules/decide/standing.js";
import { isRun } from "../../state/owners.js";
import type { ItemRecord } from "../../state/record.js";
import { contentKey, delegateSource } from "./delegates.js";

/** The steps of a merge. `since` is the position in the delegate's history that the last merge reached. */
export function graftInto(context: Deciding, result: SliceResult, slice: Slice, prefix: string, since: number) {
  const { view } = context;
  const delegate = delegateSource(result.origin);
  const work = new Map(result.items.map((item) => [item.id, item]));
  const musts = slice.items.filter(
    (item) => item.force === "must" && !isWithdrawn(item.status) && item.delegate !== result.origin,
  );
  /** By the delegate's id: the sender's number for each of the item's versions. */
  const numbering = new Map<string, Map<number, number>>();

  /** Whether to bring an item in. If the sender has corrected it, only new content from the delegate replaces that. */
  function isNews(item: ReturnedItem): boolean {
    const node = view.ids.find(idOf(item.id));
    if (node !== undefined && wasRewound(node)) return true;
    if (item.seq <= since) return false;
    if (node === undefined || item.phase || saysMore(item)) return true;
    const { source, retraction, redacted, authority } = view.records.get(node);
    const isCorrected = source !== delegate || (retraction && retraction.source !== delegate);
    return !isCorrected && !redacted && !outranks(authority, "agent");
  }

  /** Writes an item's content, and those of its outdated versions that other merged items pin. */
  function place(item: ReturnedItem, { id, kind, authority, unverified }: Checked<"put">): void {
    const node = view.ids.find(id);
    const versions = node === undefined ? [] : versionsOf(view, node);
    const known = new Set(versions.map(contentKey));
    let material: false | undefined;
    if (node !== undefined) {
      const old = target(context, id);
      if (old.record.kind !== kind || (versions[0].source !== delegate && !old.record.redacted)) {
        refuse("exists", `${quote(id)} exists here.`, "Give the merge a prefix.");
      }
      if (old.record.rewound) context.emit({ type: "revived", id });
      const isNew = saysMore(item);
      if (!isNew && old.record.source === delegate && old.record.force === item.force) material = false;
      if (kind !== "effect" && (isNew || !isDoubtedHere(old.record))) clearDoubt(context, target(context, id), {});
    }
    for (const wording of [...(item.earlier ?? []), item]) {
      const { text, data, force, scope, fingerprint } = wording;
      const fields = { text, data, force, scope, authority, source: delegate, pinned: item.pinned ?? false };
      if (view.ids.find(id) === undefined) {
        const sighting = fingerprint === undefined ? undefined : ({ outcome: "found", fingerprint } as const);
        const attempt = kind === "effect" ? ({ phase: "in-doubt", input: item.input } as const) : undefined;
        const run = isRun(slice.session) ? { session: slice.session } : undefined;
        recordOrPut(context, { op: "record", id, kind, ...run, ...fields, ...attempt, sighting });
      } else if (wording === item || !known.has(contentKey(wording))) {
        // An outdated version has another meaning, so neither it nor the version after it is a mere rewording.
        if (wording !== item) material = undefined;
        reviseItem(context, target(context, id), { ...fields, fingerprint, material, exactData: true });
      }
    }
    if (unverified || item.expiresAt)
      reviseItem(context, target(context, id), { authority, unverified, expiresAt: item.expiresAt });
  }

  /** Gives an item its pins, and the standing that it had with the delegate. It runs once every item is placed. */
  function connect(item: ReturnedItem, { id, authority }: Checked<"put">): void {
    const answers = item.answers === undefined ? undefined : idOf(item.answers);
    const rivalry = { about: item.about ?? null, contradicts: knownOf(item.contradicts) };
    const after = knownOf(item.after);
    reviseItem(context, target(context, id), {
      supports: supportsOf(item),
      ...rivalry,
      after,
      answers,
      authority,
    });
    if (item.outdated) context.emit({ type: "stepped", id, wanted: { inputs: delegate } });
    const { record } = target(context, id);
    if (item.phase) {
      const phase = item.phase === "running" ? "in-doubt" : item.phase;
      const ours = record.effect?.phase;
      // The delegate cannot know that the sender has since settled the effect as done, or compensated it.
      const isBehind = ours === "compensated" || (ours === "done" && phase === "in-doubt");
      if (phase !== ours && !isBehind) context.emit({ type: "settled", id, phase, result: item.result });
      return;
    }
    if ((item.status === "gone") !== (record.trouble === "gone")) {
      context.emit({ type: "probed", id, outcome: item.status === "gone" ? "gone" : "found" });
    }
    for (const { reason } of item.disputes ?? []) raise(id, reason);
    const by = item.supersededBy === undefined ? undefined : idOf(item.supersededBy);
    if (isWithdrawn(item.status)) withdraw(context, target(context, id), { authority, source: delegate }, by);
  }

  /** Raises the delegate's new disputes of what it was given, and clears those that it has dropped. */
  function doubt(disputes: SliceResult["disputes"]): void {
    const given = new Map(slice.items.map(({ id, meaning }) => [id, meaning]));
    for (const { id, seq, reason } of disputes) {
      const { meaning } = view.records.get(view.node(id));
      // A correction made meanwhile has answered the dispute.
      if (seq > since && (given.get(id) ?? meaning) === meaning) raise(id, reason);
    }
    const disputed = new Set(disputes.map(({ id }) => id));
    for (const id of given.keys()) {
      const { disputes: open, retraction, unverified, trouble } = view.records.get(view.node(id));
      // `clearDoubt` clears every doubt on an item, so it is used only where the delegate's disputes are the only ones.
      const isOnlyDoubt = open?.every(({ source }) => source === delegate) && !(retraction || unverified || trouble);
      if (isOnlyDoubt && !disputed.has(id) && !work.has(id)) {
        clearDoubt(context, target(context, id), { source: delegate });
      }
    }
  }

  /** Whether an item's last event was a rewind that took back the delegate's content. */
  function wasRewound(node: number): boolean {
    const { rewound, stamp, retraction } = view.records.get(node);
    if (rewound) return true;
    const last = view.tables.givenUp.get(view.id(node))?.at(-1);
    return !retraction && last?.seq === stamp.seq && view.records.version(node, last.version)?.source === delegate;
  }

  function saysMore({ changedAt, seq }: ReturnedItem): boolean {
    return (changedAt ?? seq) > since;
  }

  function isDoubtedHere({ disputes = [] }: ItemRecord): boolean {
    return disputes.some(({ source }) => source !== delegate);
  }

  function raise(id: string, reason: string | undefined): void {
    dispute(context, { op: "dispute", id, reason, source: delegate });
  }

  function supportsOf(item: ReturnedItem): Sets {
    const sets = unpack(item).map(({ pins, selections }) => ({
      pins: pins.map((pin) => pinOf(pin)),
      selections: selections.flatMap((selection) => selectionsOf(selection)),
    }));
    if (!isBound(item.kind)) return sets.map(asItIs);
    const reaching = musts.filter(({ scope }) => meets(scope, item.scope));
    const rules = new Map([...reaching, ...(item.heeded ?? [])].map(({ id, version }) => [id, { id, version }]));
    if (rules.size === 0) return sets.map(asItIs);
    return (sets.length > 0 ? sets : [{ pins: [], selections: [] }]).map((set) => {
      const named = new Set(set.pins.map(({ id }) => id));
      return [...asItIs(set), ...[...rules.values()].filter(({ id }) => !named.has(id))];
    });
  }

  /**
   * Carries a delegate's selection over. Items that have come to match here since the slice was cut then reopen the
   * work.
   */
  function selectionsOf(selection: Selection): Selection[] {
    const { seq: since } = slice;
    if ("unless" in selection) return [{ unless: idOf(selection.unless) }];
    if ("pinned" in selection) return [{ ...selection, pinned: selection.pinned.map((pin) => pinOf(pin)), since }];
    const { all } = selection;
    // The delegate's own matches have other ids here.
    const selectors = all.prefix && prefix ? [all, { ...all, prefix: prefix + all.prefix }] : [all];
    const named = selection.named?.map((id) => idOf(id));
    return selectors.map((selector) => ({ all: selector, ...(named && { named }), since }));
  }

  /** The sender's ids for some of the delegate's, without those that the sender lacks. */
  function knownOf(ids: readonly string[] = []): string[] {
    return ids.map((id) => idOf(id)).filter((id) => view.ids.find(id) !== undefined);
  }

  function idOf(id: string): string {
    return work.has(id) ? prefix + id : id;
  }

  /**
   * A pin to an item of the slice keeps its version. A pin to the delegate's own work takes the number that the version
   * has here.
   */
  function pinOf(pin: Pin): Pin {
    const member = work.get(pin.id);
    if (!member) return pin;
    const numbers = getOrMake(numbering, pin.id, () => numbersOf(member));
    return { ...pin, id: idOf(pin.id), version: numbers.get(pin.version) ?? numbers.get(member.version) ?? 1 };
  }

  function numbersOf(member: ReturnedItem): Map<number, number> {
    const versions = versionsOf(view, view.node(idOf(member.id)));
    const ours = new Map(versions.map((version) => [contentKey(version), version.version]));
    // A version that is missing here was redacted, or kept out by the sender's correction.
    const last = versions.findLast(({ source }) => source === delegate)?.version ?? 1;
    const theirs = [member, ...(member.earlier ?? [])];
    return new Map(theirs.map((wording) => [wording.version, ours.get(contentKey(wording)) ?? last]));
  }

  return { isNews, place, connect, doubt };
}
