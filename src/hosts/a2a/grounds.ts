import { isWithdrawn } from "../../core/model/item.js";
import { meets, type ScopeInput } from "../../core/model/scope.js";
import type { Command, Item, Json, Ledger, Member, Slice } from "../../index.js";
import { ANSWER, TASK } from "./extension.js";

/** What the latest slice held, and where it applies. */
export interface AcceptedSlice {
  readonly ids: ReadonlySet<string>;
  readonly scope: ScopeInput;
}

/**
 * A merge reopens the work that was done under an older `must`, edge or no edge. So that work is reopened here too:
 * otherwise its steps would be reused for ever, and no second try could mend it.
 */
export async function acceptSlice(ledger: Ledger, slice: Slice): Promise<AcceptedSlice> {
  const musts = ledger
    .items({ kind: "instruction" })
    .filter(({ accepted, force, status }) => accepted && force === "must" && !isWithdrawn(status));
  const { changed, review } = await ledger.accept(slice);
  const outdated = musts.filter(({ id, version }) => {
    const rule = ledger.get(id) as Item;
    return rule.version !== version || isWithdrawn(rule.status);
  });
  const commands = review.flatMap((id): Command[] => {
    const { scope, supports, selections = [], accepted } = ledger.get(id) as Item;
    const pins = outdated.filter((rule) => meets(rule.scope, scope)).map(({ id, version }) => ({ id, version }));
    if (accepted || pins.length === 0) return [];
    const sets = (supports.length > 0 ? supports : [[]]).map((members, place) => [
      ...members,
      ...selections.filter(({ set }) => set === place),
      ...pins,
    ]);
    return [{ op: "revise", id, supports: sets }];
  });
  if (commands.length > 0) await ledger.apply(commands);
  return { ids: new Set(changed.map(({ id }) => id)), scope: slice.scope };
}

/** What the work is told and did not ask for: its task, and the rules that it was given. */
export async function recordTask(ledger: Ledger, texts: readonly string[], given?: AcceptedSlice): Promise<Item[]> {
  await ledger.put({ id: TASK, kind: "observation", text: texts.filter(Boolean).join("\n\n"), scope: given?.scope });
  // Doubt about a rule must not keep the work from acting.
  const rules = ledger.items({ kind: "instruction", status: "valid" }).filter(({ id }) => given?.ids.has(id));
  return [ledger.get(TASK) as Item, ...rules];
}

/** What a stale effect was done on. Its stored result is what the work was given, so the answer rests on that too. */
function outdatedGrounds(ledger: Ledger): Member[] {
  const own = ledger.status().stale.filter((id) => !ledger.get(id)?.accepted);
  return own.flatMap((id) => ledger.grounds(id)[0].map(({ id, version }) => ({ id, version })));
}

/** The answer sums up the slice and all the work, so it holds only while they do. */
export async function recordAnswer(ledger: Ledger, answer: Json | undefined, given?: AcceptedSlice): Promise<void> {
  const pins = ledger
    .items()
    .filter(({ id, accepted }) => (accepted ? given?.ids.has(id) : id !== ANSWER))
    .filter(({ status }) => !isWithdrawn(status) && status !== "gone")
    .map(({ id, version }) => ({ id, version }));
  const content = typeof answer === "string" ? { text: answer } : { text: "", data: answer };
  await ledger.apply(answering(ANSWER, content, [...pins, ...outdatedGrounds(ledger)], given?.scope));
}

/** Puts an answer on these pins, and on there being no other rule or criterion in its task's scope. */
export function answering(
  id: string,
  content: { text: string; data?: Json; session?: string; reason?: string },
  pins: readonly Member[],
  scope?: ScopeInput,
): Command[] {
  const noOthers = (["instruction", "criterion"] as const).map((kind) => ({ all: { kind, scope } }));
  return [
    { op: "put", id, kind: "artifact", ...content, scope },
    // The same answer on other grounds is a repeat, which would keep the old ones.
    { op: "revise", id, reliesOn: [...pins, ...noOthers], reason: content.reason },
  ];
}
