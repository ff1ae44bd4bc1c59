import { addIfNew } from "../../core/model/collections.js";
import type { Random } from "../random.js";
import { type Entry, entryOf, isRule, REGIONS, type Reason } from "./entry.js";

const OCCASIONS = "spring summer autumn winter launch partner press staff board trade retail gala".split(" ");
const TOPICS = "hotel catering freight venue printing travel security lighting staffing insurance".split(" ");
const RULES = [
  (topic: string) => `never use an unlisted ${topic} supplier`,
  (topic: string) => `always get two ${topic} quotes`,
  (topic: string) => `do not prepay for ${topic}`,
  (topic: string) => `only sign refundable ${topic} contracts`,
];

export type Premise = "lookup" | "read" | "rule";

const topicOf = ({ name }: Entry): string => name.split("-")[1];

/** A story being written: an agent organises events, with prices, files and the user's rules to go by. */
export class TaskWriter {
  readonly entries: Entry[] = [];
  readonly latest = new Map<string, Entry>();
  readonly random: Random;
  /** No value comes twice, so that a change is always a change. */
  readonly #values = new Set<string>();

  constructor(random: Random) {
    this.random = random;
  }

  tell(fields: Pick<Entry, "type" | "name"> & Partial<Entry>): Entry {
    const entry = entryOf({ regions: [], reasons: [], ...fields, step: this.entries.length + 1 });
    this.entries.push(entry);
    this.latest.set(entry.name, entry);
    return entry;
  }

  current(fits: (entry: Entry) => boolean): Entry[] {
    return [...this.latest.values()].filter(fits);
  }

  premise(type: Premise, topic = this.random.pick(TOPICS)): Entry {
    const name = this.#name(topic, { lookup: "price", read: "settings.yaml", rule: "policy" }[type]);
    if (type === "rule") return this.tell({ type, name, regions: REGIONS, value: this.random.pick(RULES)(topic) });
    return this.tell({ type, name, value: this.value(type) });
  }

  decide(region: string, sets: readonly (readonly Entry[])[]): Entry {
    const name = this.#name(sets.length > 0 ? topicOf(sets[0][0]) : this.random.pick(TOPICS), "plan");
    const reasons = sets.map((set) => set.map(cite));
    return this.tell({ type: "decision", name, regions: [region], value: this.value("decision"), reasons });
  }

  start(decision: Entry): Entry {
    return this.tell({
      type: "start",
      name: this.actionFor(decision),
      regions: decision.regions,
      reasons: [[cite(decision)]],
    });
  }

  act(decision: Entry): void {
    this.tell({ ...this.start(decision), type: "finish" });
  }

  actionFor(decision: Entry, ending = "payment"): string {
    return this.#name(topicOf(decision), ending);
  }

  /** A price on the same topic, or a remark that names the item. Nothing follows from either. */
  lookAlike(entry: Entry): void {
    if (this.random.chance(0.5)) this.premise("lookup", topicOf(entry));
    else
      this.tell({
        type: "note",
        name: this.#name(topicOf(entry), "memo"),
        value: `a colleague asked who looks after ${entry.name}`,
      });
  }

  value(type: "lookup" | "read" | "decision"): string {
    for (;;) {
      const value = { lookup: "$", read: "rev-", decision: "OPT-" }[type] + this.random.between(1000, 9999);
      if (addIfNew(this.#values, value)) return value;
    }
  }

  #name(topic: string, ending: string): string {
    for (let tries = 0; ; tries++) {
      const name = `${this.random.pick(OCCASIONS)}${tries < 20 ? "" : tries}-${topic}-${ending}`;
      if (!this.latest.has(name)) return name;
    }
  }
}

export function cite(entry: Entry): Reason {
  return { name: entry.name, value: isRule(entry) ? undefined : entry.value };
}
