import type { Pin, Wording } from "../../core/model/item.js";
import { isEverywhere } from "../../core/model/scope.js";
import { literal } from "../../core/model/wording.js";
import { safe } from "../../core/platform/terminal.js";
import type { Hit, Item } from "../../index.js";
import { showLease } from "./effects.js";
import { clip, indent, paint, SHORT, section, showId, showStatus, table } from "./text.js";
import { byWhom, gist, type Items, label, showScope, showSelection, showTime, standing } from "./wording.js";

/** What keeps an item itself from holding, whatever its supports say, and what a step made of its closure. */
export function troubles(item: Omit<Item, "supports">): string[] {
  const { retraction, supersededBy, disputes = [], error, status, accepted, expiresAt } = item;
  const changes = item.changed && safe(item.changed.join(", "));
  const how = supersededBy === undefined ? "retracted" : `superseded in favour of ${showId(supersededBy)}`;
  return [
    ...(retraction ? [`${how} ${byWhom(retraction)}`] : []),
    ...disputes.map((dispute) => `disputed ${byWhom(dispute)}`),
    ...(item.conflictsWith ? [`conflicts with ${item.conflictsWith.map(showId).join(", ")}`] : []),
    ...(item.outdated ? [`${changes ?? `its ${item.outdated}`} changed, and it has not run since`] : []),
    ...(changes && !item.outdated ? [`it last ran because ${changes} changed`] : []),
    ...(item.unseen ? [`not seen: ${safe(item.unseen.join(", "))}`] : []),
    ...(status === "gone" ? ["its probe no longer finds it"] : []),
    ...(status === "unverified" && expiresAt && Date.parse(expiresAt) <= Date.now()
      ? [`expired at ${showTime(expiresAt)}`]
      : []),
    ...(error ? [`error: ${safe(clip(error, 400))}`] : []),
    ...(accepted && status !== "valid" ? ["it came in a slice, and only its sender can repair it"] : []),
  ].map((line) => paint("dim", line));
}

/** The bar keeps a line of text from passing for a line of ours. */
function quoted(text: string): string[] {
  return text ? text.split(/\r?\n/).map((line) => `${paint("dim", "│")} ${safe(line.replaceAll("\t", "  "))}`) : [];
}

function facts(values: Record<string, unknown>): string[] {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return table(given.map(([name, value]) => [paint("dim", name), String(value)]));
}

const asJson = (value: unknown): string | undefined => (value === undefined ? undefined : literal(value));

function content({ data, force, scope, fingerprint }: Wording): Record<string, unknown> {
  const where = isEverywhere(scope) ? undefined : showScope(scope);
  return { data: asJson(data), force, scope: where, fingerprint: fingerprint && safe(fingerprint) };
}

export function showItem(items: Items, item: Item, most = SHORT): string[] {
  const { id, kind, version, authority, supports, answers, compensates, proposals } = item;
  const member = ({ id, version, inferred }: Pin): string[] => {
    const now = items.get(id);
    const moved = now && now.version !== version ? `, now v${now.version}` : "";
    const rule = inferred ? paint("cyan", `inferred by ${safe(inferred.rule)}`) : "";
    return [showId(id), `v${version}${moved}`, now ? standing(now) : "", rule, now ? label(now, 60) : ""];
  };
  return [
    `${paint("bold", showId(id))}  ${kind}, version ${version}, ${standing(item)}`,
    ...quoted(item.text),
    ...facts({
      ...content(item),
      authority,
      written: byWhom(item.provenance),
      probe: asJson(item.probe),
      expires: item.expiresAt,
      answers: answers && showId(answers),
      about: item.about && showId(item.about),
      after: item.after?.map(showId).join(", "),
      contradicts: item.contradicts?.map(showId).join(", "),
      input: asJson(item.input),
      result: asJson(item.result),
      attempt: item.fence,
      lease: item.lease && showLease(item.lease),
      "replaced by": item.replacedBy && showId(item.replacedBy),
      "reversible until": item.reversibleUntil,
      undoes: compensates && showId(compensates),
      proposals: proposals?.map(showId).join(", "),
      marks: (["pinned", "accepted", "redacted"] as const).filter((mark) => item[mark]).join(", ") || undefined,
    }),
    ...troubles(item),
    ...(supports.length === 0 && item.selections ? [[]] : supports).flatMap((set, at) => {
      const heading = at ? "Or on" : "Relies on";
      const pins = section(heading, set, (shown) => table(shown.map(member)), most);
      const selections = (item.selections ?? []).filter((selection) => selection.set === at);
      return [
        ...pins,
        ...section(set.length > 0 ? "And on" : heading, selections, (shown) => shown.map(showSelection), most),
      ];
    }),
  ];
}

export function showItems(items: readonly Item[]): string[] {
  return table(items.map((item) => [showId(item.id), item.kind, standing(item), label(item)]));
}

export function showVersions(versions: readonly Wording[], isRedacted = false): string[] {
  const said = ({ text, data }: Wording): string[] =>
    isRedacted && text === "" && data === undefined ? [paint("dim", "(redacted)")] : quoted(text);
  return versions.flatMap((wording) => [
    "",
    `${paint("bold", `v${wording.version}`)} ${paint("dim", byWhom(wording.provenance))}`,
    ...indent([...said(wording), ...facts(content(wording))]),
  ]);
}

export function showHits(hits: readonly Hit[]): string[] {
  const state = ({ status, outdated }: Hit): string =>
    outdated ? `${showStatus("reopened", "outdated")} (the latest is ${status})` : showStatus(status);
  return table(
    hits.map((hit) => [showId(hit.id), `v${hit.version}`, `${hit.kind} (${hit.authority})`, state(hit), gist(hit)]),
  );
}
