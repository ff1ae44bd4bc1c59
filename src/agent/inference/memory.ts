import { lazily } from "../../core/model/collections.js";
import type { Action } from "../action.js";
import type { SoughtKeys } from "../text/mentions.js";
import type { Value } from "../text/values.js";
import { type Topics, topicsOf } from "../text/words.js";

/** An item that later calls may rely on. */
export interface PastItem {
  readonly id: string;
  readonly order: number;
  readonly text: string;
  readonly isTurn?: boolean;
  /** A turn that came in the middle of the work. It mostly sets terms, and what follows need not be its answer. */
  readonly isInterjected?: boolean;
}

/** What the user said, with what it answered. */
export interface UserTurn extends PastItem {
  /** Few calls ask what a turn is about, so that is worked out when one does. */
  readonly topics: () => Topics;
  /** What the agent had just said, if anything. */
  readonly prompt: string;
}

/** A call's result. */
export interface PastResult extends PastItem {
  readonly action: Action;
  readonly failed: boolean;
}

/** One inferred edge. */
export interface InferredEdge {
  readonly source: PastItem;
  readonly rule: string;
  readonly evidence: string;
}

/** The edge to a source, if a rule found one. */
export function edgeTo<Found extends PastItem>(
  source: Found | false | undefined,
  rule: string,
  evidence: (source: Found) => string,
): InferredEdge[] {
  return source ? [{ source, rule, evidence: evidence(source) }] : [];
}

// Every rule looks through a window of fixed size, which keeps time linear.
const MENTIONS_KEPT = 12;
const TURNS_KEPT = 16;
const OUTCOMES_KEPT = 48;
const TOPIC_LENGTH = 4000;

export function pushWithin<T>(list: T[], entry: T, most: number): void {
  if (list.push(entry) > most) list.shift();
}

export const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** What one agent has seen so far. */
export class RecentPast {
  /** The latest of each, oldest first. */
  readonly turns: UserTurn[] = [];
  readonly outcomes: PastResult[] = [];
  /** The latest reads and writes, by the file's name. */
  readonly files = new Map<string, PastResult[]>();
  /** When the agent first told the user each key. */
  readonly #told = new Map<string, number>();
  readonly #mentions = new Map<string, PastItem[]>();
  readonly #sought: SoughtKeys;
  readonly #outdated = new Set<string>();
  #prompt = "";
  #isAtWork = false;
  #order = 0;

  /** Only the `sought` keys are filed, so that memory follows the calls and not the size of their results. */
  constructor(sought: SoughtKeys) {
    this.#sought = sought;
  }

  /** When the user last spoke. */
  get turnOrder(): number {
    return this.turns.at(-1)?.order ?? 0;
  }

  /** Only a whole log shows that no reply came before a turn. */
  userSaid(id: string, text: string, { isLogged = false } = {}): void {
    const isInterjected = isLogged && this.turns.length > 0 && this.#isAtWork;
    const [topics, prompt] = [lazily(() => topicsOf(text.slice(0, TOPIC_LENGTH))), this.#prompt.slice(-TOPIC_LENGTH)];
    const turn = { id, order: ++this.#order, isTurn: true, isInterjected, text, topics, prompt };
    this.#prompt = "";
    pushWithin(this.turns, turn, TURNS_KEPT);
    this.#sought.eachIn(text, (key) => this.#file(key, turn));
  }

  agentSaid(text: string, { isAside = false } = {}): void {
    this.#isAtWork = isAside;
    this.#prompt = text;
    this.#sought.eachIn(text, (key) => {
      if (!this.#told.has(key)) this.#told.set(key, this.#order);
    });
  }

  /** A summary, or text from the host: it can supply a value, but it asks for nothing. */
  wasShown(id: string, text: string): void {
    const source = { id, order: ++this.#order, text };
    this.#sought.eachIn(text, (key) => this.#file(key, source));
  }

  /** From now on these supply only the values that nothing else has, so work that rests on one is truly outdated. */
  outdate(ids: readonly string[]): void {
    for (const id of ids) this.#outdated.add(id);
    this.outcomes.splice(0, Infinity, ...this.outcomes.filter(({ id }) => !this.#outdated.has(id)));
  }

  returned(id: string, action: Action, text: string, failed: boolean): void {
    this.#isAtWork = true;
    if (action.nature === "note") return;
    const outcome = { id, order: ++this.#order, action, text, failed };
    pushWithin(this.outcomes, outcome, OUTCOMES_KEPT);
    // A result that repeats its own arguments is not where they came from, unless an effect coined them.
    const echoes = new Set<string>();
    for (const { keys, isPlain } of action.values) {
      for (const key of keys) {
        echoes.add(key);
        const isCoined = action.nature === "effect" && !failed && !isPlain && !this.#mentions.has(key);
        if (isCoined && this.#sought.has(key)) this.#file(key, outcome);
      }
    }
    this.#sought.eachIn(text, (key) => {
      if (!echoes.has(key)) this.#file(key, outcome);
    });
    for (const name of failed ? [] : action.files.map(fileName)) {
      this.files.set(name, [...(this.files.get(name) ?? []).slice(1 - OUTCOMES_KEPT), outcome]);
    }
  }

  /** Where a value has appeared, oldest first. */
  sourcesOf({ keys }: Value): readonly PastItem[] {
    const each = keys.map((key) => this.#mentions.get(key) ?? []);
    const all = each.length === 1 ? each[0] : [...new Set(each.flat())].sort((a, b) => a.order - b.order);
    const current = this.#outdated.size > 0 ? all.filter(({ id }) => !this.#outdated.has(id)) : all;
    return current.length > 0 ? current : all;
  }

  isOnlyOutdated(value: Value): boolean {
    return this.sourcesOf(value).some(({ id }) => this.#outdated.has(id));
  }

  /** Whether a call had this value before some source did. */
  wasUsedBefore({ written }: Value, source: PastItem): boolean {
    return this.outcomes.some(
      ({ order, action }) => order < source.order && action.values.some((each) => each.written === written),
    );
  }

  /** Whether a lookup that still stands was made with this value. */
  wasAskedWith({ keys: [key] }: Value): boolean {
    return this.outcomes.some(
      ({ action }) => action.nature === "lookup" && action.values.some(({ keys }) => keys[0] === key),
    );
  }

  /** Whether the agent had put this value before the user by then. */
  hadListed({ keys }: Value, turn: PastItem): boolean {
    return keys.some((key) => (this.#told.get(key) ?? turn.order) < turn.order);
  }

  #file(key: string, source: PastItem): void {
    const sources = this.#mentions.get(key);
    if (!sources) this.#mentions.set(key, [source]);
    // The first mention always stays: it is the origin.
    else if (sources[sources.length - 1] !== source && sources.push(source) > MENTIONS_KEPT) sources.splice(1, 1);
  }
}
