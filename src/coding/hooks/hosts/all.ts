import type { Loose } from "../../../agent/loose.js";
import { refuse } from "../../../core/model/errors.js";
import { quote } from "../../../core/model/wording.js";
import { CLAUDE_CODE } from "./claude-code.js";
import { CODEX } from "./codex.js";
import type { Host } from "./host.js";

/** An event with no `--host` is that of the last one that `sends` it. */
export const HOSTS: readonly Host[] = [CLAUDE_CODE, CODEX];

export function hostNamed(name: string | undefined): Host | undefined {
  return HOSTS.find((host) => host.name === name);
}

/**
 * Cursor and Copilot load Claude Code's settings too. They report outcomes in other ways, and Copilot refuses a call
 * whose hook fails, so they are given the rules and nothing else.
 */
export function isFromGuest(event: Loose): boolean {
  const hasOurs = "prompt_id" in event || "turn_id" in event;
  return "cursor_version" in event || "workspace_roots" in event || ("timestamp" in event && !hasOurs);
}

export function hostOf(event: Loose, name: string | undefined): Host {
  const host = name ? hostNamed(name) : HOSTS.findLast((each) => each.sends(event));
  return host ?? refuse("invalid", `There is no host named ${quote(name ?? "")}.`);
}
