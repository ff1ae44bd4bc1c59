// In code mode, Codex has one tool, `exec`, whose script calls the real ones. "Script completed" says nothing of how
// those ended: that is in the events logged meanwhile, or in what the script printed.

import { fieldsOf, type Loose, stringOf, textOf, tryJson } from "../../../agent/loose.js";
import type { Call, Ending, Place } from "../../../agent/steps.js";
import { type CommandEnding, endingOf, exited, unfinished } from "../../../coding/logs/endings.js";
import { commandLineOf, type Execution } from "../../../coding/logs/executions.js";
import { message } from "../../../coding/logs/speech.js";
import { appendTo } from "../../../core/model/collections.js";
import { call, ended, miss, type Parsed } from "./parsed.js";
import { type Processes, unwrap } from "./processes.js";
import { type ScriptCalls, scriptOf } from "./script.js";

const HEADER = /^Script (completed|failed|terminated|running with cell ID (\S+))\n(?:Wall time.*\n)?(?:Output:\n*)?/;
export const COMMAND_TOOLS = /^(?:exec_command|shell_command|shell|write_stdin)$/;
const LOGGED_TOOLS = /^(?:exec_command|shell_command|shell|write_stdin|apply_patch|mcp__.*)$/;
/** The script's own mistake, which may have come before or after a call. */
const OWN_ERROR = /Script error:\s*(?:Type|Reference|Range)Error(?!: tools\.\w+ is not a function)/;

interface ScriptRun {
  readonly id: string;
  readonly code: string;
  readonly place: Place;
  readonly script: ScriptCalls;
  readonly calls: readonly Call[];
  /** By `signatureOf`. */
  readonly logged: Map<string, Execution[]>;
  loggedCount: number;
  printed: string;
}

/** What a call in a script and the event for it have in common. */
function signatureOf({ name, input }: Pick<Execution, "name" | "input">): string {
  const { cmd, command } = fieldsOf(input);
  return COMMAND_TOOLS.test(name) ? `$ ${commandLineOf(cmd ?? command)}` : name.replaceAll("-", "_");
}

/** The results of commands that a script printed whole, as `text(result)` does. */
function printedOutputs(printed: string): CommandEnding[] {
  if (/^(?:Chunk ID|Exit code):/.test(printed)) return [unwrap(printed)];
  const whole = tryJson(printed);
  const values =
    whole === undefined
      ? printed
          .split("\n")
          .filter((line) => /^[{[]/.test(line))
          .map(tryJson)
      : [whole];
  return values.flat().flatMap((value) => {
    const { exit_code, session_id, output } = fieldsOf(value);
    if (typeof exit_code === "number") return [exited(stringOf(output), exit_code)];
    return session_id && typeof output === "string" ? [{ ...unfinished(output), process: textOf(session_id) }] : [];
  });
}

const nthId = (id: string, at: number): string => (at === 0 ? id : `${id}/${at + 1}`);

/** Reads scripts as the calls that they make. */
export class CodeMode {
  readonly #processes: Processes;
  /** The scripts that have not ended, by the id of the call whose output comes next. */
  readonly #awaited = new Map<string, ScriptRun>();
  readonly #cells = new Map<string, ScriptRun>();
  readonly #running = new Set<ScriptRun>();
  /** The calls of scripts that have not ended, by `signatureOf`. */
  readonly #expected = new Map<string, ScriptRun[]>();
  /** The ids of commands that outlived their script, by `signatureOf`. */
  readonly #outliving = new Map<string, string[]>();
  readonly #hookIds = new Map<string, string>();
  /** It is kept past its end, since a command that it started may be logged later. */
  #latestComputed: ScriptRun | undefined;

  constructor(processes: Processes) {
    this.#processes = processes;
  }

  /** Gives `undefined` for an item that has nothing to do with a script. */
  item(item: Loose, place: Place): Parsed[] | undefined {
    const id = stringOf(item.call_id);
    if (item.type === "custom_tool_call" && item.name === "exec") return this.#start(id, stringOf(item.input), place);
    if (item.name === "wait") {
      const run = this.#cells.get(textOf(fieldsOf(tryJson(stringOf(item.arguments))).cell_id));
      if (run) this.#awaited.set(id, run);
      return run && [];
    }
    const run = stringOf(item.type).endsWith("_output") ? this.#awaited.get(id) : undefined;
    this.#awaited.delete(id);
    return run && this.#output(run, textOf(item.output), place);
  }

  /** Gives `undefined` for a call that is not known to be from a script. */
  logged(execution: Execution, place: Place): Parsed[] | undefined {
    const key = signatureOf(execution);
    const expecting = this.#expected.get(key)?.shift();
    if (expecting) {
      appendTo(expecting.logged, key, execution);
      return [];
    }
    const run = this.#latestComputed;
    if (!run || this.#outliving.get(key)?.length) return undefined;
    const id = nthId(run.id, ++run.loggedCount);
    this.#hookIds.set(id, execution.id);
    return [call(id, execution.name, execution.input, place), ended(id, execution.ending, place)];
  }

  /** The id of the command that an event reports, if it outlived its script. */
  outlived(execution: Execution): string | undefined {
    const id = this.#outliving.get(signatureOf(execution))?.shift();
    if (id !== undefined) this.#hookIds.set(id, execution.id);
    return id;
  }

  /** Adds what shows only at the file's end: the ids that Codex gave its scripts' calls, and the scripts that never ended. */
  finished(readings: readonly Parsed[]): Parsed[] {
    const named = readings.map((read) => {
      const hookId = read.type === "call" && this.#hookIds.get(read.callId);
      return hookId ? { ...read, hookId } : read;
    });
    return named.concat([...this.#running].flatMap((run) => (run.script.calls ? [] : this.#asOneCall(run))));
  }

  #start(id: string, code: string, place: Place): Parsed[] {
    const script = scriptOf(code);
    const calls = script.calls?.map(({ name, input }, at) => call(nthId(id, at), name, input, place)) ?? [];
    const run: ScriptRun = { id, code, place, script, calls, logged: new Map(), loggedCount: 0, printed: "" };
    this.#awaited.set(id, run);
    this.#running.add(run);
    for (const each of calls) appendTo(this.#expected, signatureOf(each), run);
    if (!script.calls) this.#latestComputed = run;
    return calls.flatMap((each) => this.#processes.call(each));
  }

  #output(run: ScriptRun, raw: string, place: Place): Parsed[] {
    const [header = "", state, cell] = HEADER.exec(raw) ?? [];
    run.printed += raw.slice(header.length);
    if (cell !== undefined) {
      this.#cells.set(cell, run);
      run.printed &&= `${run.printed}\n`;
      return [];
    }
    if (!this.#running.delete(run)) return message("host", raw, place);
    for (const key of new Set(run.calls.map(signatureOf))) {
      this.#expected.set(key, this.#expected.get(key)?.filter((each) => each !== run) ?? []);
    }
    const { printed, script } = run;
    const failure = state === "failed" ? endingOf(printed, true) : state ? unfinished(printed) : unwrap(printed);
    if (run.calls.length > 0) return this.#results(run, state === "completed" ? undefined : failure, place);
    const isAllLogged = run.loggedCount > 0 && script.tools.every((name) => LOGGED_TOOLS.test(name));
    if (script.calls || (isAllLogged && state === "completed")) return message("host", printed, place);
    // Some of its calls may have gone through, and others not.
    return [...this.#asOneCall(run), ended(run.id, unfinished(printed), place)];
  }

  #asOneCall({ id, code, place }: ScriptRun): Parsed[] {
    return [call(id, "exec", { code }, place), miss("a script whose calls are known only when it runs", place)];
  }

  #results({ calls, logged, printed, script }: ScriptRun, failure: Ending | undefined, place: Place): Parsed[] {
    const commands = calls.filter(({ name }) => COMMAND_TOOLS.test(name));
    const outputs = printedOutputs(printed);
    const shown = new Map(outputs.length === commands.length ? commands.map((each, at) => [each, outputs[at]]) : []);
    return calls.flatMap((each) => {
      const [isAlone, isCommand] = [calls.length === 1, COMMAND_TOOLS.test(each.name)];
      const text = each === calls.at(-1) ? printed : "";
      const execution = logged.get(signatureOf(each))?.shift();
      if (execution) this.#hookIds.set(each.callId, execution.id);
      const [event, output] = [execution?.ending, shown.get(each)];
      let known: CommandEnding | undefined = event ? { ...event, text: output?.text || event.text || text } : output;
      if (!known && failure && isAlone && !OWN_ERROR.test(printed)) known = failure;
      // A command that fails does not throw, but any other tool does.
      if (!known && !failure && !isCommand && !script.catches)
        known = isAlone ? endingOf(text) : { text, outcome: "done" };
      if (isCommand && !failure && (known?.outcome ?? "running") === "running")
        appendTo(this.#outliving, signatureOf(each), each.callId);
      const results = this.#processes.output(each.callId, known ?? unfinished(text), place);
      return known ? results : [...results, miss("a call in a script that does not show how it ended", place)];
    });
  }
}
