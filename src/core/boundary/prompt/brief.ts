import * as z from "zod";
import { groupBy } from "../../model/collections.js";
import { RelianceError } from "../../model/errors.js";
import * as field from "../../model/fields.js";
import { type Item, levelOf, STATUSES } from "../../model/item.js";
import { frozen } from "../../model/json.js";
import { optionsOf, parse } from "../../model/parse.js";
import { meets, type ScopeInput } from "../../model/scope.js";
import { maskCredentials } from "../../platform/credentials.js";
import { Audience } from "../../reads/audience.js";
import { lastTicket } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import type { StepRun } from "../../work/steps/step-run.js";
import type { UseItem } from "../../work/steps/use.js";
import { HEADINGS, nameOf, page, unbroken } from "./entry.js";
import { type BriefPart, type BriefParts, type Extra, extras, leftOutBy } from "./extras.js";
import { type RequiredNodes, required, requiredLine } from "./required.js";
import { estimateTokens } from "./tokens.js";

/** How long a brief may be, and what it is for. */
export interface BriefOptions {
  /** The default is whatever must go in, and 4,000 more. */
  readonly maxTokens?: number;
  /** Leaves out what applies only elsewhere. A chat's items go in only if this names its `conversation`. */
  readonly scope?: ScopeInput;
  /** The session that it is for. A run's items go in only if this names it, and of the review list only its work does. */
  readonly session?: string;
  /** @internal Leaves out the session's own items that stand or are done, for a model that has them in its messages. */
  readonly withoutOwn?: boolean;
  /** @internal Leaves out items that stand or are done by their ids, which spares reading them. */
  readonly withoutIds?: (id: string) => boolean;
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
  readonly name: keyof typeof HEADINGS;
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
const NOT_A_COUNT = "countTokens must return a number at once, as in (text) => encode(text).length.";
/**
 * Sections that give a step no pins. A selection covers the goal, the rules and the pinned items, and the other three
 * warn of work that the step must not build on.
 */
const UNPINNED = new Set<BriefSection["name"]>(["goal", "rules", "pinned", "inDoubt", "stale", "review"]);
const options = z.lazy(() =>
  z.strictObject({
    maxTokens: z
      .custom<number>((value) => typeof value === "number" && value >= 0, { error: "expected zero or more" })
      .optional(),
    scope: field.scope.optional(),
    session: field.id.optional(),
    countTokens: field.callable<(text: string) => number>().optional(),
    withoutIds: field.callable<(id: string) => boolean>().optional(),
    withoutOwn: z.boolean().optional(),
    include: field.callable<NonNullable<BriefOptions["include"]>>().optional(),
  }),
);

const ORDER = Object.keys(HEADINGS) as BriefSection["name"][];

type SectionEntry = readonly [section: BriefSection["name"], entry: BriefEntry];

function wholeEntry(view: View, node: number, line: string): BriefEntry {
  return { line, id: view.id(node), version: view.records.get(node).version };
}

/** Each part first gets a share, so that a long agenda cannot crowd out a question. Then they fill up in order. */
function choose(view: View, parts: BriefParts, tokens: number, count: (text: string) => number): SectionEntry[] {
  const chosen: SectionEntry[] = [];
  const seen = new Set<number>();
  const waiting = new Map<BriefPart, Extra | undefined>();
  let room = tokens;
  for (const share of [tokens / 6, undefined]) {
    for (const part of Object.keys(parts) as BriefPart[]) {
      const floor = share === undefined ? 0 : Math.max(0, room - share);
      const take = (entry: BriefEntry): boolean => {
        const cost = count(`${entry.line}\n`);
        if (room - cost < floor) return false;
        room -= cost;
        return chosen.push([part, entry]) > 0;
      };
      const takeItem = (node: number, line: string): boolean =>
        take(wholeEntry(view, node, line)) ||
        (share === undefined && take({ line: `- [${nameOf(view.id(node))}]`, id: view.id(node) }));
      let extra: Extra | undefined = waiting.get(part) ?? parts[part].next().value;
      for (; extra; extra = parts[part].next().value) {
        const { whole, node } = extra;
        // An item's line is masked already.
        if (node === undefined ? !take({ line: maskCredentials(whole) }) : !seen.has(node) && !takeItem(node, whole))
          break;
        if (node !== undefined) seen.add(node);
      }
      waiting.set(part, extra);
    }
  }
  return chosen;
}

export function brief(view: View, given: BriefOptions = {}): Brief {
  const { maxTokens, countTokens = estimateTokens, ...asked } = parse(options, given, "brief");
  const audience = new Audience(view, asked);
  const { size } = audience;
  const count = (text: string): number => {
    const tokens = countTokens(text);
    if (typeof tokens === "number" && tokens >= 0) return tokens;
    throw new RelianceError("invalid", NOT_A_COUNT);
  };
  const musts = Object.entries(required(view, audience)) as [keyof RequiredNodes, number[]][];
  const shown = new Set(musts.flatMap(([, nodes]) => nodes));
  const reopened = audience.where(view.columns.status, STATUSES.indexOf("reopened"));
  const doneCount = audience.where(view.columns.done, 1, leftOutBy(view, asked)).length;
  const counts = `${reopened.length} reopened, ${doneCount} ${doneCount === 1 ? "effect" : "effects"} done`;
  const ticket = lastTicket(view.tables);
  const task = ticket && meets(ticket.scope, audience.scope) && maskCredentials(ticket.task);
  const fixed = musts.flatMap(([name, nodes]) =>
    nodes.map((node): SectionEntry => [name, wholeEntry(view, node, requiredLine(view, audience, name, node))]),
  );
  if (task) fixed.unshift(["goal", { line: `- Your task: ${unbroken(task)}` }]);

  const render = (chosen: readonly SectionEntry[]): Brief => {
    const omitted = size - shown.size - chosen.filter(([, { version }]) => version !== undefined).length;
    const last: SectionEntry = ["counts", { line: `${counts}, ${omitted} not shown.` }];
    const placed = groupBy([...fixed, ...chosen, last], ([name]) => name);
    const sections = ORDER.flatMap((name) => {
      const entries = placed.get(name)?.map(([, entry]) => entry);
      // The newest entries were chosen first, and a reader wants the oldest first.
      if (name === "done" || name === "standing") entries?.reverse();
      return entries ? { name, heading: HEADINGS[name], entries } : [];
    });
    const text = page(sections.map(({ heading, entries }) => [heading, entries.map(({ line }) => line)]));
    return { text, sections, seq: view.seq, omitted };
  };

  const least = count(render([]).text);
  const most = maxTokens ?? least + SPARE_TOKENS;
  if (least > most) {
    const problem = `What must go into the brief takes ${least} tokens, and maxTokens is ${most}.`;
    const advice = "Raise maxTokens, narrow the scope, or retract rules that no longer apply.";
    throw new RelianceError("overflow", problem, { advice });
  }
  const chosen = choose(view, extras(view, audience, asked, reopened, shown), most - least, count);
  // Headings were not counted, and a tokenizer need not add up line by line. Only the whole text settles it.
  for (;;) {
    const whole = render(chosen);
    let excess = chosen.length > 0 ? count(whole.text) - most : 0;
    if (excess <= 0) return frozen(whole);
    while (excess > 0 && chosen.length > 0) excess -= Math.max(1, count(`${chosen.pop()?.[1].line}\n`));
  }
}

/** A brief that a step relies on: on its set of rules, and on each item that it shows as standing. */
export function briefIn(view: View, run: StepRun, given?: BriefOptions): Brief {
  const { scope, include } = parse(options, given ?? {}, "brief");
  // This comes before the brief is made, since a step that catches `overflow` still relies on the rules that caused it.
  run.briefed(scope);
  const own = view.ids.find(run.id) ?? view.size;
  // Later steps are left out. A first run could not have seen them, and each of their runs would reopen this step.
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
