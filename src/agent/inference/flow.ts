import { addIfNew } from "../../core/model/collections.js";
import { quote } from "../../core/model/wording.js";
import type { Action } from "../action.js";
import { excerpt } from "../text/excerpt.js";
import { SoughtKeys } from "../text/mentions.js";
import type { Value } from "../text/values.js";
import { edgeTo, type InferredEdge, type PastItem, type PastResult, type RecentPast } from "./memory.js";

/** The latest lookup of the very thing that this call acts on: all of its arguments are here again. */
export function subject(action: Action, memory: RecentPast): InferredEdge[] {
  if (action.isShell || action.files.length > 0) return [];
  const keys = new Set(action.values.map((value) => value.keys[0]));
  const isAbout = ({ action: earlier, failed }: PastResult): boolean =>
    earlier.nature === "lookup" &&
    earlier.name !== action.name &&
    !failed &&
    earlier.values.length > 0 &&
    earlier.values.every((value) => keys.has(value.keys[0]));
  const lookup = memory.outcomes.findLast(isAbout);
  return edgeTo(lookup, "subject", (each) => `it looked up ${quote(each.action.values[0].written)}`);
}

/** Of a longer result or summary, the ledger may keep only the two ends. */
const SURELY_KEPT = 2000;

/** Where a value stands in its source, for a person who goes to look. */
function whereIn(source: PastItem, { written, keys }: Value): string {
  const kept = source.isTurn ? source.text : excerpt(source.text, SURELY_KEPT);
  if (kept.includes(written)) return "appears in it";
  let spelling: string | undefined;
  new SoughtKeys(keys).eachIn(kept, (_key, words) => {
    spelling ??= words;
  });
  if (spelling !== undefined) return `appears in it as ${quote(spelling)}`;
  const carried = (source as Partial<PastResult>).action?.values.flatMap((value) => value.keys) ?? [];
  if (keys.some((key) => carried.includes(key))) return "comes from the call that it is the result of";
  return "comes from its middle, which may not have been kept";
}

/**
 * Values that flow into the arguments. A value often appears in several places, so those with the fewest are traced
 * first, and a place that is needed anyway accounts for all else that it holds.
 */
export function flow(values: readonly Value[], memory: RecentPast, known: readonly InferredEdge[]): InferredEdge[] {
  // An ordinary word that the agent was using already is in an interjection only by chance.
  const couldSupply = (source: PastItem, value: Value): boolean =>
    !(value.isPlain && source.isInterjected && memory.wasUsedBefore(value, source));
  const traced = values
    .map((value) => ({ value, sources: memory.sourcesOf(value).filter((source) => couldSupply(source, value)) }))
    .filter(({ sources }) => sources.length > 0)
    .sort((a, b) => Number(a.value.isPlain) - Number(b.value.isPlain) || a.sources.length - b.sources.length);
  const holds = new Map<PastItem, number>();
  for (const { sources } of traced) for (const source of sources) holds.set(source, (holds.get(source) ?? 0) + 1);
  const fullest = (sources: readonly PastItem[]): PastItem =>
    sources.reduce((best, source) => ((holds.get(source) ?? 0) >= (holds.get(best) ?? 0) ? source : best));

  const edges: InferredEdge[] = [];
  const explained = new Set<PastItem>();
  const needed = new Set(known.map((edge) => edge.source));
  function trace(value: Value, sources: readonly PastItem[], rule: string, how?: string): PastItem {
    const source = sources.findLast((each) => needed.has(each)) ?? fullest(sources);
    needed.add(source);
    // The first value from a source explains the edge.
    if (addIfNew(explained, source)) {
      edges.push({ source, rule, evidence: `${quote(value.written)} ${how ?? whereIn(source, value)}` });
    }
    return source;
  }

  for (const { value, sources } of traced) {
    const said = sources.filter((source) => source.isTurn);
    const isAccounted = sources.some((source) => needed.has(source));
    if (value.isPlain && isAccounted) continue;
    const origin = trace(value, said.length > 0 && (said[0] === sources[0] || !isAccounted) ? said : sources, "value");
    const offers = sources.filter((source) => !source.isTurn && source.order < said[0]?.order);
    if (origin.isTurn && !value.isPlain && !value.isDay && offers.length > 0 && memory.hadListed(value, said[0])) {
      trace(value, offers, "choice", "was listed from it, and then chosen");
    }
  }
  return edges;
}
