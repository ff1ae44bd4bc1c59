import type { Message, Place, Speaker } from "../../agent/steps.js";

/** The marks by which a host's text is told from what the user typed. */
export interface HostMarks {
  /** The names of the tags around it, as a pattern. */
  readonly tags: string;
  /** How a message begins that is all the host's. */
  readonly opening: RegExp;
  readonly summaryOpening: RegExp;
  /** How a message begins in which the host's text comes first, and the heading under which the user's follows. */
  readonly preambles: readonly (readonly [opening: string, heading: string])[];
}

export const openings = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})`);

/** How a tool's output begins where a program with no tool API puts it in the user's role. */
export const OUTPUT_OPENING = openings(
  "<returncode>|<exception>|<output>[^]*</output>$",
  "<(?:tool_response|tool_result|function_results|observation)>",
  "(?:Observation|OBSERVATION|(?:Tool|Command|Code) (?:result|output|response)):",
  "EXECUTION RESULT of ",
  "(?:exitcode|Exit code): -?\\d",
  "\\[\\w+(?: for [^\\n]{1,400})?\\] Result:",
);

const MARKS: HostMarks = {
  tags: [
    "system[-_](?:reminder|instructions?|message)",
    "(?:local-)?command-(?:name|message|stdout|stderr|caveat|contents)",
    "bash-(?:input|stdout|stderr)",
    "(?:task|subagent)[-_]notification",
    "(?:teammate|agent|cross-session)-message",
    "channel(?= source=)",
    "ide_\\w{1,40}",
    "[\\w-]{1,40}-hook",
    "hook_prompt",
    "(?:environment|session|hook|goal|editor|untrusted|\\w{1,20}_internal)_context",
    "environment_details",
    "\\w{1,40}[_ ]instructions",
    "user_(?:shell_command|action)",
    "turn_aborted",
    "skill",
    "recommended_plugins",
    "(?:tool|function|command)[-_](?:response|results?|output)",
    "observation|stdout|stderr",
    "(?:memory|turn)-context",
    "vibe_\\w{1,40}|user_cancellation|tool_error|background_output",
    "state_snapshot|compaction_summary",
  ].join("|"),
  opening: openings(
    "\\[Request interrupted by user",
    "Caveat: The messages below",
    "# AGENTS\\.md instructions",
    // Codex's, in logs that do not mark what the user typed.
    "Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged for)",
    "\\w+ hook feedback:",
    "Base directory for this skill:",
    "This is the Gemini CLI\\.",
    "I ran the following shell command:",
    "System: Potential loop detected",
    "\\[(?:System|SYSTEM)(?:: | NOTIFICATION)",
    // What follows such a message is the host's too, and its sender could close the tag.
    "<(?:channel|(?:task|subagent)[-_]notification|(?:teammate|agent|cross-session)-message)[ >]",
    "A message arrived from |Another Claude session sent a message",
    "\\[IMPORTANT: The user has invoked",
    // A banner in capitals with its particulars, as in "[ASYNC DELEGATION COMPLETE — d1]".
    "\\[(?!OUT-OF-BAND USER)[A-Z][A-Z-]+(?: [A-Z]+){2,} — [^\\s\\]]+\\]",
    "\\[(?:ASYNC DELEGATION|INTERNAL NOTIFICATION|A2A inbound|System note:|Your active task list)",
    "\\[IMPORTANT: (?:Background process|You are running as)",
    "You've reached the maximum number of tool-calling iterations",
    "Background execution update:|Manual `!` command result|The following shell command was executed by the user",
    "<(?:subagent sessionID|shell id)=",
    OUTPUT_OPENING.source,
  ),
  summaryOpening: openings(
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "Here is a summary of the conversation to date",
    "You are continuing a trajectory after a context compaction",
    // Gemini's model may think aloud before its snapshot.
    "<state_snapshot>|<scratchpad>[^]*<state_snapshot>|[^]*</state_snapshot>\\s{0,4}(?:```)?$",
    "<conversation-checkpoint>",
    "\\[CONTEXT (?:COMPACTION|SUMMARY)",
  ),
  preambles: [
    ["# ", "## My request for Codex:"],
    ["[IMPORTANT: The user has invoked", "the following instruction alongside the skill invocation:"],
  ],
};

export function message(speaker: Speaker, text: string, place: Place): Message[] {
  return text.trim() === "" ? [] : [{ type: "message", speaker, text: text.trim(), ...place }];
}

function splitAtTags(text: string, tags: string): { typed: string; injected: string } {
  if (!text.includes("<")) return { typed: text, injected: "" };
  const opening = new RegExp(`<(${tags})(?: [^<>]{0,400})?>`, "g");
  let [typed, injected, from] = ["", "", 0];
  for (let tag = opening.exec(text); tag; tag = opening.exec(text)) {
    const closing = `</${tag[1]}>`;
    const end = text.indexOf(closing, tag.index);
    typed += text.slice(from, tag.index);
    // A tag left open takes the rest: it is safer to lose a rule than to make one up.
    from = end < 0 ? text.length : end + closing.length;
    injected += `${text.slice(tag.index, from)}\n`;
    opening.lastIndex = from;
  }
  return { typed: typed + text.slice(from), injected };
}

/** Hosts put their own text in the user's role. This parts it from what the user typed. */
export function userSpeech(whole: string, place: Place, marks = MARKS): Message[] {
  const text = whole.trim();
  if (marks.summaryOpening.test(text)) return message("summary", text, place);
  const [opening, heading] = marks.preambles.find((each) => text.startsWith(each[0]) && text.includes(each[1])) ?? [];
  // A heading counts inside the host's text only where that very text is known to end in one.
  const isHosts = marks.opening.test(text) && !marks.opening.test(opening ?? "");
  if (isHosts) return message("host", text, place);
  const start = heading === undefined ? 0 : text.lastIndexOf(heading) + heading.length;
  const { typed, injected } = splitAtTags(text.slice(start), marks.tags);
  return [
    ...message("host", text.slice(0, start) + injected, place),
    ...message("user", typed.replace(/<\/?command-args>/g, ""), place),
  ];
}
