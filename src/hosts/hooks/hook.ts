import { appendFileSync } from "node:fs";
import { type Ledger, open } from "../../index.js";
import { isIrreversible } from "../../session/calls/irreversible.js";
import { CodingSession } from "../../session/coding.js";
import { callIn } from "./call.js";
import type { CallEvent, HookEvent } from "./event.js";
import { type Answer, type Host, type HostTraits, TRAITS } from "./hosts.js";
import { listed } from "./irreversible.js";
import { type Project, projectOf } from "./project.js";
import { onPrompt, typedIn } from "./prompt.js";
import { onStart, onSubagent } from "./start.js";
import { onStop } from "./stop.js";
import { afterTool, beforeTool } from "./tools.js";

export interface HookOptions {
  readonly db?: string;
  readonly name?: string;
  readonly host?: Host;
  readonly origins?: readonly string[];
}

type InLedger = (
  work: (session: CodingSession, host: HostTraits, user: Ledger) => Promise<Answer> | Answer,
) => Promise<Answer>;

/** Answers one event. The ledger is opened only if the event has a use for it, and made only to record something. */
export async function answer(event: HookEvent, { db, name, origins, ...options }: HookOptions = {}): Promise<Answer> {
  const project = projectOf(event.cwd, db);
  const { location, root, hasLedger } = project;
  const host = options.host ?? (event.turn_id === undefined ? "claude-code" : "codex");
  const inLedger: InLedger = async (work) => {
    const user = await open(location, { name, origins, root, actor: "user" });
    const ledger = user.as({ name: host, authority: "agent" });
    try {
      return await work(new CodingSession(ledger, event.session_id, project), TRAITS[host], user);
    } finally {
      await user.close();
    }
  };

  switch (event.hook_event_name) {
    case "SessionStart":
      lowerShell();
      return hasLedger ? inLedger(onStart) : {};
    case "SubagentStart":
      return hasLedger ? inLedger(onSubagent) : {};
    case "UserPromptSubmit":
      return typedIn(event) ? inLedger((...given) => onPrompt(...given, event, project)) : {};
    case "Stop":
      return hasLedger && !event.stop_hook_active ? inLedger(onStop) : {};
    default:
      return onTool(event, project, inLedger);
  }
}

async function onTool(event: CallEvent, project: Project, inLedger: InLedger): Promise<Answer> {
  const call = callIn(event, project);
  const { entries, warning } = listed(project.root);
  const isBefore = event.hook_event_name === "PreToolUse";
  const recordable = isBefore ? [] : [...call.reads, ...call.edits];
  const files = project.hasLedger ? [...recordable, ...call.edits, ...call.touches] : recordable;
  const handle = (session: CodingSession, host: HostTraits): Promise<Answer> =>
    isBefore ? beforeTool(session, host, call, entries) : afterTool(session, event, call, entries);
  const said = files.length > 0 || isIrreversible(entries, call) ? await inLedger(handle) : {};
  return warning && isBefore ? { ...said, systemMessage: warning } : said;
}

/** Claude Code runs this file before the model's commands. Without it, a `reliance` among them would act as the user. */
function lowerShell(): void {
  const file = process.env.CLAUDE_ENV_FILE;
  if (file) appendFileSync(file, "export RELIANCE_AS=agent\n");
}
