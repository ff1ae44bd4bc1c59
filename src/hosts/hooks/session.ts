import { join } from "node:path";
import type { Item, Ledger, Transaction } from "../../index.js";
import { digest } from "../../model/json.js";
import type { HookEvent } from "./event.js";
import type { Host } from "./hosts.js";

/** What a handler works with. */
export interface Session {
  readonly host: Host;
  /** Acts as `agent`. */
  readonly ledger: Ledger;
  /** The project's folder. */
  readonly root: string;
  /** Whether everyone who opens the ledger takes this folder for its root, so that paths can be relative. */
  readonly isRooted: boolean;
  /** A short name for the host's session, for use in ids. */
  readonly key: string;
}

const RECENT_TRANSACTIONS = 200;

export const shortDigest = (value: unknown, length = 8): string => digest(value).slice(0, length);

/** Prompts are numbered from 1, so that a session's can be found without reading the whole ledger. */
export const promptId = ({ key }: Session, number: number): string => `prompt:${key}:${number}`;

export function promptsOf(session: Session): Item[] {
  const prompts: Item[] = [];
  for (;;) {
    const prompt = session.ledger.get(promptId(session, prompts.length + 1));
    if (!prompt) return prompts;
    prompts.push(prompt);
  }
}

/** The latest of what anyone has written since this session's first prompt. */
export async function recentHistory(session: Session): Promise<readonly Transaction[]> {
  const { ledger } = session;
  const first = ledger.get(promptId(session, 1));
  if (!first) return [];
  return ledger.history(undefined, { after: Math.max(first.provenance.seq, ledger.seq - RECENT_TRANSACTIONS) });
}

/** The file in which the host logs this agent's calls. */
export function transcriptOf({ transcript_path: path, agent_id: agent }: HookEvent): string | undefined {
  if (!path) return undefined;
  return agent ? join(path.replace(/\.jsonl$/, ""), "subagents", `agent-${agent}.jsonl`) : path;
}
