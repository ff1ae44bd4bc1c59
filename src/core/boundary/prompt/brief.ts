import { freeze } from "immer";
import * as z from "zod";
import { RelianceError } from "../../model/errors.js";
import * as field from "../../model/fields.js";
import { type Item, levelOf } from "../../model/item.js";
import { optionsOf, parse } from "../../model/parse.js";
import { meets, type ScopeInput } from "../../model/scope.js";
import { maskCredentials } from "../../platform/credentials.js";
import { Audience } from "../../reads/audience.js";
import type { View } from "../../state/view.js";
import type { StepRun } from "../../work/steps/step-run.js";
import type { UseItem } from "../../work/steps/use.js";
import { latestTicket } from "../slice/result.js";
import { HEADINGS, nameOf, oneLine, page } from "./entry.js";
import { type Extra, extras, type Part } from "./extras.js";
import { type Required, required, sectionOf } from "./required.js";
import { estimateTokens } from "./tokens.js";

/** How long a brief may be, and what it is for. */
export interface BriefOptions {
  /** The default is whatever must go in, and 4,000 more. */
  readonly maxTokens?: number;
  /** Leaves out what applies only elsewhere. A chat's items go in only if this names its `conversation`. */
  readonly scope?: ScopeInput;
  /** The session that it is for. A run's items go in only if this names it, and of the review list only its work does. */
  readonly session?: string;
  /** Leaves out the session's own items that stand or are done, for a model that has them in its messages. */
  readonly withoutOwn?: boolean;
  /** The model's tokenizer. The default is an estimate that errs high. */
  readonly countTokens?: (text: string) => number;
  /** Return `false` to keep an item out of the parts that can be cut. What must go in is not asked about. */
  readonly include?: (item: Omit<Item, "supports">) => boolean;
}

/** One line of a brief. It has an `id` if it gives an item, whole or by name. */
export interface BriefEntry {
  readonly line: string;
  readonly id?: string;
  /** Set only if it gives the item whole. */
  readonly version?: number;
}

/** One heading of a brief, and what stands under it. */
export interface BriefSection {
  readonly name: keyof Required | Part | "counts";
  readonly heading: string;
  readonly entries: readonly BriefEntry[];
}

/** The context for one model call. */
export interface Brief {
  readonly text: string;
  /** The same as data, in the same order. */
  readonly sections: readonly BriefSection[];
  /** The position that it shows. Pass it as `seen` when you record what the model did. */
  readonly seq: number;
  /** How many items it does not give whole, those that are out or apply elsewhere included. Other chats' and runs' do not count. */
  readonly omitted: number;
}

/** Reads an item or a brief for a step, which then relies on what it was given. */
export interface Use extends UseItem {
  /** A brief, for the step's scope unless another is given. The step relies on its set of rules, and on the items that it shows. */
  brief(options?: BriefOptions): Brief;
}

const SPARE_TOKENS = 4000;
/** A step relies on the first three by a selection. The rest tell of trouble, which it is not to build on. */
const UNPINNED = new Set<BriefSection["name"]>(["goal", "rules", "pinned", "inDoubt", "stale", "review"]);
const options = z.strictObject({
  maxTokens: z
    .custom<number>((value) => typeof value === "number" && value >= 0, { error: "expected zero or more" })
    .optional(),
  scope: field.scope.optional(),
  session: field.id.optional(),
  countTokens: field.callable<(text: string) => number>().optional(),
  withoutOwn: z.boolean().optional(),
  include: field.callable<NonNullable<BriefOptions["include"]>>().optional(),
});

interface Chosen {
  readonly part: Part;
  readonly entry: BriefEntry;
}

function wholeEntry(view: View, node: number, line: string): BriefEntry {
  return { line, id: view.id(node), version: view.records.get(node).version };
}

/** Each part first gets a share, so that a long agenda cannot crowd out a question. Then they fill up in order. */
function choose(
  view: View,
  parts: Record<Part, Iterator<Extra>>,
  tokens: number,
  count: (text: string) => number,
): Chosen[] {
  const chosen: Chosen[] = [];
  const seen = new Set<number | undefined>();
  const waiting = new Map<Part, Extra | undefined>();
  let room = tokens;
  for (const share of [tokens / 6, undefined]) {
    for (const part of Object.keys(parts) as Part[]) {
      const floor = share === undefined ? 0 : Math.max(0, room - share);
      const take = (line: string, node: number | undefined, isWhole: boolean): boolean => {
        const cost = count(`${line}\n`);
        if (room - cost < floor) return false;
        room -= cost;
        const entry =
          node === undefined ? { line } : isWhole ? wholeEntry(view, node, line) : { line, id: view.id(node) };
        chosen.push({ part, entry });
        return true;
      };
      let extra: Extra | undefined = waiting.get(part) ?? parts[part].next().value;
      for (; extra; extra = parts[part].next().value) {
        const { whole, node } = extra;
        if (node !== undefined && seen.has(node)) continue;
        const asId = share === undefined && node !== undefined;
        // An item's entry is masked already.
        if (
          !take(node === undefined ? maskCredentials(whole) : whole, node, true) &&
          !(asId && take(`- [${nameOf(view.id(node))}]`, node, false))
        )
          break;
        seen.add(node);
      }
      waiting.set(part, extra);
    }
  }
  return chosen;
}

export function brief(view: View, given: BriefOptions = {}): Brief {
  const { maxTokens, include, withoutOwn, countTokens = estimateTokens, ...recipient } = parse(options, given, "brief");
  const audience = new Audience(view, recipient);
  const { size, sees } = audience;
  const count = (text: string): number => {
    const tokens = countTokens(text);
    if (typeof tokens === "number" && tokens >= 0) return tokens;
    throw new RelianceError(
      "invalid",
      "countTokens must return a number at once, as in (text) => encode(text).length.",
    );
  };
  const fixed = required(view, audience);
  const shown = new Set(Object.values(fixed).flat());
  const reopened = view.withStatus("reopened").filter(sees);
  const doneCount = view.columns.done.where(1).filter(sees).length;
  const done = `${doneCount} ${doneCount === 1 ? "effect" : "effects"}`;
  const ticket = latestTicket(view);
  const task = ticket && meets(ticket.scope, audience.scope) && maskCredentials(ticket.task);
  const [goal, rules, pinned, inDoubt, stale] = (["goal", "rules", "pinned", "inDoubt", "stale"] as const).map(
    (name): BriefSection => {
      const [heading, lines] = sectionOf(view, audience, name, fixed[name]);
      const entries = lines.map((line, at) => wholeEntry(view, fixed[name][at], line));
      const lead = name === "goal" && task ? [{ line: `- Your task: ${oneLine(task)}` }] : [];
      return { name, heading, entries: [...lead, ...entries] };
    },
  );

  const render = (chosen: readonly Chosen[]): Brief => {
    const section = (name: Part): BriefSection => {
      const entries = chosen.filter(({ part }) => part === name).map(({ entry }) => entry);
      // These two are chosen from the newest, and read from the oldest.
      return {
        name,
        heading: HEADINGS[name],
        entries: name === "done" || name === "standing" ? entries.reverse() : entries,
      };
    };
    const omitted = size - shown.size - chosen.filter(({ entry }) => entry.version !== undefined).length;
    const line = `${reopened.length} reopened, ${done} done, ${omitted} not shown.`;
    const counts: BriefSection = { name: "counts", heading: HEADINGS.counts, entries: [{ line }] };
    const sections = [
      ...[goal, rules, pinned, section("changed"), section("agenda"), section("review"), inDoubt, stale],
      ...[
        section("done"),
        section("standing"),
        section("givenUp"),
        section("open"),
        section("next"),
        section("budgets"),
        counts,
      ],
    ].filter(({ entries }) => entries.length > 0);
    const text = page(sections.map(({ heading, entries }) => [heading, entries.map(({ line }) => line)]));
    return freeze({ text, sections, seq: view.seq, omitted }, true);
  };

  const least = count(render([]).text);
  const most = maxTokens ?? least + SPARE_TOKENS;
  if (least > most) {
    const advice = "Raise maxTokens, narrow the scope, or retract rules that no longer apply.";
    throw new RelianceError(
      "overflow",
      `What must go into the brief takes ${least} tokens, and maxTokens is ${most}. ${advice}`,
    );
  }
  const chosen = choose(view, extras(view, audience, { include, withoutOwn }, reopened, shown), most - least, count);
  // Headings were not counted, and a tokenizer need not add up line by line. Only the whole text settles it.
  for (;;) {
    const whole = render(chosen);
    let excess = chosen.length > 0 ? count(whole.text) - most : 0;
    if (excess <= 0) return whole;
    while (excess > 0 && chosen.length > 0) excess -= Math.max(1, count(`${chosen.pop()?.entry.line}\n`));
  }
}

/** A brief that a step relies on: on its set of rules, and on each item that it shows as standing. */
export function briefIn(view: View, run: StepRun, given?: BriefOptions): Brief {
  const { scope, include } = parse(options, given ?? {}, "brief");
  // First, since a step that catches an overflow relies on the rules that caused it.
  run.briefed(scope);
  const own = view.ids.find(run.id) ?? view.size;
  // A run from nothing would not have the steps that come later, and each of their runs would reopen this one.
  const isLaterStep = (node: number): boolean => node >= own && view.records.get(node).step !== undefined;
  const shown = brief(view, {
    ...given,
    include: (item) => (item.status === "reopened" || !isLaterStep(view.node(item.id))) && (include?.(item) ?? true),
  });
  for (const { name, entries } of shown.sections) {
    for (const { id, version } of UNPINNED.has(name) ? [] : entries) {
      const status = id === undefined ? "reopened" : view.status(view.node(id));
      if (version !== undefined && levelOf(status) > 0) run.shown(id as string, { version, status });
    }
  }
  return shown;
}

export function withBrief(view: View, use: UseItem, run: StepRun, scope: ScopeInput | undefined): Use {
  return Object.assign(use, {
    brief(given?: BriefOptions): Brief {
      run.checkRunning();
      return briefIn(view, run, { scope, ...optionsOf("brief", given) });
    },
  });
}
