import { parseCall } from "../calls/action.js";
import { filesUsed } from "../calls/files.js";
import { namesIn } from "../folder.js";
import type { CodingCall } from "../session.js";
import type { CallEvent } from "./event.js";
import type { Project } from "./project.js";

/** The files whose folders' rules bear on a call. The folder that it runs in counts through a file that it might have. */
export const filesRuled = (call: CodingCall, project: Project): string[] => [
  ...[...call.edits, ...call.changes, ...call.touches],
  ...namesIn(project, call.cwd, ["AGENTS.md"]),
];

export function codingCallIn(event: CallEvent, project: Project): CodingCall {
  const { tool_name: name, tool_input: input, tool_use_id: callId, cwd } = event;
  const parsed = parseCall({ name, input });
  const used = filesUsed(parsed);
  const [reads, edits, touches, changes] = [used.reads, used.edits, used.touches, used.changes].map((paths) =>
    namesIn(project, cwd, paths),
  );
  const transcript = project.host.transcriptOf(event);
  const source = transcript && `${transcript}#${callId ?? ""}`;
  return { ...parsed, callId, cwd, reads, edits, touches, changes, source };
}
