import type { EventOf } from "./events.js";
import type { Wording } from "./item.js";
import { sameJson } from "./json.js";
import { meets, sameScope } from "./scope.js";

type PartialWording = Partial<Pick<Wording, "text" | "data" | "force" | "scope" | "fingerprint">>;

export function sameContent(a: PartialWording, b: PartialWording): boolean {
  return a.text === b.text && a.force === b.force && a.fingerprint === b.fingerprint && sameJson(a.data, b.data);
}

/** Whether only a probe's fingerprint can have changed. */
export function sameWords(a: PartialWording, b: PartialWording): boolean {
  return sameContent(a, { ...b, fingerprint: a.fingerprint }) && sameScope(a.scope, b.scope);
}

/** Of two items on one subject: whether they say different things somewhere that both apply. */
export const isRival = (a: PartialWording, b: PartialWording): boolean => meets(a.scope, b.scope) && !sameContent(a, b);

/**
 * The positions between which another item was a rival by subject. A redaction takes the words that showed the
 * conflict, so it stores these.
 */
export type Rivalry = NonNullable<EventOf<"recorded">["rivalries"]>[number];
