import type { Pin, Wording } from "../../core/model/item.js";
import { isEverywhere } from "../../core/model/scope.js";
import { literal } from "../../core/model/wording.js";
import type { Hit, Item, LedgerView } from "../../index.js";
import { isBlanked, REDACTED } from "../../inspector/read/cards.js";
import { clip, indent, paint, safe, section, showId, table, whichApply, wholeAnswer } from "./text.js";
import { byWhom, gist, inColourOf, label, showLease, showScope, showSelection, showTime, standing } from "./wording.js";

const showIds = (ids: readonly string[] | undefined) => ids?.map(showId).join(", ");

/** What keeps an item itself from holding, whatever its supports say, and what a step made of its closure. */
export function troubles(item: Omit<Item, "supports">): string[] {
  const { retraction, supersededBy, disputes = [], error, status, accepted, expiresAt, outdated } = item;
  const changes = item.changed && safe(item.changed.join(", "));
  const how = supersededBy === undefined ? "retracted" : `superseded in favour of ${showId(supersededBy)}`;
  return whichApply(
    retraction && `${how} ${byWhom(retraction)}`,
    ...disputes.map((dispute) => `disputed ${byWhom(dispute)}`),
    item.conflictsWith && `conflicts with ${showIds(item.conflictsWith)}`,
    outdated && `${changes ?? `its ${outdated}`} changed, and it has not run since`,
    changes && !outdated && `it last ran because ${changes} changed`,
    item.unseen && `not seen: ${safe(item.unseen.join(", "))}`,
    status === "gone" && "its probe no longer finds it",
    status === "unverified" && expiresAt && Date.parse(expiresAt) <= Date.now() && `expired at ${showTime(expiresAt)}`,
    error && `error: ${safe(clip(error, 400))}`,
    accepted && status !== "valid" && "it came in a slice, and only its sender can repair it",
  ).map((line) => paint("dim", line));
}

const asJson = (value: unknown): string | undefined => (value === undefined ? undefined : literal(value));

/** What a version says, and then `more` facts. The bar keeps a line of text from passing for a line of ours. */
function showContent({ text, data, force, scope, fingerprint }: Wording, more: Record<string, unknown> = {}): string[] {
  const where = isEverywhere(scope) ? undefined : showScope(scope);
  const facts = Object.entries({
    data: asJson(data),
    force,
    scope: where,
    fingerprint: fingerprint && safe(fingerprint),
    ...more,
  });
  return [
    ...(text ? text.split(/\r?\n/) : []).map((line) => `${paint("dim", "│")} ${safe(line.replaceAll("\t", "  "))}`),
    ...table(facts.flatMap(([name, value]) => (value === undefined ? [] : [[paint("dim", name), String(value)]]))),
  ];
}

export function showItem(view: LedgerView, item: Item): string[] {
  const { id, kind, version, authority, supports, selections = [] } = item;
  const member = ({ id, version, inferred }: Pin): string[] => {
    const now = view.get(id);
    const moved = now && now.version !== version ? `, now v${now.version}` : "";
    const rule = inferred ? paint("cyan", `inferred by ${safe(inferred.rule)}`) : "";
    return [showId(id), `v${version}${moved}`, now ? standing(now) : "", rule, now ? label(now, 60) : ""];
  };
  return [
    `${paint("bold", showId(id))}  ${kind}, version ${version}, ${standing(item)}`,
    ...showContent(item, {
      authority,
      written: byWhom(item.provenance),
      probe: asJson(item.probe),
      expires: item.expiresAt,
      answers: item.answers && showId(item.answers),
      about: item.about && showId(item.about),
      after: showIds(item.after),
      contradicts: showIds(item.contradicts),
      input: asJson(item.input),
      result: asJson(item.result),
      attempt: item.fence,
      lease: item.lease && showLease(item.lease),
      "replaced by": item.replacedBy && showId(item.replacedBy),
      "reversible until": item.reversibleUntil,
      undoes: item.compensates && showId(item.compensates),
      proposals: showIds(item.proposals),
      marks: (["pinned", "accepted", "redacted"] as const).filter((mark) => item[mark]).join(", ") || undefined,
    }),
    ...troubles(item),
    ...(supports.length > 0 ? supports : [[]]).flatMap((pins, at) => {
      const [heading, own] = [at ? "Or on" : "Relies on", selections.filter(({ set }) => set === at)];
      return [...section(heading, pins, member), ...section(pins.length > 0 ? "And on" : heading, own, showSelection)];
    }),
  ];
}

export function showItems(_: LedgerView, items: readonly Item[]): string[] {
  return wholeAnswer(items, (item) => [showId(item.id), item.kind, standing(item), label(item)], "No items.");
}

export function showVersions(view: LedgerView, versions: readonly Wording[], { id = "" }): string[] {
  const item = view.get(id) as Item;
  return versions.flatMap((wording) => [
    "",
    `${paint("bold", `v${wording.version}`)} ${paint("dim", byWhom(wording.provenance))}`,
    ...indent([...whichApply(isBlanked(item, wording) && paint("dim", REDACTED)), ...showContent(wording)]),
  ]);
}

export function showHits(_: LedgerView, hits: readonly Hit[]): string[] {
  const state = ({ status, outdated }: Hit) =>
    outdated ? `${paint("red", "outdated")} (the latest is ${status})` : inColourOf(status);
  const row = (hit: Hit) => [
    showId(hit.id),
    `v${hit.version}`,
    `${hit.kind} (${hit.authority})`,
    state(hit),
    gist(hit),
  ];
  return hits.length > 0 ? table(hits.map(row)) : ["Nothing has those words."];
}
