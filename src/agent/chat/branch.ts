// An edit takes some messages out of the chat, and with them all that came of them.
import { isWithdrawn, type Pin } from "../../core/model/item.js";
import type { Command, Item } from "../../index.js";
import { wordsOfMessage } from "../findings/values.js";
import { suggestion } from "../inference/infer.js";
import { isAnswer, type RunSession } from "../live.js";
import { isValue } from "../names.js";
import { askersOf } from "./askers.js";

/** Gives a rule or a value the wording that it had before these messages, or puts it out if it had none. */
function takingBack({ ledger }: RunSession, item: Item, gone: ReadonlySet<string>, notes: object): Command[] {
  const { id, heard, retraction, provenance } = item;
  const isLifted = gone.has(retraction?.source ?? "");
  if (retraction && !isLifted) return [];
  const earlier = ledger.versions(id).findLast((version) => !gone.has(version.provenance.source ?? ""));
  if (!earlier) return isLifted ? [] : [{ op: "retract", id, ...notes }];
  const back: Command[] = isLifted
    ? [{ op: "confirm", id }, ...(heard ? [{ op: "revise", id, heard } as const] : [])]
    : [];
  if (!gone.has(provenance.source ?? "")) return back;
  const { source } = earlier.provenance;
  const reliesOn = source && ledger.get(source) ? wordsOfMessage(source) : [];
  return [...back, { op: "revise", id, text: earlier.text, heard, reliesOn, source, authority: item.authority }];
}

/**
 * Withdraws some messages, their rules, their corrections and the replies to them. What was done for them has happened,
 * and is stale. A lookup's answer is as true as it was. `by` is the message that takes their place.
 */
export function withdrawing(session: RunSession, messages: readonly Item[], by: string): Command[] {
  const { ledger } = session;
  const notes = { reason: "The user replaced the message", source: by };
  const gone = new Set(messages.map(({ id }) => id));
  const since = session.find({ after: messages[0].id }).filter(({ status }) => !isWithdrawn(status));
  const isTheirs = ({ id, kind }: Item): boolean =>
    kind === "handoff" || (kind === "artifact" && gone.has(id.slice(0, id.lastIndexOf(":reply-"))));
  const changed = ledger
    .changesSince(messages[0].provenance.seq)
    .map(({ id }) => ledger.get(id) as Item)
    .filter((item) => (item.heard || isValue(item.id)) && session.sees(item));
  const out = [
    ...[...messages, ...since.filter(isTheirs)].map(({ id }): Command => ({ op: "retract", id, ...notes })),
    ...changed.flatMap((item) => takingBack(session, item, gone, notes)),
  ];
  const fallen = out.flatMap((command) => (command.op === "retract" ? command.id : []));
  const isFallen = ({ id }: Pin): boolean => fallen.includes(id);
  const edges = since.flatMap((item): Command[] => {
    const { id, kind, supports, compensates } = item;
    const askers = kind === "effect" ? (askersOf(session, item).messages ?? []) : [];
    // One from an earlier release does not say who asked, but came after the first of them.
    const asked = suggestion(askers.at(-1) ?? messages[0].id, "request", "it was asked for here");
    if (kind === "effect" && compensates === undefined && askers.every((asker) => gone.has(asker)))
      return [{ op: "infer", id, add: [asked] }];
    const drop = isAnswer(item) || kind === "effect" ? supports.flat().filter(isFallen) : [];
    return drop.length > 0 ? [{ op: "infer", id, drop: drop.map((pin) => pin.id) }] : [];
  });
  const said = out.flatMap((command) => ("id" in command && command.id && ledger.get(command.id)) || []);
  const passing = new Set(said.flatMap(({ id, kind }) => (kind === "artifact" || kind === "handoff" ? [] : id)));
  return [...edges, ...out, ...Array.from(passing, (id) => session.passingOver(id))];
}
