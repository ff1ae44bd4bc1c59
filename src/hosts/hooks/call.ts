import { resolve } from "node:path";
import { actionOf } from "../../session/calls/action.js";
import { filesUsed } from "../../session/calls/files.js";
import { type Ending, exitCodeIn } from "../../session/calls/outcome.js";
import type { CodingCall } from "../../session/coding.js";
import { fieldsOf, stringOf, textOf } from "../../session/loose.js";
import { type Folder, namesIn } from "../../session/workspace.js";
import { type CallEvent, transcriptOf } from "./event.js";

export function callIn(event: CallEvent, folder: Folder): CodingCall {
  const { tool_name: name, tool_input: input, tool_use_id: callId, cwd } = event;
  const action = actionOf({ name, input });
  const used = filesUsed(action);
  const [reads, edits, touches] = [used.reads, used.edits, used.touches].map((paths) =>
    namesIn(
      folder,
      paths.map((path) => resolve(cwd, path)),
    ),
  );
  const transcript = transcriptOf(event);
  return { ...action, callId, reads, edits, touches, source: transcript && `${transcript}#${callId ?? ""}` };
}

export function endingIn(event: CallEvent, { line }: CodingCall): Ending {
  const response = fieldsOf(event.tool_response);
  const hasStreams = "stdout" in response;
  const streams = [response.stdout, response.stderr].map(stringOf).filter(Boolean).join("\n");
  const text = event.error ?? (hasStreams ? streams : textOf(event.tool_response));
  if (event.is_interrupt || response.interrupted) return { outcome: "running", text: `It was interrupted. ${text}` };
  if (response.backgroundTaskId) return { outcome: "running", text: "It went on in the background." };
  const written = hasStreams || line === undefined ? undefined : exitCodeIn(text);
  const exitCode = typeof response.exit_code === "number" ? response.exit_code : written;
  const hasFailed = event.hook_event_name === "PostToolUseFailure" || response.isError === true || Boolean(exitCode);
  return { outcome: hasFailed ? "failed" : "done", text, exitCode };
}
