import { resolve } from "node:path";
import { fieldsOf, stringOf, textOf } from "../../agent/loose.js";
import type { Ending } from "../../agent/steps.js";
import { actionOf } from "../calls/action.js";
import { filesUsed } from "../calls/files.js";
import { exitCodeIn } from "../calls/outcome.js";
import type { Folder } from "../folder.js";
import type { CodingCall } from "../session.js";
import { namesIn } from "../workspace.js";
import type { CallEvent } from "./event.js";
import type { Host } from "./hosts/host.js";
import { loggedEnding } from "./transcript.js";

export function callIn(event: CallEvent, host: Host, folder: Folder): CodingCall {
  const { tool_name: name, tool_input: input, tool_use_id: callId, cwd } = event;
  const action = actionOf({ name, input });
  const used = filesUsed(action);
  const [reads, edits, touches, changes] = [used.reads, used.edits, used.touches, used.changes].map((paths) =>
    namesIn(
      folder,
      paths.map((path) => resolve(cwd, path)),
    ),
  );
  const transcript = host.transcriptOf(event);
  const source = transcript && `${transcript}#${callId ?? ""}`;
  return { ...action, callId, cwd, reads, edits, touches, changes, source };
}

export function endingIn(event: CallEvent, host: Host, { line, callId }: CodingCall): Ending {
  const response = fieldsOf(event.tool_response);
  const hasStreams = "stdout" in response;
  const streams = [response.stdout, response.stderr].map(stringOf).filter(Boolean).join("\n");
  const text = event.error ?? (hasStreams ? streams : textOf(event.tool_response));
  if (event.is_interrupt || response.interrupted) return { outcome: "running", text: `It was interrupted. ${text}` };
  if (response.backgroundTaskId) return { outcome: "running", text: "It went on in the background." };
  const hasFailed = event.hook_event_name === "PostToolUseFailure" || response.isError === true;
  const isBareOutput = line !== undefined && typeof event.tool_response === "string";
  const transcript = isBareOutput && host.transcriptOf(event);
  const logged = transcript && callId ? loggedEnding(host, transcript, callId) : undefined;
  if (logged) return { ...logged, text };
  const written = hasStreams || line === undefined ? undefined : exitCodeIn(text);
  const exitCode = typeof response.exit_code === "number" ? response.exit_code : written;
  // Claude Code takes a `grep` that found nothing for a success, whichever command of the line gave the code.
  const lacksStatus = exitCode === undefined && (isBareOutput || "returnCodeInterpretation" in response);
  return { outcome: hasFailed || exitCode ? "failed" : "done", text, exitCode, lacksStatus };
}
