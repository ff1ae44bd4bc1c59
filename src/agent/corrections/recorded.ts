import { isWithdrawn } from "../../core/model/item.js";
import type { Item, Ledger } from "../../index.js";
import { actionIn } from "../inference/recall.js";
import { fieldsOf, textOf } from "../loose.js";
import { isValue, replyBefore } from "../names.js";
import type { Session } from "../session.js";
import type { Dialogue, Statement, Work } from "./dialogue.js";

export const isOut = ({ status, stale }: Item): boolean => status === "reopened" || stale === true;

export const firstSeq = (ledger: Ledger, { id, version, provenance }: Item): number =>
  (version === 1 ? provenance : ledger.versions(id)[0].provenance).seq;

export function workIn(ledger: Ledger, item: Item): Work {
  const pins = item.supports.flat();
  return {
    id: item.id,
    order: firstSeq(ledger, item),
    action: actionIn(item),
    text: item.kind === "effect" ? textOf(item.result) : item.text,
    reliesOn: pins.map(({ id }) => id),
    evidence: pins.flatMap(({ inferred }) => /^"(.*)" appears in it$/.exec(inferred?.evidence ?? "")?.[1] ?? []),
    isOutdated: isOut(item),
  };
}

const isCall = ({ kind, data, compensates, status }: Item): boolean =>
  (kind === "effect" || fieldsOf(data).tool !== undefined) && compensates === undefined && !isWithdrawn(status);

/** The items for the values that have been corrected in a session, or are proposed to be. */
export function valuesOf(ledger: Ledger, prompts: readonly Item[]): Item[] {
  const ids = new Set(prompts.flatMap(({ id }) => ledger.dependents(id).filter(isValue)));
  return [...ids].map((id) => ledger.get(id) as Item).filter(({ status }) => !isWithdrawn(status));
}

/** A live session as the ledger has it. With `limit`, only that many of the latest items and prompts are looked at. */
export function dialogueOf(session: Session, limit?: number): Dialogue {
  const { ledger } = session;
  const prompts = session.prompts(limit).filter(({ status }) => !isWithdrawn(status));
  const turns = prompts.map((item) => ({
    id: item.id,
    order: firstSeq(ledger, item),
    text: item.text,
    prompt: ledger.get(replyBefore(item.id))?.text ?? "",
  }));
  const orders = new Map(turns.map(({ id, order }) => [id, order]));
  const statement = ({ id, kind, text, provenance, heard }: Item): Statement => {
    const order = orders.get(provenance.source ?? "");
    const earlier = ledger.versions(id).flatMap((version) => (version.text === text ? [] : version.text));
    // What was heard in another session is not this one's to change.
    const isFormal = kind === "instruction" && !(heard && order !== undefined);
    return { id, text, order: order ?? provenance.seq, earlier, isFormal };
  };
  const calls = session.recent(limit).filter((item) => session.owns(item) && isCall(item));
  return {
    turns,
    work: calls.map((item) => workIn(ledger, item)).sort((a, b) => a.order - b.order),
    rules: session.rules().map(statement),
    values: valuesOf(ledger, prompts).map(statement),
  };
}
