import { isOut } from "../../agent/findings/dialogue.js";
import type { Ruling } from "../../agent/findings/finding.js";
import { termsOf } from "../../agent/findings/rules.js";
import type { Item } from "../../index.js";
import type { CodingSession } from "../session.js";
import { guardsOf } from "./guards.js";
import { isGuarding } from "./prohibitions.js";

/** Work that kept to a ban is not made wrong by a leave, so lifting one leaves nothing to look at. */
export async function passLiftedBans({ ledger, folder }: CodingSession, rulings: readonly Ruling[]): Promise<void> {
  const lifted = rulings.filter(
    ({ does, id }) => does === "lifts" && guardsOf(ledger, ledger.get(id) as Item, folder).some(isGuarding),
  );
  if (lifted.length > 0) await ledger.apply(lifted.map(({ id }) => ({ op: "reviewed", id })));
}

/**
 * Dropping a rule that was only heard says that it never was one, so the files that seemed to rely on it need no look.
 * And a rule that has come to last is freed of its session.
 */
export async function tidyHeardRules({ user, ledger }: Pick<CodingSession, "user" | "ledger">): Promise<void> {
  const rules = user.items({ kind: "instruction" });
  const hasReopened = (id: string): boolean => user.dependents(id).some((each) => isOut(user.get(each) as Item));
  const dropped = rules.filter(
    ({ id, heard, retraction }) => heard && retraction && !retraction.source && hasReopened(id),
  );
  if (dropped.length > 0) await ledger.apply(dropped.map(({ id }) => ({ op: "reviewed", id })));
  const lasting = rules.filter(
    ({ id, scope, session, heard, status }) =>
      session && scope.session?.[0] === session && status === "valid" && (!heard || termsOf(user, id).lasts),
  );
  for (const { id, heard } of lasting) {
    // Widening the rule's scope lists the work so far, which kept to it already. Entries from an earlier change must stay.
    const isSettled = !hasReopened(id) && !user.status().review.some(({ rules }) => rules.includes(id));
    await user.revise(id, { scope: {}, heard, material: false });
    if (isSettled) await user.reviewed(id);
  }
}
