import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { EventOf } from "../../model/events.js";
import type { Force, Kind } from "../../model/item.js";
import { defined, sameJson } from "../../model/json.js";
import type { Probe } from "../../model/probe.js";
import { sameScope } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import type { Content } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { describeWeakness } from "../../state/weakness.js";
import { authorityAfter, type Deciding, notesOf, requireAuthority, type Target, target } from "./context.js";
import { noteChecked } from "./new-rules.js";
import { checkOrder } from "./order.js";
import {
  afresh,
  asItIs,
  edgesBetween,
  type Grounds,
  newSets,
  pack,
  resolve,
  type Sets,
  type SupportSet,
  setsIn,
  setsOf,
  withAnswered,
  withoutJudged,
} from "./pins.js";
import { clearDoubt } from "./standing.js";

export type Revision = Omit<Checked<"revise">, "op" | "id" | "supports" | "reliesOn"> & {
  readonly supports?: Sets;
  readonly reliesOn?: Sets[number];
  /** Nobody has looked at what the item says, so it stays on the pins that it has. */
  readonly marksOnly?: boolean;
  readonly fingerprint?: string;
  readonly probe?: Probe;
  readonly answers?: string;
  /** Leaving `data` out removes it. */
  readonly exactData?: boolean;
  readonly put?: true;
  /** An effect follows its steps, and nobody has looked at it. */
  readonly moved?: true;
  /** Nobody says that the item holds on the supports that this names. */
  readonly isEdit?: true;
};

export function checkForce(id: string, kind: Kind, force: Force | undefined): void {
  if (force && kind !== "instruction")
    refuse("invalid", `Only an instruction has a force, and ${quote(id)} is not one.`);
}

export function checkHeard(id: string, kind: Kind, heard: boolean | undefined): void {
  if (heard && kind !== "instruction")
    refuse("invalid", `Only an instruction can be heard, and ${quote(id)} is not one.`);
}

/** The position that the item is under after a revision, unless nothing that it could be under has happened since. */
function positionAfter({ view, seen }: Deciding, { record }: Target, revision: Revision): number | undefined {
  const { underRules: since, session } = record;
  if (since === undefined) return revision.underRules ? seen : undefined;
  const hasNews = (): boolean =>
    [...view.ofKind("instruction"), ...(view.indexes.sessions.get(session ?? "") ?? [])].some(
      (node) => view.lastEvents.values[node] > since && ["instruction", "observation"].includes(view.kind(node)),
    );
  return (revision.underRules ?? isLookedAt(revision)) && seen > since && hasNews() ? seen : undefined;
}

const isLookedAt = ({ material, marksOnly }: Revision): boolean => material !== false && !marksOnly;

/** The meaning of a material change: that of the latest earlier version that said the same, or a new one. */
export function meaningOf(view: View, node: number, content: Content): number {
  return view.records.lineage(node)?.lastWith(content)?.meaning ?? view.records.get(node).version + 1;
}

export function checkRivals(context: Deciding, id: string, kind: Kind, { about, contradicts }: Revision): void {
  if (kind === "effect" && (about || contradicts?.length)) {
    refuse("invalid", `${quote(id)} is an effect, which stands by its phase: it has no "about" or "contradicts".`);
  }
  if (!contradicts) return;
  if (contradicts.includes(id)) refuse("invalid", `${quote(id)} cannot contradict itself.`);
  context.atEnd(() => {
    for (const rival of contradicts) {
      if (context.view.kind(context.view.node(rival)) !== "effect") continue;
      refuse("invalid", `${quote(id)} contradicts ${quote(rival)}, which is an effect.`, "Settle that instead.");
    }
  });
}

type Regrounding = Grounds & Pick<EventOf<"revised">, "edges">;

/** What the item relies on after a revision, if that differs. */
function nextGrounds(context: Deciding, item: Target, revision: Revision, rising?: number): Regrounding | undefined {
  const { id, node, record } = item;
  const old = setsOf(context, node);
  // With several sets, nobody has said which of them was checked.
  const unjudged = (set: SupportSet) => asItIs(withoutJudged(set));
  const isChecked = old.length === 1 && isLookedAt(revision);
  const sets =
    setsIn(revision) ?? (isChecked ? [afresh(context, old[0])] : old.map(isLookedAt(revision) ? unjudged : asItIs));
  const next = resolve(context, id, withAnswered(context, id, sets, revision.answers ?? record.answers), rising);
  if (sameJson(next, old)) return undefined;
  const edges = edgesBetween(old, next);
  const isEdit = edges.came.length + edges.went.length > 0 || (revision.isEdit && setsIn(revision) !== undefined);
  return isEdit ? { ...pack(next), edges } : pack(next);
}

export function reviseItem(context: Deciding, item: Target, revision: Revision): void {
  const { id, node, record } = item;
  const authority = authorityAfter(context, item, revision);
  checkForce(id, record.kind, revision.force);
  checkRivals(context, id, record.kind, revision);
  if (revision.unread && record.effect?.phase === "done" && !record.unread)
    requireAuthority(context, "user", `Saying that the result of ${quote(id)} is unread`);
  checkHeard(id, record.kind, revision.heard);
  checkOrder(context, id, record.kind, revision.after);
  if (record.effect && (revision.unverified || revision.expiresAt)) {
    refuse("invalid", `${quote(id)} is an effect, which stands by its phase: it has no expiry or "unverified".`);
  }
  const differing = <T>(next: T, old: unknown): T | undefined => (sameJson(next, old) ? undefined : next);
  const content = defined({
    text: differing(revision.text, record.text),
    data: differing(revision.data, record.data),
    force: differing(revision.force, record.force),
    fingerprint: differing(revision.fingerprint, record.fingerprint),
    noData: (revision.exactData && revision.data === undefined && record.data !== undefined) || undefined,
  });
  if (content.force && revision.material === false) {
    refuse("invalid", `Changing the force of ${quote(id)} is always material.`);
  }

  const reworded = Object.keys(content).length > 0;
  const material = reworded && revision.material !== false;
  const scope = revision.scope && !sameScope(revision.scope, record.scope) ? revision.scope : undefined;
  const rising = reworded || scope ? { id, version: record.version + 1 } : undefined;
  const said = { ...record, ...content, text: content.text ?? record.text, ...(content.noData && { data: undefined }) };
  const meaning = material ? meaningOf(context.view, node, said) : record.meaning;
  const grounds = nextGrounds(context, item, revision, rising?.version);
  if (material) clearDoubt(context, item, {});

  const changes = defined({
    ...content,
    ...(rising && { version: rising.version, meaning }),
    scope,
    put: (revision.put && (rising?.version ?? record.version) !== (record.put ?? 1)) || undefined,
    unverified: (revision.unverified && (material || !record.unverified)) || undefined,
    probe: differing(revision.probe, record.probe),
    expiresAt: differing(revision.expiresAt, record.expiresAt ?? null),
    title: content.text === undefined ? differing(revision.title, record.title) : revision.title,
    answers: differing(revision.answers, record.answers),
    about: differing(revision.about, record.about ?? null),
    contradicts: differing(revision.contradicts, record.contradicts ?? []),
    after: differing(revision.after, record.after ?? []),
    // Words that are stated outright replace those that were only heard.
    heard: differing(revision.heard ?? (material ? false : undefined), record.heard ?? false),
    underRules: positionAfter(context, item, revision),
    session: differing(revision.session, record.session),
    unread: differing(revision.unread, record.unread ?? false),
    pinned: differing(revision.pinned, record.pinned ?? false),
  });
  const event = { id, authority, ...grounds, ...notesOf(revision) };
  if (Object.keys(changes).length > 0) context.emit({ type: "revised", ...event, ...changes });
  else if (grounds || authority !== record.authority)
    context.emit({ type: "reaffirmed", ...event, moved: revision.moved });
  // Whoever vouches for a step's result does so for the inputs that it was last asked for with.
  const { wanted, nested, unseen } = record.step ?? {};
  if (wanted && isLookedAt(revision)) context.emit({ type: "stepped", id, ...wanted, nested, unseen });
  if (isLookedAt(revision)) noteChecked(context, item);
}

export function revise(context: Deciding, command: Checked<"revise">): void {
  const { id, text, data, noData, force, scope, supports, reliesOn } = command;
  if (noData && data !== undefined) refuse("invalid", `To revise ${quote(id)}, give "data" or "noData", not both.`);
  const marksOnly = !noData && [text, data, force, scope, supports, reliesOn].every((field) => field === undefined);
  reviseItem(context, target(context, id, command), { marksOnly, exactData: noData, isEdit: true, ...command });
}

export function reaffirm(context: Deciding, command: Checked<"reaffirm">): void {
  const item = target(context, command.id, command);
  reviseItem(context, item, command);
  const { effect, authority } = context.view.records.get(item.node);
  // Even on the same supports, this says that what was done will do for a call with another input.
  if (effect?.phase === "done" && effect.input !== undefined && effect.series === undefined && !effect.reaffirmed) {
    context.emit({ type: "reaffirmed", id: item.id, authority, ...notesOf(command) });
  }
  checkHolds(context, item);
}

export function checkHolds(context: Deciding, item: Target): void {
  const { view } = context;
  context.atEnd(() => {
    if (view.status(item.node) !== "reopened" && !view.columns.stale.values[item.node]) return;
    const cause = describeWeakness(view, item.node, 1);
    refuse(
      "unsupported",
      `${quote(item.id)} would still not hold: ${cause}.`,
      "Repair that first, or name its supports.",
    );
  });
}

export function justify(context: Deciding, command: Checked<"justify">): void {
  const item = target(context, command.id, command);
  const { id, node, record } = item;
  authorityAfter(context, item, command);
  const { view, draft } = context;
  if (draft.keepsSets(node) ? !view.engine.graph.hasSets(node) : draft.pins(node).length === 0) {
    refuse("invalid", `${quote(id)} is a foundation, and holds by itself.`, "Revise it to make it rely on something.");
  }
  const sets = setsIn(command);
  if (!sets?.length) refuse("invalid", `To justify ${quote(id)}, name a support set in reliesOn or supports.`);
  const added = newSets(context, node, resolve(context, id, withAnswered(context, id, sets, record.answers)));
  if (added.length > 0) context.emit({ type: "justified", id, ...pack(added), ...notesOf(command) });
}
