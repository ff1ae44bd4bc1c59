import { type Entry, isAction, isDecision, isRule, isWork, namesOf, REGIONS, type Reason } from "./entry.js";
import { cite, type Premise, type Story } from "./story.js";
import { fallen } from "./truth.js";

export const CHANGES = ["superseded", "revoked", "stale", "scope"] as const;
export type Change = (typeof CHANGES)[number];

/** A premise that some work cites. Where there is none, the story gains one. */
function target(story: Story, type: Premise, fits: (entry: Entry) => boolean): Entry {
  const cited = new Set(story.current(isWork).flatMap(({ reasons }) => namesOf(reasons.flat())));
  const candidates = story.current((entry) => fits(entry) && cited.has(entry.name));
  if (candidates.length > 0) return story.random.pick(candidates);
  const premise = story.premise(type);
  for (const region of REGIONS) story.decide(region, [[premise]]);
  return premise;
}

/** Tells one change. Returns the name that changed, and the names that the change's lines are about. */
export function change(story: Story, kind: Change): { changed: string; subjects: string[] } {
  if (kind === "stale") {
    // Every file is read again, and nothing says which one differs.
    const isFile = ({ type }: Entry) => type === "read";
    const { name } = target(story, "read", isFile);
    const files = story
      .current(isFile)
      .map((file) => story.tell(file.name === name ? { ...file, value: story.value("read") } : file));
    return { changed: name, subjects: namesOf(files) };
  }
  const { name } = story.tell(announcement(story, kind));
  return { changed: name, subjects: [name] };
}

function announcement(story: Story, kind: Exclude<Change, "stale">): Entry {
  if (kind === "superseded") {
    const price = target(story, "lookup", ({ type }) => type === "lookup" || type === "correction");
    return { ...price, type: "correction", value: story.value("lookup") };
  }
  const rule = target(story, "rule", ({ type }) => type === "rule");
  if (kind === "revoked") return { ...rule, type: "withdrawal", regions: [], value: undefined };
  return { ...rule, type: "narrowing", regions: [story.random.pick(REGIONS)] };
}

/** Tells the right repair, so that every architecture lives the same story and no mistake is carried forward. */
export function repair(story: Story): void {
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
export function crash(story: Story): string {
  return story.start(story.random.pick(story.current(isDecision))).name;
}
