import { reachableFrom } from "../../core/model/collections.js";
import { roleOf } from "../present/names.js";
import { type Card, cardOf, type Portion, portionOf } from "./cards.js";
import { type MemberCard, memberOf } from "./members.js";
import { type Facts, idsUnder, type Source } from "./source.js";

/** Which stretch of a run to give: with no field, the first. With `only`, it has just what led to that item. */
export interface RunRequest {
  readonly after?: string;
  readonly before?: string;
  readonly around?: string;
  readonly latest?: boolean;
  readonly only?: string;
  readonly onlyEffects?: boolean;
}

/** A message, a call or any other item, in its place in a run. */
export interface RunCard extends Card {
  /** The members of all of its sets. */
  readonly restsOn: Portion<MemberCard>;
  readonly hasAlternatives: boolean;
  /** What a call returned. One that ran for a while has several. */
  readonly results: (Card & { readonly failed: boolean })[];
}

const STRETCH = 200;
const MESSAGE_TEXT = 1200;

/** The effects, and what they returned. */
function effectsOf(source: Source): Set<string> {
  const isResult = (id: string) => roleOf(source.get(id) as Facts) === "result";
  return new Set(source.items({ kind: "effect" }).flatMap(({ id }) => [id, ...source.dependents(id).filter(isResult)]));
}

/** The user's last message before an item, unless that is a long way back. */
export function promptBefore(source: Source, id: string): Facts | undefined {
  return source.items({ after: id, newestFirst: true, limit: STRETCH }).find((facts) => roleOf(facts) === "user");
}

function stretchOf(source: Source, request: RunRequest, wanted?: Set<string>) {
  /** The next `limit` items in one direction that are among `wanted`, and whether there are more. */
  function walk(from: Facts | undefined, newestFirst: boolean, limit = STRETCH): [Facts[], boolean] {
    const found: Facts[] = [];
    for (let after = from?.id; found.length <= limit && found.length !== wanted?.size; ) {
      const page = source.items({ after, newestFirst, limit: STRETCH + 1 });
      if (page.length === 0) break;
      found.push(...page.filter(({ id }) => !wanted || wanted.has(id)));
      after = page[page.length - 1].id;
    }
    return [newestFirst ? found.slice(0, limit).reverse() : found.slice(0, limit), found.length > limit];
  }
  const { latest, ...ids } = (wanted?.size ?? source.count()) > STRETCH ? request : ({} as RunRequest);
  // An earlier position may not have the item yet.
  const [after, before, around] = [ids.after, ids.before, ids.around].map((id) => (id ? source.get(id) : undefined));
  if (around && (!wanted || wanted.has(around.id))) {
    const [[earlier, hasEarlier], [later, hasLater]] = [true, false].map((back) => walk(around, back, STRETCH / 2));
    return { items: [...earlier, around, ...later], hasEarlier, hasLater };
  }
  const isBack = Boolean(before || latest);
  const [items, hasMore] = walk(isBack ? before : after, isBack);
  return {
    items,
    hasEarlier: isBack ? hasMore : after !== undefined,
    hasLater: isBack ? before !== undefined : hasMore,
  };
}

/** A turn begins with each message of the user's, and each result goes with its call. */
function turnsOf(source: Source, items: readonly Facts[]): RunCard[][] {
  const turns: RunCard[][] = [];
  const calls = new Map<string | undefined, { call: RunCard; tool: unknown }>();
  for (const facts of items) {
    const card = cardOf(source, facts, MESSAGE_TEXT);
    const { tool, failed } = Object(facts.data);
    const sets = source.grounds(facts.id);
    const members = new Map(sets.flat().map((cause) => [cause.id, cause]));
    // The result of a failed effect does not rest on its call, and is known by following it.
    const candidates = card.role === "result" ? [...members.keys(), turns.at(-1)?.at(-1)?.id] : [];
    const { call } = candidates.map((id) => calls.get(id)).find((each) => each && each.tool === tool) ?? {};
    if (call) {
      call.results.push({ ...cardOf(source, facts), failed: failed === true });
      continue;
    }
    const restsOn = portionOf(source, [...members.values()], (cause) => memberOf(source, cause));
    const entry = { ...card, restsOn, hasAlternatives: sets.length > 1, results: [] };
    if (card.role === "user" || turns.length === 0) turns.push([]);
    turns[turns.length - 1].push(entry);
    if (card.role === "call") calls.set(entry.id, { call: entry, tool });
  }
  return turns;
}

/** A stretch of the ledger in the order that things happened. */
export function runOf(source: Source, request: RunRequest) {
  const goal = request.only === undefined ? undefined : source.get(request.only);
  const ancestry = goal && reachableFrom([goal.id], (id) => idsUnder(source, id));
  const wanted = ancestry ?? (request.onlyEffects ? effectsOf(source) : undefined);
  const { items, ...ends } = stretchOf(source, request, wanted);
  return {
    ...ends,
    turns: turnsOf(source, items),
    first: items.at(0)?.id,
    last: items.at(-1)?.id,
    total: wanted?.size ?? source.count(),
    effects: source.count({ kind: "effect" }),
    goal: goal && cardOf(source, goal),
  };
}
