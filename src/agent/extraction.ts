import { addIfNew } from "../core/model/collections.js";
import type { Command } from "../core/model/commands.js";
import { defined } from "../core/model/json.js";
import { type Action, actionOf, type IsEffect } from "./calls/action.js";
import { IRREVERSIBLE } from "./calls/irreversible.js";
import type { Amendments } from "./corrections/logged.js";
import { idsOf } from "./ids.js";
import { keysSoughtBy } from "./inference/recall.js";
import type { Compaction } from "./instructions.js";
import type { Hearing } from "./judge/judge.js";
import { questionOn } from "./judge/question.js";
import { Recorder, type StepRecord } from "./recorder.js";
import { citedIn } from "./text/values.js";
import type { Message, Step, Transcript } from "./transcript.js";
import type { Twin } from "./twins.js";

/** The commands that record a run, and what its compactions lost. */
export interface Extraction {
  readonly commands: Command[];
  readonly compactions: Compaction[];
  /** Where a judge failed, or said what the user had not. Present only if there is any. */
  readonly notes?: readonly string[];
}

/** Corrections among the commands, and the step that showed them: a repeated call, or a message that was judged. */
export interface Finding extends Amendments {
  readonly stepId: string;
  readonly isJudged: boolean;
}

/** The bookmark which says that a judge's corrections from a message are on record. */
export const judgedMark = (messageId: string): string => `judged:${messageId}`;

export interface ExtractionOptions {
  readonly isEffect?: IsEffect;
  /** By a step's own id, the item that stands for it already. */
  readonly twins?: ReadonlyMap<string, Twin>;
  /** Who is to judge the message that has this id, if anyone. */
  readonly hearingFor?: (id: string) => Hearing | undefined;
}

/** Feeds a whole transcript to a recorder. */
export async function extractionOf(
  transcript: Transcript,
  { isEffect, twins = new Map(), hearingFor }: ExtractionOptions,
): Promise<Extraction & { readonly findings: Finding[] }> {
  const { steps } = transcript;
  const ids = idsOf(transcript);
  const actions = steps.map((step, at) =>
    step.type === "call" ? actionOf(step, twins.get(ids[at])?.isEffect ? () => true : isEffect) : undefined,
  );
  const isAside = (step: Step, at: number): step is Message =>
    step.type === "message" &&
    step.speaker === "agent" &&
    steps[at + 1]?.type === "call" &&
    steps[at + 1].source === step.source;
  const cited = steps.filter(isAside).map(({ text }) => ({ values: citedIn(text) }));
  const recorder = new Recorder({ sought: keysSoughtBy([...actions, ...cited]) });
  const commands: Command[] = [];
  const findings: Finding[] = [];
  const callPositions = new Map<string, number>();
  const seen = new Set<string>();

  function amendCall(id: string, change: (call: StepRecord) => Partial<StepRecord>): void {
    const position = callPositions.get(id) as number;
    const call = commands[position] as StepRecord;
    commands[position] = { ...call, ...change(call) };
  }

  function add(finding: Finding): void {
    findings.push(finding);
    commands.push(...finding.commands);
    for (const [id, pin] of finding.pins) {
      amendCall(id, ({ reliesOn }) => ({
        reliesOn: reliesOn.some((member) => member.id === pin.id) ? reliesOn : [...reliesOn, pin],
      }));
    }
  }

  async function say(id: string, step: Message, twin?: Twin): Promise<void> {
    commands.push(recorder.message(id, step));
    if (step.speaker !== "user") return;
    const hearing = step.thread === undefined ? hearingFor?.(id) : undefined;
    const question = hearing && questionOn(recorder.corrections.dialogue);
    const verdict = question && (await hearing.verdict(question, step.source));
    if (verdict) add({ ...recorder.corrections.revised(verdict.corrections, step.source), stepId: id, isJudged: true });
    for (const command of recorder.instructions.statedIn(step, id, twin?.rules, verdict)) commands.push(command);
  }

  for (const [at, step] of steps.entries()) {
    // Hosts sometimes write a line twice.
    if (!addIfNew(seen, ids[at])) continue;
    const twin = twins.get(ids[at]);
    const id = twin?.id ?? ids[at];
    if (step.type === "call") {
      const action = actions[at] as Action;
      const proposed = step.thread === undefined ? recorder.corrections.proposedBy(action) : undefined;
      // The hooks go by the project's own list, so a call that they recorded is irreversible whatever it runs.
      const irreversible = twin?.isHooked ? [...IRREVERSIBLE, step.name] : undefined;
      callPositions.set(id, commands.length);
      commands.push(recorder.call(id, step, action, irreversible));
      if (proposed?.commands.length) add({ ...proposed, stepId: id, isJudged: false });
    } else if (step.type === "result") {
      const { item, settle } = recorder.result(id, step);
      // The effect is born with its outcome. The `settle` is for a ledger where a shorter copy left it in doubt.
      if (settle) amendCall(settle.id, () => defined({ phase: settle.phase, error: settle.error }) as StepRecord);
      commands.push(...(settle ? [settle, item] : [item]));
    } else if (isAside(step, at)) {
      recorder.aside(step);
    } else await say(id, step, twin);
  }
  return { commands, compactions: recorder.compactions, findings };
}
