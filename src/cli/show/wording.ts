import type { Inference, Item, Provenance, Wording } from "../../core/model/item.js";
import { isEverywhere, type Scope } from "../../core/model/scope.js";
import type { Selection } from "../../core/model/selection.js";
import { safe } from "../../core/platform/terminal.js";
import { describeSelection } from "../../inspector/present/spelling.js";
import { clip, paint, showId, showStatus, table } from "./text.js";

/** What the printers need of a ledger. */
export interface Items {
  get(id: string): Item | undefined;
}

type Content = Partial<Pick<Wording, "text" | "data" | "scope">> & Partial<Pick<Item, "probe" | "redacted">>;

export function showScope(scope: Scope): string {
  const dimensions = Object.entries(scope).map(([name, values]) => `${name}=${values.join(",")}`);
  return dimensions.length === 0 ? "everywhere" : safe(dimensions.join(" "));
}

/** What a selection needs, to follow "relies on". */
export function showSelection(selection: Selection): string {
  return describeSelection(selection, { id: showId, scope: showScope, data: String });
}

/** The folders at the start of a path in a call's arguments would fill the line, and hide which file it is. */
function withShortPaths(call: string): string {
  return call.replace(/"\/[^"\s]{30,}"/g, (path) =>
    path.split("/").length > 4 ? `"…/${path.split("/").slice(-2).join("/")}` : path,
  );
}

/** What an item says, and where, on one line. */
export function gist({ text, data, scope, probe, redacted }: Content, most = 100): string {
  const target = probe && Object.values(probe).flat().join(" ");
  const words = text || (data === undefined ? (target ?? (redacted ? "(redacted)" : "")) : JSON.stringify(data));
  const where = scope && !isEverywhere(scope) ? paint("dim", ` [${clip(showScope(scope), most)}]`) : "";
  const isLongCall = words.length > most && typeof Object(data).tool === "string";
  return safe(clip(isLongCall ? withShortPaths(words) : words, most).replace(/[ \t\r\n]+/g, " ")) + where;
}

/** For lists: an item's title, where that is more than the start of its text. What binds keeps its own words. */
export function label(item: Content & Pick<Item, "id" | "kind" | "title" | "text">, most?: number): string {
  const { id, kind, title, text } = item;
  const isGiven = title !== id && !text.trimStart().startsWith(title.replace(/…$/, ""));
  if (isGiven && kind !== "instruction" && kind !== "criterion") return gist({ ...item, text: title }, most);
  return text === id ? "" : gist(item, most);
}

/** A status, or an effect's phase, which says more. */
export function standing({ status, phase, stale }: Pick<Item, "status" | "phase" | "stale">): string {
  return stale ? showStatus("reopened", `${phase}, stale`) : showStatus(status, phase);
}

export function showInference({ rule, evidence }: Inference): string {
  return paint("cyan", safe(`inferred by ${clip(rule, 40)}: ${clip(evidence, 300)}`));
}

export function showTime(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

export function showActor({ name, authority }: Provenance["actor"]): string {
  return name === authority ? name : `${showId(name)} (${authority})`;
}

/** Who, when and why, to follow a verb such as "retracted". */
export function byWhom({ actor, seq, time, source, reason }: Provenance): string {
  const from = source ? `, from ${safe(clip(source, 200))}` : "";
  return `by ${showActor(actor)} at seq ${seq}, ${showTime(time)}${from}${reason ? `: ${safe(clip(reason, 400))}` : ""}`;
}

/** A row for each id, with what it says. `note` adds a column between the two. */
export function itemRows(items: Items, ids: readonly string[], note: (item: Item) => string = () => ""): string[] {
  return table(
    ids.map((id) => {
      const item = items.get(id);
      return item ? [showId(id), note(item), label(item)] : [showId(id)];
    }),
  );
}
