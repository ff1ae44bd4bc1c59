import { homedir } from "node:os";
import { join } from "node:path";
import { fieldsOf, listOf } from "../../../agent/loose.js";
import { claudeHome } from "../../project/rule-sources.js";
import type { Host } from "./host.js";

const OWN_FILE = /(?:^|\/)(?:CLAUDE(?:\.local)?\.md$|\.claude\/rules\/)/;

/** It holds the servers of the person's own, for all projects and for each. */
const stateFile = (): string => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");

export const CLAUDE_CODE: Host = {
  name: "claude-code",
  sends: () => true,
  sizeOf: (text) => text.length,
  canAsk: true,
  homeOf: () => process.env.CLAUDE_PROJECT_DIR || undefined,

  transcriptOf({ transcript_path: path, agent_id: agent }) {
    if (!path) return undefined;
    return agent ? join(path.replace(/\.jsonl$/, ""), "subagents", `agent-${agent}.jsonl`) : path;
  },

  endingOn({ message, permissionDecision }, callId) {
    const isItsResult = listOf(fieldsOf(message).content).some((block) => fieldsOf(block).tool_use_id === callId);
    const isRefused = isItsResult && fieldsOf(permissionDecision).decision === "reject";
    return isRefused ? { outcome: "failed", refused: true, text: "" } : undefined;
  },

  loads({ name, importers }, all, { agent_id: agent, agent_type: type }) {
    // Any other kind of subagent may be set to load none.
    if (agent && type !== "general-purpose") return false;
    const isAlone = !all.some((file) => /^(?:\.claude\/)?CLAUDE\./.test(file.name));
    return [name, ...importers].some((each) => OWN_FILE.test(each) || (each === "AGENTS.md" && isAlone));
  },

  setup: {
    hooks: ".claude/settings.json",
    servers: ".mcp.json",
    local: (root) => ({ hooks: ".claude/settings.local.json", servers: stateFile(), serversAt: ["projects", root] }),
    global: () => ({ hooks: join(claudeHome(), "settings.json"), servers: stateFile() }),
    folderVariable: "CLAUDE_PROJECT_DIR",
    nextStep: 'Start Claude Code, and approve the "reliance" server if it asks.',
  },
};
