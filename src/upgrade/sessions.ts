// Before format 3 no item named its session. One that goes on after the upgrade has its items marked, once.

import type { LiveSession } from "../agent/live.js";
import { fieldsOf } from "../agent/loose.js";
import { isValue } from "../agent/names.js";
import type { Session } from "../agent/session.js";
import { isWithdrawn } from "../core/model/item.js";
import type { Command, Item } from "../index.js";

/** The work comes under all that the session holds now. What changed before lists nothing. */
export async function adopt({ user, name: session }: Session, items: readonly Item[]): Promise<void> {
  const own = items.filter((item) => item.session === undefined && item.authority !== "system" && !item.accepted);
  const isWork = ({ kind, data, underRules }: Item): boolean =>
    underRules === undefined &&
    (kind === "effect" || fieldsOf(data).tool !== undefined || fieldsOf(data).speaker === "agent");
  const hasChanged = ({ kind, version, status }: Item): boolean =>
    kind === "observation" && (version > 1 || isWithdrawn(status));
  await user.apply([
    ...own.map(
      (item): Command => ({
        op: "revise",
        id: item.id,
        session,
        authority: item.authority,
        ...(isWork(item) && { underRules: true }),
      }),
    ),
    ...own.filter(hasChanged).map(({ id }): Command => ({ op: "triage", id, session, upTo: own[own.length - 1].id })),
  ]);
}

/** Marks what a chat or a coding session has recorded since its first message. */
export function adoptLive(session: LiveSession, first: Item, isStep: (item: Item) => boolean): Promise<void> {
  const prompts = new Set(session.promptIds());
  const isOwn = (item: Item): boolean =>
    item.kind === "instruction"
      ? item.heard === true && prompts.has(item.provenance.source ?? "")
      : (isStep(item) || isValue(item.id)) && session.owns(item);
  return adopt(session, [first, ...session.ledger.items({ after: first.id })].filter(isOwn));
}
