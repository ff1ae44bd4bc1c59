import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { EventOf } from "../../model/events.js";
import { defined, sameJson } from "../../model/json.js";
import { sameScope } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import type { VersionContent } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { describeWeakness } from "../../state/weakness.js";
import { authorityAfter, type Deciding, notesOf, requireAuthority, type Target, target } from "./context.js";
import { checkFields, type Marks, newMarks } from "./marks.js";
import { noteChecked } from "./new-rules.js";
import {
  afresh,
  asItIs,
  edgesBetween,
  type NamedSets,
  pack,
  resolve,
  setsIn,
  setsOf,
  withAnswered,
  withoutJudged,
} from "./pins.js";
import { clearDoubt } from "./standing.js";

export interface Revision extends Omit<Checked<"revise">, "op" | "id" | "supports" | "reliesOn">, Marks, NamedSets {
  /** Only marks change. Nobody has checked the item's content, so its pins are not renewed. */
  readonly marksOnly?: boolean;
  readonly fingerprint?: string;
  /** Leaving `data` out removes it. */
  readonly exactData?: boolean;
  /** It is what a later put would repeat. */
  readonly put?: boolean;
  readonly typed?: boolean;
  /** An effect follows its steps, and nobody has looked at it. */
  readonly moved?: true;
  /** The supports come from `revise`, which edits them. Unlike `reaffirm`, it does not vouch that the item holds. */
  readonly isEdit?: true;
}

const isLookedAt = ({ material, marksOnly }: Revision): boolean => material !== false && !marksOnly;
const differing = <T>(next: T, old: unknown): T | undefined => (sameJson(next, old) ? undefined : next);

/**
 * A revised item's new `underRules`. It stays as it is if no rule or observation has changed since, so a repeat writes
 * nothing.
 */
function positionAfter({ view, seen }: Deciding, { record }: Target, revision: Revision): number | undefined {
  const { underRules: since, session = "" } = record;
  if (since === undefined) return revision.underRules ? seen : undefined;
  const hasNews = (): boolean =>
    [...view.ofKind("instruction"), ...view.inSession(session)].some(
      (node) => view.lastEvents.values[node] > since && ["instruction", "observation"].includes(view.kind(node)),
    );
  return (revision.underRules ?? isLookedAt(revision)) && seen > since && hasNews() ? seen : undefined;
}

/** The meaning of a material change: that of the latest earlier version that said the same, or a new one. */
export function meaningOf(view: View, node: number, content: VersionContent): number {
  return view.records.lineage(node)?.lastWith(content)?.meaning ?? view.records.versionNumber(node) + 1;
}

type NewGrounds = Pick<EventOf<"revised">, "supports" | "selections" | "edges">;

/** What the item relies on after a revision, if that differs. */
function nextGrounds(context: Deciding, item: Target, revision: Revision, rising?: number): NewGrounds | undefined {
  const { id, node, record } = item;
  const [old, named] = [setsOf(context, node), setsIn(revision)];
  const unjudged = isLookedAt(revision) ? old.map(withoutJudged) : old;
  // With several sets, nobody has said which of them was checked.
  const sets = named ?? (old.length === 1 && isLookedAt(revision) ? [afresh(context, old[0])] : unjudged.map(asItIs));
  const next = resolve(context, id, withAnswered(context, id, sets, revision.answers ?? record.answers), rising);
  if (sameJson(next, old)) return undefined;
  const edges = edgesBetween(old, next);
  const isEdit = edges.came.length + edges.went.length > 0 || (revision.isEdit && named);
  return isEdit ? { ...pack(next), edges } : pack(next);
}

export function reviseItem(context: Deciding, item: Target, revision: Revision): void {
  const { id, node, record } = item;
  const authority = authorityAfter(context, item, revision);
  checkFields(context, id, record.kind, revision);
  if (revision.unread && record.effect?.phase === "done" && !record.unread) {
    requireAuthority(context, "user", `Saying that the result of ${quote(id)} is unread`);
  }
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
  const version = reworded || scope ? record.version + 1 : undefined;
  const { text = record.text, data = record.data, force = record.force, fingerprint = record.fingerprint } = content;
  const said = { text, data: content.noData ? undefined : data, force, fingerprint };
  const meaning = material ? meaningOf(context.view, node, said) : record.meaning;
  const grounds = nextGrounds(context, item, revision, version);
  if (material) clearDoubt(context, item, {});

  const changes = defined({
    version,
    meaning: version && meaning,
    scope,
    put: (revision.put && (version ?? record.version) !== (record.put ?? 1)) || undefined,
    typed: revision.put ? differing(revision.typed ?? false, record.typed ?? false) : undefined,
    unverified: (revision.unverified && (material || !record.unverified)) || undefined,
    title: content.text === undefined ? differing(revision.title, record.title) : revision.title,
    // Words that are stated outright replace those that were only heard.
    heard: differing(revision.heard ?? (material ? false : undefined), record.heard ?? false),
    underRules: positionAfter(context, item, revision),
  });
  Object.assign(changes, content, newMarks(revision, record));
  const event = Object.assign({ id, authority }, grounds, notesOf(revision));
  if (Object.keys(changes).length > 0) context.emit(Object.assign({ type: "revised" } as const, event, changes));
  else if (grounds || authority !== record.authority)
    context.emit({ type: "reaffirmed", ...event, moved: revision.moved });
  if (!isLookedAt(revision)) return;
  // Whoever vouches for a step's result does so for the inputs that it was last asked for with.
  const { wanted, nested, unseen } = record.step ?? {};
  if (wanted) context.emit({ type: "stepped", id, ...wanted, nested, unseen });
  noteChecked(context, item);
}

/** Changes an item's marks or supports, and does not say that anyone has looked at it. */
export function amend(context: Deciding, id: string, revision: Revision): void {
  reviseItem(context, target(context, id), { ...revision, marksOnly: true });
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
  // Even with the same supports, reaffirming lets the stored result answer a call that has another input.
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
    const advice = "Repair that first, or name its supports.";
    refuse("unsupported", `${quote(item.id)} would still not hold: ${cause}.`, advice);
  });
}
