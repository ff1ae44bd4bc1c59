import { wordsIn } from "../../model/characters.js";
import { ascending } from "../../model/collections.js";
import { isBinding } from "../../model/item.js";
import type { Scope } from "../../model/scope.js";
import { findNodes, versionsOf } from "../../reads/items.js";
import { ownersOf } from "../../state/owners.js";
import type { View } from "../../state/view.js";

/** Whom to forget. Exactly one is given. */
export interface Person {
  readonly conversation?: string;
  readonly user?: string;
  readonly run?: string;
}

/** A shorter message, such as "Yes, please.", turns up elsewhere by chance. */
const SHORTEST_QUOTED = 20;

/** So does a stock phrase, such as "I want to close my account", which is short and names no number or address. */
const isDistinctive = (text: string): boolean => text.length >= 60 || /[\d@]/.test(text);

/** The strings and numbers in all that an item has said. The limit on nesting bounds the recursion. */
function textsOf(view: View, node: number, { withReasons = true } = {}): string[] {
  const texts: string[] = [];
  const { title, effect } = view.records.get(node);
  const said = versionsOf(view, node).map(({ text, data, reason }) => [text, data, withReasons && reason]);
  JSON.stringify([title, said, effect?.input, effect?.result, effect?.error], (_key, value) => {
    if (typeof value === "string" || typeof value === "number") texts.push(String(value));
    return value;
  });
  return texts;
}

/** Without short words of plain letters, which any two texts share. */
function tellingWords(view: View, nodes: readonly number[]): Set<string> {
  const words = nodes.flatMap((node) => textsOf(view, node).flatMap(wordsIn));
  return new Set(words.filter((word) => !/^(?:[a-z]{1,3}|\d{1,2})$/.test(word)));
}

/** Tells the scopes that are the person's alone. A user's chat may have begun before the user was named. */
function scopesOf(view: View, { conversation, user }: Person): (scope?: Scope) => boolean {
  const isUsers = (scope?: Scope): boolean => scope?.user?.length === 1 && scope.user[0] === user;
  const scopes = user === undefined ? [] : view.columns.scoped.where(1).map((node) => view.records.get(node).scope);
  const chats = new Set([conversation, ...scopes.filter(isUsers).flatMap((scope) => scope?.conversation ?? [])]);
  const isOtherUsers = (scope: Scope): boolean => user !== undefined && scope.user !== undefined;
  return (scope = {}) =>
    isUsers(scope) || (!isOtherUsers(scope) && scope.conversation?.every((chat) => chats.has(chat)) === true);
}

function ownItems(view: View, person: Person, isTheirs: (scope?: Scope) => boolean): number[] {
  const { conversation, run } = person;
  const session = run === undefined ? conversation && `chat:${conversation}` : `run:${run}`;
  const { scoped, owned } = view.columns;
  const own = findNodes(view, {}).filter((node) => {
    if (!scoped.values[node] && !owned.values[node]) return false;
    const record = view.records.get(node);
    if (session && (record.session ?? ownersOf(record).join()) === session) return true;
    return isTheirs(record.scope);
  });
  // A step that one of their tool calls derived has their session, and no scope to name the user.
  const sessions = new Set(own.map((node) => view.records.get(node).session ?? ""));
  const inSessions = [...sessions].flatMap((name) => view.inSession(name));
  return [...own, ...inSessions.filter((node) => owned.values[node] && !scoped.values[node])];
}

/** Each wording of those of these items that are a user's messages. */
export function messagesAmong(view: View, nodes: Iterable<number>): { node: number; text: string; seq: number }[] {
  return [...nodes]
    .filter((node) => Object(view.records.get(node).data).speaker === "user")
    .flatMap((node) => versionsOf(view, node).map(({ text, stamp }) => ({ node, text: text.trim(), seq: stamp.seq })));
}

/** The items that came later than one of these messages, and have it word for word, each with those messages. */
function quoting(view: View, own: ReadonlySet<number>, others: readonly number[]): [number, string[]][] {
  const telling = messagesAmong(view, own).filter(({ text }) => text.length >= SHORTEST_QUOTED);
  if (telling.length === 0) return [];
  const openings = telling.map(({ text }) => text.slice(0, SHORTEST_QUOTED).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const mayQuote = new RegExp([...new Set(openings)].join("|"));
  return others.flatMap((node): [number, string[]][] => {
    // A reason that quotes them can go without its item.
    const texts = textsOf(view, node, { withReasons: false }).filter((text) => mayQuote.test(text));
    if (texts.length === 0) return [];
    // Words that the item had first were quoted from it.
    const { text, data } = view.records.firstVersion(node);
    const first = JSON.stringify([text, data]);
    const isNews = (message: { node: number; text: string }): boolean =>
      message.node < node || !first.includes(JSON.stringify(message.text).slice(1, -1));
    const quoted = telling.filter((message) => texts.some((text) => text.includes(message.text)) && isNews(message));
    return quoted.length > 0 ? [[node, quoted.map(({ text }) => text)]] : [];
  });
}

/**
 * The person's items, and the shared ones that repeat them: those that quote one of its messages, and those that
 * came of its items and have a word which none of their other grounds has. `resting` is the rest of what came of them.
 */
export function tracesOf(view: View, person: Person) {
  const isTheirs = scopesOf(view, person);
  const gone = new Set(ownItems(view, person, isTheirs));
  const { graph } = view.engine;
  // Another customer who says the same thing has not repeated it.
  const isShared = (node: number): boolean => !gone.has(node) && !view.columns.owned.values[node];
  const isFromThem = (notes?: { source?: string }): boolean => gone.has(view.ids.find(notes?.source ?? "") ?? -1);
  const hasTheirNotes = (node: number): boolean => {
    const { disputes = [], retraction } = view.records.get(node);
    return [...versionsOf(view, node), ...disputes, retraction].some(isFromThem);
  };
  const shared = gone.size > 0 ? findNodes(view, {}).filter(isShared) : [];
  const [echoes, noted] = [quoting(view, gone, shared), shared.filter(hasTheirNotes)];
  const quotes = new Set(echoes.flatMap(([node, messages]) => (messages.some(isDistinctive) ? node : [])));
  const isJoint = (node: number): boolean => {
    const { user = [], conversation = [] } = view.records.get(node).scope ?? {};
    return user.includes(person.user as string) || conversation.includes(person.conversation as string);
  };
  const doubtful = [...noted, ...echoes.map(([node]) => node), ...view.columns.owned.where(1).filter(isJoint)];
  const made = new Set([...quotes, ...noted.filter((node) => isFromThem(view.records.firstVersion(node)))]);
  for (const node of graph.downstreamOf([...gone, ...made])) made.add(node);

  const theirs = tellingWords(view, [...gone]);
  const repeats = (node: number): boolean => {
    const otherGrounds = graph.membersOf(node).filter((member) => !gone.has(member) && !made.has(member));
    const others = tellingWords(view, otherGrounds);
    return [...tellingWords(view, [node])].some((word) => theirs.has(word) && !others.has(word));
  };
  // A rule with no words binds nobody, so whether an operator's rule should go is for a person to say. One that was
  // only heard is the speaker's own words.
  const binds = (node: number): boolean => isBinding(view.kind(node)) && !view.records.get(node).heard;
  for (const node of made) if (isShared(node) && !binds(node) && (quotes.has(node) || repeats(node))) gone.add(node);
  const resting = ascending([...made, ...doubtful]).filter((node) => !gone.has(node));
  return { gone: new Set(view.idsOf(ascending(gone))), resting: view.idsOf(resting), isTheirs };
}
