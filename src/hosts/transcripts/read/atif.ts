// Harbor's Agent Trajectory Interchange Format. A step holds a message, its calls and what came of them.
import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../../agent/loose.js";
import type { Call, Place, Speaker } from "../../../agent/steps.js";
import { type CommandEnding, endingOf, unfinished } from "../../../coding/logs/endings.js";
import { message } from "../../../coding/logs/speech.js";
import type { LogFile } from "./entries.js";
import { readMessage } from "./messages.js";
import { attributedTo, call, miss, type Parsed } from "./parsed.js";
import { Processes, unwrap } from "./processes.js";

const ROLES: Partial<Record<string, string>> = { user: "user", agent: "assistant", system: "system" };
/** These run with nobody present, so all that is in the user's role is their own template. */
const HARNESS = /^(?:terminus|(?:mini-)?swe-agent)/i;

/** What has been read, or a subagent's trajectory that is still to be. */
type ParsedOrRun =
  Parsed | { readonly type: "run"; readonly run: Loose; readonly place: Place; readonly givenBy?: string };

/** The format has no flag for failure. Converters keep their host's among the extras. */
function flagIn({ extra }: Loose): unknown {
  const { tool_result_is_error, tool_result_metadata, is_error, isError } = fieldsOf(extra);
  return tool_result_is_error ?? fieldsOf(tool_result_metadata).is_error ?? is_error ?? isError;
}

function endingFor(text: string, isError: unknown, { name, input }: Pick<Call, "name" | "input">): CommandEnding {
  if (isError === true) return endingOf(text, true);
  // A terminal shows its screen, and not how the command ended.
  if ("keystrokes" in fieldsOf(input)) return { ...endingOf(text), lacksStatus: true };
  // Gemini CLI flags no error for a command that failed.
  if (name === "run_shell_command") return endingOf(text);
  return isError === false ? endingOf(text, false) : unwrap(text);
}

function callOf({ tool_call_id, function_name, arguments: input }: Loose, place: Place): Call {
  const { keystrokes } = fieldsOf(input);
  const isTyped = typeof keystrokes === "string";
  return call(tool_call_id, function_name, isTyped ? { command: keystrokes.trim(), ...fieldsOf(input) } : input, place);
}

function readResults(step: Loose, calls: readonly Call[], processes: Processes, place: Place): Parsed[] {
  const results = listOf(fieldsOf(step.observation).results).map(fieldsOf);
  const named = new Set(results.map(({ source_call_id }) => source_call_id));
  const unnamed = results.filter(({ source_call_id }) => !source_call_id);
  const unanswered = calls.filter(({ callId }) => !callId || !named.has(callId));
  const isSummary = fieldsOf(fieldsOf(step.extra).context_management).type === "compaction";
  return results.flatMap((each): Parsed[] => {
    const [text, id] = [textOf(each.content), stringOf(each.source_call_id)];
    const isInOrder = unnamed.length === unanswered.length;
    const own = id ? [calls.find(({ callId }) => callId === id) ?? call(id, "", {}, place)] : unanswered;
    const answered = !id && isInOrder ? [own[unnamed.indexOf(each)]] : own;
    if (answered.length === 0) return message(isSummary ? "summary" : "host", text, place);
    return answered.flatMap((made) => {
      const ending = endingFor(text, flagIn(each) ?? flagIn(step), made);
      // An output or a flag that several calls share does not say which of them failed.
      const isShared = answered.length > 1 || (calls.length > 1 && flagIn(each) === undefined && flagIn(step) === true);
      return processes.output(made.callId, isShared && ending.outcome === "failed" ? unfinished(text) : ending, place);
    });
  });
}

function readRun(run: Loose, placeOf: (at: number) => Place, givenBy?: string): ParsedOrRun[] {
  const processes = new Processes();
  const embedded = listOf(run.subagent_trajectories).map(fieldsOf);
  const unplaced = new Map(embedded.map((each, at) => [each.trajectory_id ?? at, each]));
  const isHarness = HARNESS.test(stringOf(fieldsOf(run.agent).name));
  let hasReplied = false;

  function subagents(step: Loose, place: Place): ParsedOrRun[] {
    return listOf(fieldsOf(step.observation).results).flatMap((each) =>
      listOf(fieldsOf(each).subagent_trajectory_ref).map((reference): ParsedOrRun => {
        const { trajectory_id: id } = fieldsOf(reference);
        const found = unplaced.get(id as string);
        unplaced.delete(id as string);
        if (!found) return miss("a subagent's trajectory that is in another file", place);
        return { type: "run", run: found, place, givenBy: stringOf(fieldsOf(each).source_call_id) || undefined };
      }),
    );
  }

  const read = listOf(run.steps).flatMap((given, at): ParsedOrRun[] => {
    const step = fieldsOf(given);
    // A copy's calls were made in the trajectory that this one continues.
    if (step.is_copied_context === true && step.source !== "user") return [];
    const place = { ...(fieldsOf(step.extra).is_sidechain === true && { thread: "sidechain" }), ...placeOf(at) };
    const prompter: Speaker = isHarness && hasReplied ? "host" : isHarness || place.thread ? "delegator" : "user";
    hasReplied ||= step.source === "agent";
    const words = readMessage({ role: ROLES[stringOf(step.source)] ?? step.source, content: step.message }, place);
    const said = attributedTo(prompter, words).map((each) =>
      givenBy && each.type === "message" && each.speaker === "delegator" ? { ...each, givenBy } : each,
    );
    const calls = listOf(step.tool_calls).map((each) => callOf(fieldsOf(each), place));
    const made = calls.flatMap((each) => processes.call(each));
    return [...said, ...made, ...subagents(step, place), ...readResults(step, calls, processes, place)];
  });
  const place = placeOf(Math.max(0, listOf(run.steps).length - 1));
  return [
    ...read,
    ...Array.from(unplaced.values(), (each): ParsedOrRun => ({ type: "run", run: each, place })),
    ...(run.continued_trajectory_ref ? [miss("a continuation that is in another file", place)] : []),
  ];
}

export function readAtif({ header, name }: LogFile): Parsed[] {
  const readings: Parsed[] = [];
  const waiting = readRun(header, (at) => ({ source: `${name}#${at}` })).reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    if (next.type !== "run") readings.push(next);
    else {
      const { run, place, givenBy } = next;
      const thread = `${place.thread ?? ""}/${stringOf(run.trajectory_id)}`;
      // Its steps have a key, or two subagents with one prompt would be taken for one.
      const key = `${stringOf(header.session_id)} ${thread} ${givenBy ?? ""}`;
      const placeOf = (at: number): Place => ({ source: `${place.source}#${at}`, thread, key });
      for (const each of readRun(run, placeOf, givenBy).reverse()) waiting.push(each);
    }
  }
  return readings;
}
