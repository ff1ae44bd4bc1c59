import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fieldsOf, listOf } from "../../../agent/loose.js";
import type { Host } from "./host.js";

const OWN_FILES = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"];

export const claudeCode: Host = {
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

  loadedFiles(root, { agent_type: type }) {
    if (type === "Explore" || type === "Plan") return [];
    const paths = OWN_FILES.map((file) => join(root, file)).filter(
      (path) => existsSync(path) && statSync(path).isFile(),
    );
    const importsAgents = paths.some((path) => /(?:^|\s)@(?:\.\.?\/)?AGENTS\.md\b/.test(readFileSync(path, "utf8")));
    return importsAgents ? [...OWN_FILES, "AGENTS.md"] : OWN_FILES;
  },

  setup: {
    hooks: ".claude/settings.json",
    servers: ".mcp.json",
    folderVariable: "CLAUDE_PROJECT_DIR",
    nextStep: 'Start Claude Code here, and approve the "reliance" server when it asks.',
  },
};
