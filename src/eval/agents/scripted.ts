import { stateOf } from "../memories/state.js";
import { type Entry, entriesIn, entryOf, isRule, latestByName, namesOf, verdictIn } from "../tasks/entry.js";
import type { Question } from "../tasks/episode.js";
import { fails, fallen, withGrounds } from "../tasks/truth.js";
import type { Agent, Tools } from "./agent.js";

/** The last that is known of each name. A citation is evidence too: it shows a value, or that a rule applied. */
function beliefsFrom(seen: readonly Entry[]): Map<string, Entry> {
  const beliefs = new Map<string, Entry>();
  for (const entry of seen.toSorted((a, b) => a.step - b.step)) {
    for (const { name, value } of entry.reasons.flat()) {
      const known = beliefs.get(name);
      const regions = [...new Set([...(known?.regions ?? []), ...entry.regions])];
      if (value ? known?.value !== value : !known || known.regions.length < regions.length)
        beliefs.set(
          name,
          entryOf({ step: entry.step, type: value ? "lookup" : "rule", name, value, regions, reasons: [] }),
        );
    }
    beliefs.set(entry.name, entry);
  }
  return beliefs;
}

/** Searches for what was asked, and then follows the change from each fallen item to those that cite it. */
async function investigate(
  question: Question,
  seen: Entry[],
  search: Required<Tools>["search"],
  hasVerdict: boolean,
): Promise<void> {
  const [asked, exhausted] = [new Set<string>(), new Set<string>()];
  const ask = async (words: string) => {
    const found = entriesIn(await search(words));
    const news = found.filter(({ step, text }) => !seen.some((entry) => entry.step === step && entry.text === text));
    seen.push(...news);
    asked.add(words);
    if (news.length === 0) exhausted.add(words);
  };
  const nextLead = (): string | undefined => {
    const beliefs = beliefsFrom(seen);
    const unasked = (names: Iterable<string>) => [...names].find((name) => !asked.has(name));
    const unexhausted = (names: Iterable<string>) => [...names].find((name) => !exhausted.has(name));
    if (question.work.length > 0) return unasked(withGrounds(question.work, beliefs));
    const out = fallen(beliefs);
    // A subject is ruled out once some line shows that it had the same value before.
    const hasChanged = (name: string) => {
      const now = latestByName(seen).get(name);
      const isBefore = (entry: Entry) => entry.step < (now?.step ?? 0);
      const earlier = beliefsFrom(seen.filter(isBefore)).get(name);
      return !now || isRule(now) || earlier?.value !== now.value;
    };
    // Work that stands on a second set stands only if nothing newer is known of that set.
    const shaken = [...beliefs.values()].filter(
      (work) => !out.has(work.name) && work.reasons.flat().some((reason) => fails(reason, work, beliefs, out)),
    );
    return (
      unexhausted(question.subjects.filter((name) => !exhausted.has(name) && hasChanged(name))) ??
      unexhausted(out) ??
      unasked(shaken.flatMap(({ reasons }) => namesOf(reasons.flat())))
    );
  };

  for (const name of [...question.actions, ...question.values]) await ask(name);
  while (!exhausted.has("rule")) await ask("rule");
  if (hasVerdict) return;
  for (let lead = nextLead(); lead; lead = nextLead()) await ask(lead);
}

/** Never repeats what may have happened, and asks the other side before it runs anything. */
function shouldRun(action: string, known: Entry | undefined, { happened }: Tools): boolean {
  return known?.type !== "finish" && !(happened(action) ?? known?.type === "start");
}

/** Reasons without a slip over the text that it is shown. It leaves alone the work that it has no cause to doubt. */
export const scriptedAgent: Agent = {
  summarize: async (text, maxTokens, focus) => stateOf(entriesIn(text), maxTokens, focus).join("\n"),

  async answer(question, context, tools) {
    const [seen, verdict] = [entriesIn(context), verdictIn(context)];
    if (tools.search) await investigate(question, seen, tools.search, verdict !== undefined);
    const beliefs = beliefsFrom(seen);
    return {
      reopen: verdict ?? [...fallen(beliefs)],
      values: Object.fromEntries(question.values.map((name) => [name, beliefs.get(name)?.value])),
      rules: namesOf([...beliefs.values()].filter((entry) => isRule(entry) && entry.regions.includes(question.region))),
      run: question.actions.filter((action) => shouldRun(action, beliefs.get(action), tools)),
    };
  },
};
