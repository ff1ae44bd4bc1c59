import { type Role, roleOf } from "../present/names.js";
import { type Card, cardOf, type Portion, portionOf } from "./cards.js";
import { type Member, memberOf } from "./members.js";
import type { Facts, Reading, Source } from "./source.js";

/** Which stretch of a run to give. With none of these, it is the first. */
export interface Stretch {
  readonly after?: string;
  readonly before?: string;
  readonly around?: string;
  readonly latest?: boolean;
}

/** A message, a call or any other item, in its place in a run. */
export interface Entry extends Card {
  readonly role?: Role;
  /** The members of all of its sets. */
  readonly restsOn: Portion<Member>;
  readonly hasAlternatives: boolean;
  /** What a call returned. One that ran for a while has several. */
  readonly results: (Card & { readonly failed: boolean })[];
}

export const STRETCH = 200;
const MESSAGE_TEXT = 1200;

/** Whether a host, an adapter or a transcript recorded some of the first items, or of the last. */
export function isRun(source: Source): boolean {
  return [false, true].some((newestFirst) => source.items({ limit: 50, newestFirst }).some(roleOf));
}

/** An item and all that it rests on, through any set. */
function ancestryOf(source: Source, id: string): Set<string> {
  const found = new Set([id]);
  for (const next of found) for (const cause of source.grounds(next).flat()) found.add(cause.id);
  return found;
}

/** The effects, and what they returned. */
function effectsOf(source: Source): Set<string> {
  const isResult = (id: string) => roleOf(source.get(id) as Facts) === "result";
  return new Set(source.items({ kind: "effect" }).flatMap(({ id }) => [id, ...source.dependents(id).filter(isResult)]));
}

/** The user's last message before an item, unless that is a long way back. */
export function turnOf(source: Source, id: string): Facts | undefined {
  return source.items({ after: id, newestFirst: true, limit: STRETCH }).find((facts) => roleOf(facts) === "user");
}

/** The next `limit` items in one direction that are among `wanted`, and whether there are more. */
function walk(source: Source, from: string | undefined, newestFirst: boolean, limit: number, wanted?: Set<string>) {
  const found: Facts[] = [];
  for (let after = from; found.length <= limit && found.length !== wanted?.size; ) {
    const page = source.items({ after, newestFirst, limit: STRETCH + 1 });
    if (page.length === 0) break;
    found.push(...page.filter(({ id }) => !wanted || wanted.has(id)));
    after = page[page.length - 1].id;
  }
  const items = found.slice(0, limit);
  return { items: newestFirst ? items.reverse() : items, hasMore: found.length > limit };
}

function stretchOf(source: Source, stretch: Stretch, wanted?: Set<string>) {
  // An earlier position may not have the item yet.
  const [after, before, around] = [stretch.after, stretch.before, stretch.around].map((id) =>
    id === undefined ? undefined : source.get(id),
  );
  const isLong = (wanted?.size ?? source.count()) > STRETCH;
  if (isLong && around && (!wanted || wanted.has(around.id))) {
    const [earlier, later] = [true, false].map((back) => walk(source, around.id, back, STRETCH / 2, wanted));
    return { items: [...earlier.items, around, ...later.items], hasEarlier: earlier.hasMore, hasLater: later.hasMore };
  }
  if (isLong && (before || stretch.latest)) {
    const { items, hasMore } = walk(source, before?.id, true, STRETCH, wanted);
    return { items, hasEarlier: hasMore, hasLater: before !== undefined };
  }
  const from = isLong ? after?.id : undefined;
  const { items, hasMore } = walk(source, from, false, STRETCH, wanted);
  return { items, hasEarlier: from !== undefined, hasLater: hasMore };
}

/** Each result goes with its call. That of a failed effect does not rest on the call, and is known by following it. */
function entriesOf(source: Reading, items: readonly Facts[]): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, { entry: Entry; tool: unknown }>();
  for (const facts of items) {
    const role = roleOf(facts);
    const { tool, failed } = Object(facts.data);
    const sets = source.grounds(facts.id);
    const candidates = role === "result" ? [...sets.flat().map(({ id }) => id), entries.at(-1)?.id ?? ""] : [];
    const call = candidates.map((id) => calls.get(id)).find((each) => each && each.tool === tool)?.entry;
    if (call) {
      call.results.push({ ...cardOf(source, facts), failed: failed === true });
      continue;
    }
    const members = [...new Map(sets.flat().map((cause) => [cause.id, cause])).values()];
    const restsOn = portionOf(source, members, (cause) => memberOf(source, cause));
    const entry = {
      ...cardOf(source, facts, MESSAGE_TEXT),
      role,
      restsOn,
      hasAlternatives: sets.length > 1,
      results: [],
    };
    entries.push(entry);
    if (role === "call") calls.set(entry.id, { entry, tool });
  }
  return entries;
}

/** A stretch of the ledger in the order that things happened. With `only`, just what led to that item. */
export function runOf(source: Reading, stretch: Stretch, only?: string, onlyEffects = false) {
  const goal = only === undefined ? undefined : source.get(only);
  const wanted = goal ? ancestryOf(source, goal.id) : onlyEffects ? effectsOf(source) : undefined;
  const { items, ...ends } = stretchOf(source, stretch, wanted);
  return {
    ...ends,
    entries: entriesOf(source, items),
    first: items.at(0)?.id,
    last: items.at(-1)?.id,
    total: wanted?.size ?? source.count(),
    effects: source.count({ kind: "effect" }),
    goal: goal && cardOf(source, goal),
  };
}
