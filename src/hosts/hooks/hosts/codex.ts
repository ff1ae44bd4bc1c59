import { existsSync } from "node:fs";
import { join } from "node:path";
import { fieldsOf, stringOf } from "../../../session/loose.js";
import type { Host } from "./host.js";

export const codex: Host = {
  name: "codex",
  sends: (event) => event.turn_id !== undefined,
  // It allows 2,500 tokens, and takes four bytes for one.
  sizeOf: (text) => Buffer.byteLength(text),
  canAsk: false,
  // A call's `cwd` is its own, and may be anywhere. Hooks start where the MCP server does.
  homeOf: (event, here) => ("tool_name" in event ? here : undefined),
  transcriptOf: ({ transcript_path: path }) => path ?? undefined,

  endingOn({ payload }, callId) {
    const item = fieldsOf(fieldsOf(payload).item ?? payload);
    const isCommand = item.type === "CommandExecution" || item.type === "exec_command_end";
    if (!isCommand || (item.call_id ?? item.id) !== callId) return undefined;
    const { exit_code: exitCode, status, process_id: process } = item;
    const text = stringOf(item.aggregated_output);
    const isRefused = status === "declined" || (status === "failed" && !process && typeof exitCode !== "number");
    if (isRefused) return { outcome: "failed", refused: true, text };
    return typeof exitCode === "number" ? { outcome: exitCode === 0 ? "done" : "failed", exitCode, text } : undefined;
  },

  isDelegated: ({ payload }) => "subagent" in fieldsOf(fieldsOf(payload).source),
  loadedFiles: (root) => [existsSync(join(root, "AGENTS.override.md")) ? "AGENTS.override.md" : "AGENTS.md"],

  setup: {
    hooks: ".codex/hooks.json",
    servers: ".codex/config.toml",
    lacks: ["PostToolUseFailure"],
    nextStep: "Start Codex here, trust the project, and review the hooks: it runs none before that.",
  },
};
