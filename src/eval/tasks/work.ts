import type { Random } from "../random.js";
import { type Entry, isDecision, isFact, isRule, REGIONS } from "./entry.js";
import type { TaskWriter } from "./task-writer.js";

const PREMISES = ["lookup", "rule", "read"] as const;

/** What varies between large tasks. The last three are chances for each decision. */
export interface Shape {
  readonly decisions: number;
  readonly depth: number;
  readonly alternatives: number;
  readonly actions: number;
  readonly lookAlikes: number;
}

export function shapeFrom(random: Random): Shape {
  return {
    decisions: random.between(30, 90),
    depth: random.between(2, 6),
    alternatives: random.between(0, 40) / 100,
    actions: random.between(5, 25) / 100,
    lookAlikes: random.between(0, 60) / 100,
  };
}

/** Ten decisions: three rest on a price, three on a rule, two on a file, and two on none of them. */
export function smallWork(story: TaskWriter): void {
  const [price, rule, file] = PREMISES.map((type) => story.premise(type));
  story.premise("rule");
  const grounds = [price, price, price, rule, rule, rule, file, file, undefined, undefined];
  const plans = grounds.map((ground, at) => ({ region: REGIONS[at % 2], sets: ground ? [[ground]] : [] }));
  const decisions = story.random.sample(plans, plans.length).map(({ region, sets }) => story.decide(region, sets));
  for (const decision of story.random.sample(decisions, 2)) story.act(decision);
}

/** Adds decisions, each on things told from step `since` on, with a new premise before every fourth. */
export function moreWork(story: TaskWriter, shape: Shape, decisions: number, since = 1): void {
  const { random } = story;
  const depths = new Map<string, number>();
  const measure = ({ name, reasons }: Entry) =>
    depths.set(name, 1 + Math.max(0, ...reasons.flat().map((reason) => depths.get(reason.name) ?? 0)));
  story.current(isDecision).forEach(measure);

  for (let made = 0; made < decisions; made++) {
    if (depths.size % 4 === 0) story.premise(PREMISES[(depths.size / 4) % PREMISES.length]);
    const region = random.pick(REGIONS);
    const usable = story.current((entry) => {
      if (entry.step < since) return false;
      if (isRule(entry)) return entry.regions.includes(region);
      return isFact(entry) || (isDecision(entry) && (depths.get(entry.name) as number) < shape.depth);
    });
    // Half of the members are premises, or deep tasks would soon rest on decisions alone.
    const pools = [usable.filter(isDecision), usable.filter((entry) => !isDecision(entry))].filter(
      (pool) => pool.length > 0,
    );
    const drawSet = () => [
      ...new Set(Array.from({ length: random.between(1, 2) }, () => random.pick(random.pick(pools)))),
    ];
    const sets = pools.length === 0 || random.chance(0.1) ? [] : [drawSet()];
    if (sets.length > 0 && random.chance(shape.alternatives)) {
      const other = drawSet().filter((member) => !sets[0].includes(member));
      if (other.length > 0) sets.push(other);
    }
    const decision = story.decide(region, sets);
    measure(decision);
    if (random.chance(shape.actions)) story.act(decision);
    if (random.chance(shape.lookAlikes)) story.lookAlike(random.pick([decision, ...usable]));
  }
}
