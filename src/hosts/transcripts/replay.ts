// A transcript goes through the recorder and the plain reader that a live session has. This touches no ledger.
import type { IsEffect } from "../../agent/action.js";
import { check } from "../../agent/findings/apply.js";
import { type Line, lineOf, type Statement } from "../../agent/findings/dialogue.js";
import type { Finding } from "../../agent/findings/finding.js";
import { idsOf } from "../../agent/ids.js";
import { pushWithin } from "../../agent/inference/memory.js";
import { keysSoughtBy } from "../../agent/inference/recall.js";
import { mayRepeat, repeatsIn } from "../../agent/plain/repeats.js";
import { plainRulesIn } from "../../agent/plain/rules.js";
import { LONGEST, Recorder, type StepRecord } from "../../agent/recorder.js";
import type { Call, Ending, Message, Result, Step } from "../../agent/steps.js";
import { excerpt } from "../../agent/text/excerpt.js";
import type { SoughtKeys } from "../../agent/text/mentions.js";
import { citedIn } from "../../agent/text/values.js";
import { actionOf, type HostAction } from "../../coding/calls/action.js";
import { IRREVERSIBLE } from "../../coding/calls/irreversible.js";
import { phaseAfter } from "../../coding/calls/outcome.js";
import { CALLS } from "../../coding/calls/reader.js";
import type { Twin } from "../../coding/logs/twins.js";
import { HostNames } from "../../coding/names.js";
import { isBan } from "../../coding/project/prohibitions.js";
import { addIfNew } from "../../core/model/collections.js";
import { hasCode } from "../../core/model/errors.js";
import { defined } from "../../core/model/json.js";
import type { Command, Item } from "../../index.js";
import type { Transcript } from "./transcript.js";

export interface ReplaySettings {
  readonly isEffect?: IsEffect;
  /** A judge is to read it afterwards, so nothing is guessed. */
  readonly isJudged?: boolean;
  /** By a step's own id, the item that stands for it already. */
  readonly twins?: ReadonlyMap<string, Twin>;
  /** The rules on record, by the id of the message that gave each. */
  readonly rulesOf?: (messageId: string) => readonly Item[];
}

/** The file holds the rest of a result. */
const LONGEST_RESULT = 2000;
const LINES_KEPT = 100;

const isAside = (step: Step, at: number, steps: readonly Step[]): step is Message =>
  step.type === "message" &&
  step.speaker === "agent" &&
  steps[at + 1]?.type === "call" &&
  steps[at + 1].source === step.source;

/** A coding host's session has one name, by hooks and by transcript. Any other goes by its first words. */
export function sessionOf(transcript: Transcript): string {
  if (transcript.session !== undefined) return new HostNames(transcript.session).session;
  const at = transcript.steps.findIndex((step) => step.type !== "message" || step.speaker !== "host");
  return `log:${idsOf({ steps: transcript.steps.slice(0, at + 1) })[at] ?? ""}`;
}

class Replay {
  readonly commands: Command[] = [];
  readonly #recorder: Recorder;
  readonly #session: string;
  readonly #options: ReplaySettings;
  readonly #positions = new Map<string, number>();
  /** The latest of the main thread's. */
  readonly #lines: Line[] = [];
  readonly #rules = new Map<string, Statement>();
  readonly #found = new Set<string>();
  readonly #hooked = new Set<string>();

  constructor(session: string, sought: SoughtKeys, options: ReplaySettings) {
    this.#recorder = new Recorder({ calls: CALLS, session, sought, isUnread: true, longestResult: LONGEST_RESULT });
    this.#session = session;
    this.#options = options;
  }

  aside(id: string, step: Message, isWanted: boolean): void {
    const item = this.#recorder.aside(id, step);
    if (isWanted) this.#add(item, step);
  }

  message(id: string, step: Message, twin?: Twin): void {
    const line = this.#add(this.#recorder.message(id, step), step);
    if (line?.role !== "user") return;
    const { standing } = this.#recorder;
    for (const rule of twin ? (this.#options.rulesOf?.(id) ?? []) : []) standing.add({ ...rule, messageId: id });
    if (twin || this.#options.isJudged) return;
    for (const finding of plainRulesIn(line, isBan)) {
      const known = finding.type === "rule" && this.#rules.get(finding.words);
      if (known) standing.restate(known.text, id);
      else this.#take(finding, step);
    }
  }

  call(id: string, step: Call, action: HostAction, twin?: Twin): void {
    if (twin?.isHooked) this.#hooked.add(id);
    const mayCorrect = !this.#options.isJudged && step.thread === undefined && mayRepeat(action);
    const line: Line = { id, order: this.commands.length, role: "call", text: "", call: action };
    // First, so that the call is not traced to what it overtakes.
    for (const finding of mayCorrect ? repeatsIn([...this.#lines, line]) : [])
      this.#take(finding, step, twin !== undefined);
    this.#add(this.#recorder.call(id, step, action), step);
    if (twin?.isOut) this.#outdate([id]);
  }

  result(id: string, step: Result, twin?: Twin): void {
    const call = this.#recorder.callOf(step);
    // The hooks go by the project's own list, so a call that they recorded is irreversible whatever it runs.
    const irreversible = call && this.#hooked.has(call.id) ? [...IRREVERSIBLE, call.action.name] : undefined;
    const phase =
      call?.action.nature === "effect" ? phaseAfter(call.action as HostAction, step, irreversible) : undefined;
    const item = this.#recorder.result(id, step, (phase ?? "done") === "done");
    if (call && phase && phase !== "in-doubt") {
      const error = phase === "failed" ? excerpt(step.text, LONGEST.line) : undefined;
      // The effect is born with its outcome. The `settle` is for a ledger where a shorter copy left it in doubt.
      const at = this.#positions.get(call.id) as number;
      this.commands[at] = { ...this.commands[at], ...defined({ phase, error }) } as StepRecord;
      this.commands.push(defined({ op: "settle", id: call.id, phase, error, source: step.source }));
    }
    if (twin?.isOut) this.#recorder.outdate([id]);
    // A command's status says how it went, and the host's own model has read its output.
    const hasStatus = !(step as Ending).lacksStatus;
    const isRead =
      (hasStatus && (call?.action.isShell || call?.action.files.length)) || phase === "in-doubt" || phase === "failed";
    this.commands.push(isRead ? defined({ ...item, unread: undefined }) : item);
  }

  #add(item: StepRecord, { thread }: Step): Line | undefined {
    const order = this.commands.push(item) - 1;
    this.#positions.set(item.id, order);
    const line = lineOf(item, order);
    if (line && thread === undefined) pushWithin(this.#lines, line, LINES_KEPT);
    return line;
  }

  /** Later calls are not to be traced to these, or to what came of them. What an effect returned stays true. */
  #outdate(calls: readonly string[]): void {
    if (calls.length === 0) return;
    const [reached, spent] = [new Set(calls), new Set<string>()];
    for (const command of this.commands.slice(this.#lines[0].order)) {
      const { op, id, kind, reliesOn } = command as StepRecord;
      if (op !== "record" || !(reached.has(id) || reliesOn.some((member) => spent.has(member.id)))) continue;
      reached.add(id);
      if (kind !== "effect") spent.add(id);
    }
    for (const [at, line] of this.#lines.entries())
      if (reached.has(line.id)) this.#lines[at] = { ...line, isQuestioned: true };
    this.#recorder.outdate([...spent]);
  }

  /** What a step shows counts once, when the step is first seen. */
  #take(finding: Finding, { source }: Step, isKnown = false): void {
    try {
      const { id, now, does, commands } = check(
        finding,
        { session: this.#session, lines: this.#lines, rules: [], values: [] },
        "plain",
      );
      if (!addIfNew(this.#found, id)) return;
      if (finding.type === "rule") {
        this.#rules.set(finding.words, { id, text: now, version: 1, order: 0, earlier: [] });
        this.#recorder.standing.add({ id, text: now, messageId: finding.in?.id });
      }
      this.#outdate(commands.flatMap((command) => (command.op === "infer" ? command.id : [])));
      if (!isKnown)
        this.commands.push(...commands.map((command) => (does === "adds" ? { ...logged(command), source } : command)));
    } catch (error) {
      if (!hasCode(error, "invalid")) throw error;
    }
  }
}

/** Nobody vouches for a file, so a rule from one waits to be confirmed. */
export function logged(command: Command): Command {
  const isRule = (command.op === "record" || command.op === "revise") && command.heard;
  return isRule ? { ...command, unverified: true } : command;
}

/** The commands that record each step, and what the plain reader finds. */
export function replay(transcript: Transcript, session: string, options: ReplaySettings): Command[] {
  const { steps } = transcript;
  const ids = idsOf(transcript);
  const twinAt = (at: number): Twin | undefined => options.twins?.get(ids[at]);
  const actions = steps.map((step, at) =>
    step.type === "call" ? actionOf(step, twinAt(at)?.isEffect ? () => true : options.isEffect) : undefined,
  );
  const cited = steps.filter(isAside).map(({ text }) => ({ values: citedIn(text) }));
  const replaying = new Replay(session, keysSoughtBy([...actions, ...cited]), options);
  const seen = new Set<string>();
  for (const [at, step] of steps.entries()) {
    // Hosts sometimes write a line twice.
    if (!addIfNew(seen, ids[at])) continue;
    const twin = twinAt(at);
    const id = twin?.id ?? ids[at];
    if (step.type === "call") replaying.call(id, step, actions[at] as HostAction, twin);
    else if (step.type === "result") replaying.result(id, step, twin);
    // It would come after its call, and after all that has been recorded since.
    else if (isAside(step, at, steps)) replaying.aside(id, step, twin !== undefined || !twinAt(at + 1));
    else replaying.message(id, step, twin);
  }
  return replaying.commands;
}
