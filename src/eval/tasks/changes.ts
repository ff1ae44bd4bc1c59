import { type Entry, isAction, isDecision, isRule, namesOf, REGIONS, type Reason } from "./entry.js";
import { cite, type Premise, type TaskWriter } from "./task-writer.js";
import { fallen } from "./truth.js";

export const CHANGES = ["superseded", "revoked", "stale", "scope"] as const;
export type PremiseChange = (typeof CHANGES)[number];

/** For each change: the premises that it can strike, and the lines that it could then be told in. */
const NEWS: Record<PremiseChange, { types: readonly Entry["type"][]; of(premise: Entry, story: TaskWriter): Entry[] }> =
  {
    superseded: {
      types: ["lookup", "correction"],
      of: (price, story) => [{ ...price, type: "correction", value: story.value("lookup") }],
    },
    stale: { types: ["read"], of: (file, story) => [{ ...file, value: story.value("read") }] },
    revoked: { types: ["rule"], of: (rule) => [{ ...rule, type: "withdrawal", regions: [], value: undefined }] },
    scope: {
      types: ["rule"],
      of: (rule) => REGIONS.map((region) => ({ ...rule, type: "narrowing", regions: [region] })),
    },
  };

/** A change at random, among those that make some work fall. Where there is none, the story gains such work. */
function newsOf(story: TaskWriter, kind: PremiseChange): Entry {
  const { types, of } = NEWS[kind];
  for (;;) {
    const possible = story.current(({ type }) => types.includes(type)).flatMap((premise) => of(premise, story));
    const bites = (news: Entry) => fallen(new Map(story.latest).set(news.name, news)).size > 0;
    const news = story.random.sample(possible, possible.length).find(bites);
    if (news) return news;
    story.decide(story.random.pick(REGIONS), [[story.premise(types[0] as Premise)]]);
  }
}

/** Tells one change. Returns the name that changed, and the names that the change's lines are about. */
export function change(story: TaskWriter, kind: PremiseChange): { changed: string; subjects: string[] } {
  const news = newsOf(story, kind);
  // Every file is read again, and nothing says which one differs.
  const lines = kind === "stale" ? story.current(({ type }) => type === "read") : [news];
  for (const line of lines) story.tell(line.name === news.name ? news : line);
  return { changed: news.name, subjects: namesOf(lines) };
}

/** Tells the right repair, so that every architecture lives the same story and no mistake is carried forward. */
export function tellRepair(story: TaskWriter): void {
  const out = fallen(story.latest);
  for (const work of story.current(({ name }) => out.has(name))) {
    const afresh = ({ name }: Reason) => {
      const now = story.latest.get(name) as Entry;
      return isRule(now) && !now.regions.includes(work.regions[0]) ? [] : [cite(now)];
    };
    const reasons = work.reasons.map((set) => set.flatMap(afresh)).filter((set) => set.length > 0);
    story.tell({ ...work, reasons, value: isAction(work) ? undefined : story.value("decision") });
  }
}

/** The work stops between the start of an action and its finish. Returns the action. */
export function crash(story: TaskWriter): string {
  return story.start(story.random.pick(story.current(isDecision))).name;
}
