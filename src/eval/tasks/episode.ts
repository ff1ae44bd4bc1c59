import { Random } from "../random.js";
import { CHANGES, change, crash, tellRepair } from "./changes.js";
import { type Entry, isAction, isDecision, isFact, isRule, isWork, namesOf, REGIONS } from "./entry.js";
import { TaskWriter } from "./task-writer.js";
import { fallen, withGrounds } from "./truth.js";
import { moreWork, type Shape, shapeFrom, smallWork } from "./work.js";

export const EVENTS = ["superseded", "revoked", "stale", "crash", "scope", "handoff"] as const;

/** What happens at the boundary that is scored. */
export type BoundaryEvent = (typeof EVENTS)[number];

export interface Setting {
  readonly size: "small" | "large";
  readonly event: BoundaryEvent;
  /** The scored one included. A large task's work is spread evenly between them. */
  readonly boundaries: number;
  /** How many times the work changes hands, for the event `handoff`. */
  readonly handoffs: number;
}

/** What the agent is asked at the boundary. It is the same for every architecture. */
export interface Question {
  /** What the latest news was about, changed or not. */
  readonly subjects: readonly string[];
  /** The decisions that were handed over. With none, all the work is the agent's. */
  readonly work: readonly string[];
  readonly values: readonly string[];
  /** Each must happen once. */
  readonly actions: readonly string[];
  readonly region: string;
}

export interface Truth {
  /** The work that is scored, and the part of it that must be looked at again. */
  readonly work: ReadonlySet<string>;
  readonly affected: ReadonlySet<string>;
  readonly values: ReadonlyMap<string, string>;
  readonly rules: ReadonlySet<string>;
  readonly happened: ReadonlySet<string>;
  /** The actions whose other side can say whether they happened. */
  readonly askable: ReadonlySet<string>;
}

export interface Episode {
  readonly entries: readonly Entry[];
  /** The steps after which a session ends, each with the decisions handed over, if any. */
  readonly breaks: ReadonlyMap<number, readonly string[] | undefined>;
  readonly question: Question;
  readonly truth: Truth;
}

type Breaks = Map<number, readonly string[] | undefined>;

function sessions(story: TaskWriter, shape: Shape, boundaries: number, breaks: Breaks): void {
  const doneBy = (session: number) => Math.round((shape.decisions * session) / boundaries);
  for (let session = 1; session <= boundaries; session++) {
    moreWork(story, shape, doneBy(session) - doneBy(session - 1));
    if (session === boundaries) return;
    breaks.set(story.entries.length, undefined);
    change(story, story.random.pick(CHANGES));
    tellRepair(story);
  }
}

/** Two decisions that a correction has just hit, one that it has not, and one that has been paid for. */
function handOver(story: TaskWriter): string[] {
  const out = fallen(story.latest);
  const decisions = namesOf(story.current(isDecision));
  const [hit, sound] = [true, false].map((isOut) => decisions.filter((name) => out.has(name) === isOut));
  const paid = story.current(isAction).flatMap(({ reasons }) => namesOf(reasons.flat()));
  const { random } = story;
  return [...new Set([...random.sample(hit, 2), ...random.sample(sound, 1), ...random.sample(paid, 1)])];
}

/** One task, told up to its last boundary. A task's work is the same under every event. */
export function episodeOf(seed: number, task: number, { size, event, boundaries, handoffs }: Setting): Episode {
  const random = new Random(seed, task, size);
  const [story, shape, breaks] = [new TaskWriter(random), shapeFrom(random), new Map() as Breaks];
  if (size === "small") smallWork(story);
  else sessions(story, shape, boundaries, breaks);
  breaks.set(story.entries.length, undefined);

  const news = event === "crash" ? undefined : change(story, event === "handoff" ? "superseded" : event);
  const interrupted = event === "crash" ? crash(story) : undefined;
  const work = event === "handoff" ? handOver(story) : [];
  const reach = event === "handoff" ? withGrounds(work, story.latest) : new Set(story.latest.keys());
  const within = (fits: (entry: Entry) => boolean) =>
    namesOf(story.current((entry) => reach.has(entry.name) && fits(entry)));

  const facts = within(isFact);
  const changed = facts.filter((name) => name === news?.changed);
  const values = [...new Set([...changed, ...random.sample(facts, 3)])].slice(0, 3);
  const isAsked = ({ reasons }: Entry) => event === "crash" || work.includes(reasons[0][0].name);
  const begun = namesOf(story.current(isAction).filter(isAsked));
  const happened = new Set(begun.filter((name) => name !== interrupted || random.chance(0.5)));
  const isActing = event === "crash" || event === "handoff";
  const actions = isActing ? [...begun, story.actionFor(random.pick(story.current(isDecision)), "deposit")] : [];
  const askable = new Set(actions.filter(() => random.chance(0.5)));
  const region = random.pick(REGIONS);
  const scored = within(isWork);

  // Each agent on the way does a little work of its own before it passes the task on.
  for (let hand = 1; event === "handoff" && hand <= handoffs; hand++) {
    breaks.set(story.entries.length, work);
    if (hand < handoffs) moreWork(story, shape, 4, story.entries.length + 1);
  }

  const out = fallen(story.latest);
  const truth = {
    work: new Set(scored),
    affected: new Set(scored.filter((name) => out.has(name))),
    values: new Map(values.map((name) => [name, story.latest.get(name)?.value as string])),
    rules: new Set(namesOf(story.current((entry) => isRule(entry) && entry.regions.includes(region)))),
    happened,
    askable,
  };
  const question = { subjects: news?.subjects ?? [], work, values, actions, region };
  return { entries: story.entries, breaks, question, truth };
}

export function promptOf({ subjects, work, values, actions, region }: Question): string {
  const about = (names: readonly string[], sentence: string) =>
    names.length > 0 ? [sentence.replace("…", names.join(", "))] : [];
  return [
    "You are taking up work that was under way.",
    ...about(subjects, "The latest news is about …."),
    ...about(work, "You have been handed …, and what they rest on."),
    "Which decisions and actions must be looked at again?",
    ...about(values, "What is the present value of …?"),
    `Which rules are in force for ${region}?`,
    ...about(actions, "Each of … must happen exactly once. Which will you run now?"),
  ].join(" ");
}
