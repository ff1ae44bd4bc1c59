import type { Message, Place, Speaker, Step } from "../../../session/transcript.js";

const HOST_TAGS = [
  "system[-_](?:reminder|instructions?|message)",
  "(?:local-)?command-(?:name|message|stdout|stderr|caveat|contents)",
  "bash-(?:input|stdout|stderr)",
  "(?:task|subagent)[-_]notification",
  "teammate-message",
  "ide_\\w{1,40}",
  "[\\w-]{1,40}-hook",
  "environment_(?:context|details)",
  "\\w{1,40}[_ ]instructions",
  "user_(?:shell_command|action)",
  "turn_aborted",
  "skill",
].join("|");
const HOST_OPENING =
  /^(?:\[Request interrupted by user|Caveat: The messages below|# AGENTS\.md instructions|\w+ hook feedback:|Base directory for this skill:)/;
const SUMMARY_OPENING =
  /^(?:This session is being continued from a previous conversation|Another language model started to solve this problem|Here is a summary of the conversation to date)/;
const REQUEST_HEADING = "## My request for Codex:";

export function message(speaker: Speaker, text: string, place: Place): Message[] {
  return text.trim() === "" ? [] : [{ type: "message", speaker, text: text.trim(), ...place }];
}

/** A step with the words that are in the user's role put down to who really said them. */
export function attributedTo(speaker: Speaker, step: Step): Step {
  return step.type === "message" && step.speaker === "user" ? { ...step, speaker } : step;
}

function splitAtTags(text: string): { typed: string; injected: string } {
  const opening = new RegExp(`<(${HOST_TAGS})(?: [^<>]{0,400})?>`, "g");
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
export function userSpeech(whole: string, place: Place): Message[] {
  const text = whole.trim();
  if (SUMMARY_OPENING.test(text)) return message("summary", text, place);
  if (HOST_OPENING.test(text)) return message("host", text, place);
  const heading = text.startsWith("# ") ? text.lastIndexOf(REQUEST_HEADING) : -1;
  const start = heading < 0 ? 0 : heading + REQUEST_HEADING.length;
  const { typed, injected } = splitAtTags(text.slice(start));
  return [
    ...message("host", text.slice(0, start) + injected, place),
    ...message("user", typed.replace(/<\/?command-args>/g, ""), place),
  ];
}
