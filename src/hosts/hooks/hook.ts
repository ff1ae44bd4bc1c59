import { appendFileSync } from "node:fs";
import { type Ledger, open } from "../../index.js";
import { callOf } from "./call.js";
import type { CallEvent, HookEvent } from "./event.js";
import { namesOf } from "./files.js";
import type { Answer, Host } from "./hosts.js";
import { isIrreversible, listed } from "./irreversible.js";
import { type Project, projectOf } from "./project.js";
import { onPrompt, typedIn } from "./prompt.js";
import { type Session, shortDigest } from "./session.js";
import { onStart, onSubagent } from "./start.js";
import { onStop } from "./stop.js";
import { afterTool, beforeTool } from "./tools.js";

export interface HookOptions {
  readonly db?: string;
  readonly name?: string;
  readonly host?: Host;
  readonly origins?: readonly string[];
}

type Within = (work: (session: Session, user: Ledger) => Promise<Answer> | Answer) => Promise<Answer>;

/** Answers one event. The ledger is opened only if the event has a use for it, and made only to record something. */
export async function answer(event: HookEvent, { db, name, origins, ...options }: HookOptions = {}): Promise<Answer> {
  const project = projectOf(event.cwd, db);
  const { location, root, isRooted, hasLedger } = project;
  const host = options.host ?? (event.turn_id === undefined ? "claude-code" : "codex");
  const inLedger: Within = async (work) => {
    const user = await open(location, { name, origins, root, actor: "user" });
    const ledger = user.as({ name: host, authority: "agent" });
    try {
      return await work({ host, ledger, root, isRooted, key: shortDigest(event.session_id) }, user);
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
      return typedIn(event) ? inLedger((session, user) => onPrompt(session, user, event)) : {};
    case "Stop":
      return hasLedger && !event.stop_hook_active ? inLedger(onStop) : {};
    default:
      return onTool(event, project, inLedger);
  }
}

async function onTool(event: CallEvent, project: Project, inLedger: Within): Promise<Answer> {
  const call = callOf(event);
  const { entries, warning } = listed(project.root);
  const isBefore = event.hook_event_name === "PreToolUse";
  const recordable = isBefore ? [] : [...call.reads, ...call.edits];
  const files = namesOf(project, project.hasLedger ? [...recordable, ...call.edits, ...call.touches] : recordable);
  const matters = files.length > 0 || isIrreversible(entries, event.tool_name, call);
  const handle = isBefore ? beforeTool : afterTool;
  const said = matters ? await inLedger((session) => handle(session, event, call, entries)) : {};
  return warning && isBefore ? { ...said, systemMessage: warning } : said;
}

/** Claude Code runs this file before the model's commands. Without it, a `reliance` among them would act as the user. */
function lowerShell(): void {
  const file = process.env.CLAUDE_ENV_FILE;
  if (file) appendFileSync(file, "export RELIANCE_AS=agent\n");
}
