import {
  type Inference,
  isInForce,
  levelOf,
  type Provenance,
  type Status,
  type Wording,
} from "../../core/model/item.js";
import { isEverywhere, type Scope } from "../../core/model/scope.js";
import type { Selection } from "../../core/model/selection.js";
import type { Item, LedgerView } from "../../index.js";
import { hasOwnTitle, withoutFolders } from "../../inspector/present/names.js";
import { describeSelection, differencesOf, type Spelling } from "../../inspector/present/spelling.js";
import { aroundDifference } from "../../inspector/present/text.js";
import { clip, paint, safe, section, showId } from "./text.js";

type Content = Partial<Pick<Item, "text" | "data" | "scope" | "probe" | "redacted">>;

export function showScope(scope: Scope): string {
  const dimensions = Object.entries(scope).map(([name, values]) => `${name}=${values.join(",")}`);
  return dimensions.length === 0 ? "everywhere" : safe(dimensions.join(" "));
}

const IN_TERMINAL: Spelling = { id: showId, scope: showScope, data: (data) => JSON.stringify(data) ?? "none" };

/** What a selection needs, to follow "relies on". */
export const showSelection = (selection: Selection): string => describeSelection(selection, IN_TERMINAL);

/** The old and the new wording of whatever differs between two versions. */
export function showDifferences(old: Wording, now: Wording): string[] {
  return differencesOf(old, now, IN_TERMINAL).flatMap(({ field, before, after }) => {
    const sides =
      field === "fingerprint"
        ? [before, after].map((each) => clip(each || "none", 24))
        : aroundDifference(before, after, 240);
    const [was, is] = sides.map((side) => safe(field === "text" ? side : `${field} ${side}`));
    return [paint("red", `was: ${was}`), paint("green", `now: ${is}`)];
  });
}

/** What an item says, and where, on one line. */
export function gist({ text, data, scope, probe, redacted }: Content = {}, most = 100): string {
  const target = probe && Object.values(probe).flat().join(" ");
  const words = text || (data === undefined ? (target ?? (redacted ? "(redacted)" : "")) : JSON.stringify(data));
  const where = scope && !isEverywhere(scope) ? paint("dim", ` [${clip(showScope(scope), most)}]`) : "";
  const isLongCall = words.length > most && typeof Object(data).tool === "string";
  return safe(clip(isLongCall ? withoutFolders(words) : words, most).replace(/[ \t\r\n]+/g, " ")) + where;
}

/** For lists: an item's title, where that is more than the start of its text. What binds keeps its own words. */
export function label(item: Omit<Item, "supports">, most?: number): string {
  const { id, kind, title, text } = item;
  if (hasOwnTitle(item) && kind !== "instruction" && kind !== "criterion") return gist({ ...item, text: title }, most);
  return text === id ? "" : gist(item, most);
}

export function inColourOf(status: Status, text: string = status): string {
  return paint((["red", "yellow", "green"] as const)[levelOf(status)], text);
}

/** A status, or an effect's phase, which says more. */
export function standing({ status, phase, stale }: Pick<Item, "status" | "phase" | "stale">): string {
  return stale ? paint("red", `${phase}, stale`) : inColourOf(status, phase);
}

export function showInference({ rule, evidence }: Inference): string {
  return paint("cyan", safe(`inferred by ${clip(rule, 40)}: ${clip(evidence, 300)}`));
}

export const showTime = (time: string, length = 5): string => `${time.slice(0, 10)} ${time.slice(11, 11 + length)} UTC`;

/** To the second, since a lease is short. */
export function showLease({ holder, startedAt, expiresAt, live }: NonNullable<Item["lease"]>): string {
  return `begun by ${showId(holder)} at ${showTime(startedAt, 8)}, ${live ? "live until" : "lapsed at"} ${showTime(expiresAt, 8)}`;
}

export function showActor({ name, authority }: Provenance["actor"]): string {
  return name === authority ? name : `${showId(name)} (${authority})`;
}

/** Who, when and why, to follow a verb such as "retracted". */
export function byWhom({ actor, seq, time, source, reason }: Provenance): string {
  const from = source ? `, from ${safe(clip(source, 200))}` : "";
  return `by ${showActor(actor)} at seq ${seq}, ${showTime(time)}${from}${reason ? `: ${safe(clip(reason, 400))}` : ""}`;
}

type Note = (item: Item) => string;

/** An item's id and what it says. `note` adds a column between the two. */
export function itemRow(view: LedgerView, id: string, note?: Note): string[] {
  const item = view.get(id);
  return item ? [showId(id), note?.(item) ?? "", label(item)] : [showId(id)];
}

export function itemSection(
  view: LedgerView,
  heading: string,
  ids: readonly string[],
  note?: Note,
  most?: number,
): string[] {
  return section(heading, ids, (id) => itemRow(view, id, note), most);
}

export const rulesInForce = (view: LedgerView): Item[] => view.items({ kind: "instruction" }).filter(isInForce);
