import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseEvent } from "../../src/coding/hooks/event.js";
import { answer } from "../../src/coding/hooks/hook.js";
import { takeShortcut } from "../../src/coding/hooks/shortcut.js";
import { opened, scratch } from "../support/given.js";

// The tests may themselves be run by a coding agent.
for (const name of ["CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "RELIANCE_DB", "RELIANCE_AS", "CODEX_THREAD_ID"])
  delete process.env[name];
// Nor are the rule files of whoever runs them to count.
process.env.CLAUDE_CONFIG_DIR = process.env.CODEX_HOME = join(tmpdir(), "reliance-no-such-folder");

export const contextOf = (said) => said.hookSpecificOutput?.additionalContext ?? "";
export const reasonOf = (said) => said.hookSpecificOutput?.permissionDecisionReason ?? "";
export const decisionOf = (said) => said.hookSpecificOutput?.permissionDecision;

/** A project, and a host that sends it events. `ledger` is the person's handle, caught up after each event. */
export async function agent(options = {}) {
  const folder = scratch();
  const ledger = await opened(join(folder, ".reliance", "ledger.db"));
  const transcript = join(folder, "transcript.jsonl");
  let calls = 0;

  async function send(hook_event_name, fields = {}) {
    const event = { session_id: "s1", transcript_path: transcript, cwd: folder, hook_event_name, ...fields };
    const said = (await takeShortcut(event, options)) ? {} : await answer(parseEvent(event), options);
    await ledger.sync();
    return said;
  }
  function write(name, content) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const call = (tool_name, tool_input) => ({ tool_name, tool_input, tool_use_id: `toolu_${++calls}` });
  /** A whole call: the hook before it, `work`, and the hook after it. */
  async function use(tool, input, work = () => {}) {
    const fields = call(tool, input);
    // A real hook takes longer to start than a tick of the file system's clock.
    if (tool === "Bash" || tool.startsWith("mcp__")) await setTimeout(12);
    await send("PreToolUse", fields);
    work();
    return send("PostToolUse", { ...fields, tool_response: { stdout: "ok", stderr: "", interrupted: false } });
  }
  return {
    ...{ folder, ledger, transcript, send, write, call, use },
    git: (...args) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
        cwd: folder,
        env: { PATH: process.env.PATH, HOME: folder },
        stdio: "pipe",
      }),
    /** What the hook before a command decides. */
    asks: async (command, fields = {}) =>
      decisionOf(await send("PreToolUse", { ...call("Bash", { command }), ...fields })),
    bash: (command) => call("Bash", { command }),
    prompt: (prompt, fields = {}) => send("UserPromptSubmit", { prompt, ...fields }),
    start: async (source = "compact") => contextOf(await send("SessionStart", { source })),
    read: (name) => use("Read", { file_path: join(folder, name) }),
    edit: (name, content) => use("Write", { file_path: join(folder, name), content }, () => write(name, content)),
    rules: () => ledger.items({ kind: "instruction" }).map(({ text }) => text),
    phases: () => ledger.items({ kind: "effect" }).map(({ phase }) => phase),
  };
}
