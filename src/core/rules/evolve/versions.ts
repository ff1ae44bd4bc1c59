import { outranks } from "../../model/authority.js";
import { refuse } from "../../model/errors.js";
import { type EventOf, meansNoMark } from "../../model/events.js";
import { isBound, isInferred, type Supports } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { isEverywhere } from "../../model/scope.js";
import type { PlacedSelection } from "../../model/selection.js";
import { quote } from "../../model/wording.js";
import type { Draft, Patch } from "../../state/draft.js";
import { type ItemRecord, isPresent, MARKS, PLAIN_MARKS, provenanceOf } from "../../state/record.js";
import type { ItemEvolvers } from "./evolvers.js";

/** The fields that a record takes from `recorded` and `revised` as they come. */
const TAKEN = new Set([
  ...PLAIN_MARKS,
  ...["text", "force", "fingerprint", "authority", "title", "heard", "underRules", "unverified", "typed"],
]);

function fieldsOf(event: EventOf<"recorded" | "revised">, draft: Draft, old?: ItemRecord): Patch {
  const fields: Record<string, unknown> = {};
  for (const key in event) {
    const value = event[key as keyof typeof event];
    if (value !== undefined && TAKEN.has(key)) fields[key] = meansNoMark(value) ? undefined : value;
  }
  if (event.data !== undefined) fields.data = event.data;
  if (event.scope) fields.scope = isEverywhere(event.scope) ? undefined : event.scope;
  if (event.expiresAt !== undefined) fields.expired = undefined;
  if (event.probe) fields.confined = outranks("user", draft.stamp.actor.authority) || undefined;
  if (event.derived) fields.step = old?.step ?? {};
  return fields;
}

/** Nothing, unless the event makes a new version. */
export function nextVersion(
  event: EventOf<"revised" | "probed" | "reverted">,
  old: ItemRecord,
  { stamp }: Draft,
): Patch {
  const { version, meaning, source, reason } = event;
  if (version === undefined || meaning === undefined) return {};
  if (version <= old.version) refuse("invalid", `An item cannot go back to version ${version}.`);
  return { version, meaning, stamp, source, reason };
}

/** What a record holds of its support sets. The engine holds the rest. */
function groundsIn(supports: Supports, selections?: readonly PlacedSelection[]): Patch {
  const inferred = supports.some((set) => set.some(isInferred)) ? supports.flat().filter(isInferred) : undefined;
  return { inferred, selections: selections?.length ? selections : undefined };
}

function repin(draft: Draft, node: number, supports: Supports, selections?: readonly PlacedSelection[]): Patch {
  draft.setPins(node, supports);
  return groundsIn(supports, selections);
}

export function recorded(event: EventOf<"recorded">, draft: Draft): void {
  const { id, kind, text, authority, supports, source, reason, rivalries, formerSession } = event;
  const { view, stamp } = draft;
  if (view.ids.find(id) !== undefined) refuse("exists", `${quote(id)} is recorded twice.`);
  const first = { kind, text, authority, version: 1, meaning: 1, stamp, seq: stamp.seq };
  const rare = defined({ source, reason, rivalries, formerSession, put: event.put && 1 });
  const grounds = supports && defined(repin(draft, view.size, supports, event.selections));
  draft.create(id, Object.assign(first, fieldsOf(event, draft), rare, grounds));
}

/** An item arrives in a slice, or a newer slice updates it. Disputes raised here outlast the update. */
export function accepted(event: EventOf<"accepted">, draft: Draft): void {
  const { view, stamp } = draft;
  const { id, kind, text, data, force, scope, fingerprint, version, meaning, authority, answers, pinned } = event;
  const { expiresAt, about, contradicts, after, phase, input, result, origin, saidAt, status, supports } = event;
  const disputes = event.disputes?.map(({ actor, authority, reason }) => ({
    ...provenanceOf({ ...stamp, actor }, { reason }),
    authority,
  }));
  const old = view.recordOf(id);
  const record: ItemRecord = {
    ...(old && (old.expiresAt === expiresAt ? old : { disputes: old.disputes })),
    ...{ kind, text, data, force, scope, fingerprint, version, meaning, authority },
    ...{ answers, pinned, expiresAt, about, contradicts, after },
    effect: phase && defined({ phase, input, result }),
    accepted: defined({ origin, saidAt, status, supports, selections: event.selections, disputes }),
    stamp: old?.version === version ? old.stamp : stamp,
    seq: stamp.seq,
  };
  if (old) draft.replace(view.node(id), record);
  else draft.create(id, record);
  draft.setPins(view.node(id), event.links);
}

function isTrimmed({ supports, put }: EventOf<"revised">, old: ItemRecord, draft: Draft, node: number): boolean {
  if (put || old.step || old.effect) return false;
  if (old.trimmed || !supports) return old.trimmed === true;
  const kept = new Set(supports.flat().map(({ id }) => id));
  return draft.pins(node).some((set) => set.some(({ id, inferred }) => !inferred && !kept.has(id)));
}

/** Remembers the version that a rewind gave up, for briefs to warn of. Observations and rules are not attempts. */
function giveUp({ id, reason }: EventOf<"reverted" | "rewound">, old: ItemRecord, draft: Draft): void {
  const { kind, version, redacted } = old;
  if (redacted || !isPresent(old) || !(isBound(kind) || kind === "assumption")) return;
  const earlier = draft.view.tables.givenUp.get(id) ?? [];
  draft.setRow("givenUp", id, [...earlier, { version, seq: draft.stamp.seq, reason }]);
}

/** The events that change what an item says, or what it relies on. */
export const VERSIONS = {
  revised(event, old, draft, node): Patch {
    // New words drop the old title, which summed up the old ones.
    const title = event.text === undefined ? old.title : undefined;
    return Object.assign(
      { trimmed: isTrimmed(event, old, draft, node) || undefined, title },
      nextVersion(event, old, draft),
      fieldsOf(event, draft, old),
      event.noData && { data: undefined },
      event.put && { put: event.version ?? old.version },
      event.supports && repin(draft, node, event.supports, event.selections),
    );
  },
  reaffirmed: (event, old, draft, node): Patch => ({
    ...VERSIONS.revised({ ...event, type: "revised" }, old, draft, node),
    ...(old.effect?.phase === "done" && { effect: { ...old.effect, reaffirmed: event.moved ? undefined : true } }),
  }),
  justified({ supports, selections = [] }, old, draft, node) {
    if (!old.selections && selections.length === 0) {
      draft.addPins(node, supports);
      return groundsIn([old.inferred ?? [], ...supports]);
    }
    const sets = draft.pins(node);
    const added = selections.map((selection) => ({ ...selection, set: sets.length + selection.set }));
    return repin(draft, node, [...sets, ...supports], [...(old.selections ?? []), ...added]);
  },
  reverted(event, old, draft, node) {
    if (event.version !== undefined && event.meaning !== old.meaning) giveUp(event, old, draft);
    const content = event.version === undefined ? [] : (["text", "data", "force", "fingerprint", "scope"] as const);
    const state = Object.fromEntries([...content, ...MARKS].map((key) => [key, event[key]]));
    return { ...nextVersion(event, old, draft), ...state, ...repin(draft, node, event.supports, event.selections) };
  },
  rewound(event, old, draft) {
    giveUp(event, old, draft);
    return { retraction: provenanceOf(draft.stamp, event), rewound: true, supersededBy: undefined, swept: undefined };
  },
} satisfies Partial<ItemEvolvers>;
