import { join } from "node:path";
import { fieldsOf } from "../../../agent/loose.js";
import { executionIn } from "../../logs/executions.js";
import { codexHome } from "../../project/rule-sources.js";
import type { Host } from "./host.js";

export const CODEX: Host = {
  name: "codex",
  sends: (event) => event.turn_id !== undefined,
  // It allows 2,500 tokens, and takes four bytes for one.
  sizeOf: (text) => Buffer.byteLength(text),
  canAsk: false,
  // A call's `cwd` is its own, and may be anywhere. Hooks start where the MCP server does.
  homeOf: (event, here) => ("tool_name" in event ? here : undefined),
  transcriptOf: ({ transcript_path: path }) => path ?? undefined,

  endingOn({ payload }, callId) {
    const logged = executionIn(fieldsOf(payload));
    const hasEnded = logged?.id === callId && logged.name === "exec_command" && logged.ending.outcome !== "running";
    return hasEnded ? logged.ending : undefined;
  },

  isDelegated: ({ payload }) => "subagent" in fieldsOf(fieldsOf(payload).source),
  loads({ name, reach }, all) {
    const isOverridden = all.some(
      (other) => other.name === name.replace(/AGENTS\.md$/, "AGENTS.override.md") && other.name !== name,
    );
    return /(?:^|\/)AGENTS\.[\w.]+$/.test(name) && !reach.folder && !isOverridden;
  },
  cutsLongFiles: true,

  setup: {
    hooks: ".codex/hooks.json",
    servers: ".codex/config.toml",
    global: () => ({ hooks: join(codexHome(), "hooks.json"), servers: join(codexHome(), "config.toml") }),
    lacks: ["PostToolUseFailure", "PreSkillShellCommand"],
    nextStep: "Start Codex, trust the project, and review the hooks: it runs none before that.",
  },
};
