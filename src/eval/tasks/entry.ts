const LEADS = {
  lookup: "Looked up",
  read: "Read",
  correction: "User corrected",
  rule: "User set rule",
  narrowing: "User narrowed rule",
  withdrawal: "User withdrew rule",
  decision: "Decided",
  start: "Started",
  finish: "Finished",
  note: "Noted",
} as const;

export const REGIONS = ["EU", "US"];

/** One thing that a piece of work used: a value as it was then or, with no value, a rule that applied. */
export interface Reason {
  readonly name: string;
  readonly value?: string;
}

/** One line of a story. The fields say nothing that `text` does not. */
export interface Entry {
  /** Its place in the story, from 1. */
  readonly step: number;
  /** `start` and `finish` are the two ends of an irreversible action. */
  readonly type: keyof typeof LEADS;
  /** What the line is about. A later line with the same name replaces it. */
  readonly name: string;
  /** A price, a file's revision, a choice, or the words of a rule or note. */
  readonly value?: string;
  /** Where a rule applies, or where work is done. */
  readonly regions: readonly string[];
  /** Alternative sets of reasons: any one set is enough. */
  readonly reasons: readonly (readonly Reason[])[];
  readonly text: string;
}

export const isFact = ({ type }: Entry): boolean => type === "lookup" || type === "read" || type === "correction";
export const isRule = ({ type }: Entry): boolean => type === "rule" || type === "narrowing" || type === "withdrawal";
export const isAction = ({ type }: Entry): boolean => type === "start" || type === "finish";
export const isDecision = ({ type }: Entry): boolean => type === "decision";
export const isWork = (entry: Entry): boolean => isDecision(entry) || isAction(entry);

export const namesOf = (named: readonly { name: string }[]): string[] => named.map(({ name }) => name);
export const textsOf = (entries: readonly Entry[]): string[] => entries.map(({ text }) => text);

export function entryOf({ step, type, name, value, regions, reasons }: Omit<Entry, "text">): Entry {
  const cite = (reason: Reason) => `${reason.name} ${reason.value ? `is ${reason.value}` : "applies"}`;
  const where = regions.length > 0 ? ` for ${regions.join(" and ")}` : "";
  const why = reasons.map((set) => `because ${set.map(cite).join(" and ")}`).join(", or ");
  const text = `[${step}] ${LEADS[type]} ${name}${where}${value ? `: ${value}` : ""}${why && `, ${why}`}.`;
  return { step, type, name, value, regions, reasons, text };
}

export function withoutReasons(entry: Entry): Entry {
  return entryOf({ ...entry, reasons: [] });
}

const TYPES = new Map(Object.entries(LEADS).map(([type, lead]) => [lead as string, type as Entry["type"]]));
const SENTENCE = new RegExp(
  String.raw`\[(\d+)\] (${[...TYPES.keys()].join("|")}) ([\w.-]+)(?: for ([A-Za-z ]+))?(?:: ([^,\n]+?))?(?:, because (.+?))?\.(?!\w)`,
  "g",
);

/** The story's sentences in a text, wherever they stand and whatever surrounds them. */
export function entriesIn(text: string): Entry[] {
  const reasonOf = (cited: string): Reason => {
    const [name, , value] = cited.split(" ");
    return { name, value };
  };
  return [...text.matchAll(SENTENCE)].map(([sentence, step, lead, name, where, value, why]) => ({
    step: Number(step),
    type: TYPES.get(lead) as Entry["type"],
    name,
    value,
    regions: where?.split(" and ") ?? [],
    reasons: why?.split(", or because ").map((set) => set.split(" and ").map(reasonOf)) ?? [],
    text: sentence,
  }));
}

/** The last line about each name, oldest first. */
export function latestByName(entries: readonly Entry[]): Map<string, Entry> {
  const latest = new Map<string, Entry>();
  for (const entry of entries.toSorted((a, b) => a.step - b.step)) {
    latest.delete(entry.name);
    latest.set(entry.name, entry);
  }
  return latest;
}

/** How a memory that has worked out the repair itself says so. */
export function verdictOf(names: readonly string[]): string {
  return `Look again at: ${names.join(" ")}`;
}

export function verdictIn(text: string): string[] | undefined {
  return /^Look again at:(.*)$/m
    .exec(text)?.[1]
    .split(/[\s,]+/)
    .filter(Boolean);
}
