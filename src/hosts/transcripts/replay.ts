// A transcript goes through the recorder and the plain reader that a live session has. This touches no ledger.
import { callIn } from "../../agent/action.js";
import { check } from "../../agent/findings/apply.js";
import { type Line, lineOf } from "../../agent/findings/dialogue.js";
import type { Finding } from "../../agent/findings/finding.js";
import { pushWithin } from "../../agent/inference/memory.js";
import { keysSoughtBy } from "../../agent/inference/recall.js";
import { mayRepeat, repeatsIn } from "../../agent/plain/repeats.js";
import { plainRulesIn } from "../../agent/plain/rules.js";
import { LONGEST, Recorder, type StepRecord } from "../../agent/recorder.js";
import type { Call, Ending, Message, Result, Step } from "../../agent/steps.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { citedIn } from "../../agent/text/values.js";
import type { HostAction } from "../../coding/calls/action.js";
import { IRREVERSIBLE } from "../../coding/calls/irreversible.js";
import { phaseAfter } from "../../coding/calls/outcome.js";
import { CALLS } from "../../coding/calls/reader.js";
import type { PriorItem } from "../../coding/logs/prior-items.js";
import { isBan } from "../../coding/project/prohibitions.js";
import { addIfNew } from "../../core/model/collections.js";
import { hasCode } from "../../core/model/errors.js";
import { defined } from "../../core/model/json.js";
import type { Command } from "../../index.js";
import type { LoggedRun } from "./run.js";
import type { Format } from "./transcript.js";

/** The file holds the rest of a result. */
const LONGEST_RESULT = 2000;
const LINES_KEPT = 100;
/** These hosts mark each failure. In any other log, an effect with no status may have failed in words alone. */
const FLAGS_FAILURES = new Set<Format>(["claude-code", "gemini-cli"]);

class Replay {
  readonly #commands: Command[] = [];
  readonly #recorder: Recorder;
  readonly #run: LoggedRun;
  /** A judge is to read the run afterwards, so nothing is guessed. */
  readonly #isJudged: boolean;
  /** By a call's id, where its command is and whether the hooks recorded it. */
  readonly #calls = new Map<string, { at: number; isHooked?: boolean }>();
  /** The latest of the main thread's. */
  readonly #lines: Line[] = [];
  /** The text of each rule, by the words that gave it. */
  readonly #rules = new Map<string, string>();
  readonly #found = new Set<string>();

  constructor(run: LoggedRun, isJudged: boolean) {
    const carried = run.transcript.steps.map((step, at) => {
      if (step.type === "call") return run.actionAt(at);
      return run.isAside(step, at) ? { values: citedIn(step.text) } : undefined;
    });
    const [{ session }, sought] = [run, keysSoughtBy(carried)];
    this.#recorder = new Recorder({ calls: CALLS, session, sought, isUnread: true, longestResult: LONGEST_RESULT });
    this.#run = run;
    this.#isJudged = isJudged;
  }

  play(): Command[] {
    const [run, seen] = [this.#run, new Set<string>()];
    for (const [at, step] of run.transcript.steps.entries()) {
      // Hosts sometimes write a line twice.
      if (!addIfNew(seen, run.ids[at])) continue;
      const [id, prior] = [run.idAt(at), run.priorAt(at)];
      if (step.type === "call") this.#call(id, step, run.actionAt(at), prior);
      else if (step.type === "result") this.#result(id, step, prior);
      else if (run.isAside(step, at)) {
        const item = this.#recorder.aside(id, step);
        if (!run.isLeftOut(at)) this.#add(item, step);
      } else this.#message(id, step, prior);
    }
    run.actions.clear();
    return this.#commands;
  }

  #message(id: string, step: Message, prior?: PriorItem): void {
    const line = this.#add(this.#recorder.message(id, step), step);
    if (line?.role !== "user") return;
    const { standing } = this.#recorder;
    for (const rule of this.#run.rules.get(id) ?? []) standing.add({ id: rule.id, text: rule.text, messageId: id });
    if (prior || this.#isJudged) return;
    for (const finding of plainRulesIn(line, isBan)) {
      const known = finding.type === "rule" && this.#rules.get(finding.words);
      if (known) standing.restate(known, id);
      else this.#take(finding, step);
    }
  }

  #call(id: string, step: Call, action: HostAction, prior?: PriorItem): void {
    const mayCorrect = !this.#isJudged && step.thread === undefined && mayRepeat(action);
    const isEffect = action.nature === "effect";
    const line: Line = { id, order: this.#commands.length, role: "call", text: "", call: action, isEffect };
    // First, so that the call is not traced to what it overtakes.
    for (const finding of mayCorrect ? repeatsIn([...this.#lines, line]) : [])
      this.#take(finding, step, prior !== undefined);
    const item = this.#recorder.call(id, step, action);
    const order = this.#commands.length;
    this.#calls.set(id, { at: order, isHooked: prior?.isHooked });
    this.#add(item, step, { ...line, order, call: callIn(item) });
    if (prior?.isOut) this.#outdate([id]);
  }

  #result(id: string, step: Result, prior?: PriorItem): void {
    const call = this.#recorder.callOf(step);
    const made = call && this.#calls.get(call.id);
    // The hooks go by the project's own list, so a call that they recorded is irreversible whatever it runs.
    const irreversible = call && made?.isHooked ? [...IRREVERSIBLE, call.action.name] : undefined;
    const phase =
      call?.action.nature === "effect" ? phaseAfter(call.action as HostAction, step, irreversible) : undefined;
    const item = this.#recorder.result(id, step, (phase ?? "done") === "done");
    if (call && made && phase && phase !== "in-doubt") {
      const error = phase === "failed" ? excerpt(item.text, LONGEST.line) : undefined;
      // The effect is born with its outcome. The `settle` is for a ledger where a shorter copy left it in doubt.
      this.#commands[made.at] = { ...this.#commands[made.at], ...defined({ phase, error }) } as StepRecord;
      this.#commands.push(defined({ op: "settle", id: call.id, phase, error, source: step.source }));
    }
    if (prior?.isOut) this.#recorder.outdate([id]);
    // A command's status says how it went, and the host's own model has read its output.
    const isFlagged = FLAGS_FAILURES.has(this.#run.transcript.format) || (step.exitCode ?? step.isError) !== undefined;
    const hasStatus = !(step as Ending).lacksStatus && (isFlagged || !phase);
    const isRead =
      (hasStatus && (call?.action.isShell || call?.action.files.length)) || phase === "in-doubt" || phase === "failed";
    this.#commands.push(isRead ? defined({ ...item, unread: undefined }) : item);
  }

  #add(item: StepRecord, { thread }: Step, line = lineOf(item, this.#commands.length)): Line | undefined {
    this.#commands.push(item);
    if (line && thread === undefined) pushWithin(this.#lines, line, LINES_KEPT);
    return line;
  }

  /** Later calls are not to be traced to these, or to what came of them. What an effect returned stays true. */
  #outdate(calls: readonly string[]): void {
    if (calls.length === 0) return;
    const [reached, spent] = [new Set(calls), new Set<string>()];
    for (const command of this.#commands.slice(this.#lines[0].order)) {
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
      const dialogue = { session: this.#run.session, lines: this.#lines, rules: [], values: [] };
      const { id, now, does, commands } = check(finding, dialogue, "plain");
      if (!addIfNew(this.#found, id)) return;
      if (finding.type === "rule") {
        this.#rules.set(finding.words, now);
        this.#recorder.standing.add({ id, text: now, messageId: finding.in?.id });
      }
      this.#outdate(commands.flatMap((command) => (command.op === "infer" ? command.id : [])));
      if (!isKnown)
        this.#commands.push(...commands.map((command) => (does === "adds" ? { ...logged(command), source } : command)));
    } catch (error) {
      if (!hasCode(error, "invalid")) throw error;
    }
  }
}

/** Nobody vouches for a file, so a rule from one waits to be confirmed. */
export function logged(command: Command): Command {
  const isRule = (command.op === "record" || command.op === "revise") && command.heard;
  return isRule ? { unverified: true, ...command } : command;
}

/** The commands that record each step, and what the plain reader finds. */
export const replayed = (run: LoggedRun, isJudged: boolean): Command[] => new Replay(run, isJudged).play();
