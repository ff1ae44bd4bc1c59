import * as z from "zod";
import { Hearing } from "../../agent/judge/judge.js";
import { shortDigest } from "../../agent/names.js";
import { MOST_HEARD } from "../../agent/plain/rules.js";
import { Reader } from "../../agent/reader.js";
import { rewindNews } from "../../agent/rewinds.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { firstFew } from "../../core/model/wording.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { isModelsShell } from "../../core/platform/shell.js";
import type { Ledger } from "../../index.js";
import { checkpointAtPrompt } from "../checkpoints/prompts.js";
import { scopeOf } from "../folder.js";
import { userSpeech } from "../logs/speech.js";
import { guardNote } from "../project/guards.js";
import { passLiftedBans, tidyHeardRules } from "../project/lifetimes.js";
import { type HookAnswer, linesWithin, MOST_CONTEXT, tellModel, tellPerson } from "./answer.js";
import type { HookEvent } from "./event.js";
import { attachedTo, lookForChanges, noteReads } from "./files.js";
import type { Host } from "./hosts/host.js";
import { guardRequest } from "./loading.js";
import { withNews } from "./news.js";
import type { HookSession } from "./session.js";
import { reportOn, stateRules } from "./stating.js";
import { trackRuleFiles } from "./tracking.js";
import { firstLineOf } from "./transcript.js";

/** By digest, the prompts that a model has set a timer for. Such a prompt often comes with no mark. */
const SCHEDULED = new BookmarkFamily("scheduled:", () => z.literal(true));
/** Claude Code reports this much of a timer's prompt. */
const REPORTED_LENGTH = 900;
/** It leaves the hook time to answer before it gives up. */
const JUDGE_PATIENCE_MS = 15_000;
const ON_CORRECTIONS =
  "Call `ledger_rule` for any other constraint of theirs, and with `forbids` for one that bans a command or a path. When they change what they said, call `ledger_correct`.";
const TOO_MANY_HEARD = `Only the first ${MOST_HEARD} sentences of this prompt that read as rules were kept. A rule file can hold more.`;

const keyOfPrompt = (prompt: string): string => shortDigest(prompt.trim().slice(0, REPORTED_LENGTH), 16);

export async function noteScheduled(ledger: Ledger, prompts: readonly string[]): Promise<void> {
  const keys = [...new Set(prompts.filter((prompt) => prompt.trim()).map(keyOfPrompt))];
  const commands = keys.flatMap((key) => (SCHEDULED.get(ledger, key) ? [] : SCHEDULED.set(true, key)));
  if (commands.length > 0) await ledger.apply(commands);
}

/** What the person typed in a prompt, unless the host shows that it came from a timer, a subagent or a model's shell. */
export function typedByPerson(event: HookEvent<"UserPromptSubmit">, host: Host): string | undefined {
  const { prompt, source = "user", agent_id: agent, transcript_path: transcript } = event;
  if (agent || (source !== "user" && source !== "sdk") || isModelsShell()) return undefined;
  if (transcript && host.isDelegated?.(firstLineOf(transcript))) return undefined;
  const typed = userSpeech(prompt, { source }).find(({ speaker }) => speaker === "user");
  return typed && maskCredentials(typed.text);
}

async function hearingOf(judge: string): Promise<Hearing> {
  return new Hearing((await import("../../agent/judge/command.js")).commandJudge(judge), JUDGE_PATIENCE_MS);
}

/** Records what the person typed, and its rules. Only this and the rule files make a hook write as `user`. */
export async function onPrompt(
  session: HookSession,
  event: HookEvent<"UserPromptSubmit">,
  typed: string,
): Promise<HookAnswer> {
  const { ledger, user, host, folder, flags } = session;
  if (SCHEDULED.get(ledger, keyOfPrompt(event.prompt))) return {};
  const ofFiles = await trackRuleFiles(session, event);
  const lastPromptAt = session.lastPrompt?.provenance.seq ?? ledger.seq;
  const hearing = flags.judge ? await hearingOf(flags.judge) : undefined;
  await session.adoptEarlier();
  const id = await session.hear(typed, host.transcriptOf(event), hearing && { judged: true });
  const { stated, notes } = await stateRules(session, typed, id);
  const reader = new Reader(session, hearing);
  await reader.beforeTurn([id]);
  await passLiftedBans(session, reader.rulings);
  await tidyHeardRules(session);
  await lookForChanges(session);

  const heard = reader.rulings.filter(({ does }) => does === "adds");
  const sentences = heard.map(({ now }) => now);
  const kept = [`Kept as rules for this session, in the user's words: ${firstFew(sentences, 10)}.`, ON_CORRECTIONS];
  const parts = [
    linesWithin(host, MOST_CONTEXT / 3, [...stated.map(({ line }) => line), ...(heard.length > 0 ? kept : [])]),
    linesWithin(host, MOST_CONTEXT / 5, await rewindNews(ledger, lastPromptAt, scopeOf(folder))),
    await guardRequest(session),
  ];
  const told = [...stated.flatMap(({ rule }) => rule ?? []), ...heard].map((rule) => rule.id);
  const attached = attachedTo(session, typed, event.cwd);
  const forModel = await withNews(session, parts, attached, told);
  await session.probed.check(attached);
  await noteReads(session, attached);
  const warning = await checkpointAtPrompt(ledger, folder.location, folder.root, id);
  const forPerson = [
    warning ?? [],
    ofFiles,
    heard.length >= MOST_HEARD ? TOO_MANY_HEARD : [],
    stated.map(({ line, rule }) => line + (rule ? guardNote(user, [rule], folder) : "")),
    reader.rulings.map((ruling) => reportOn(session, ruling)),
    hearing?.notes ?? [],
    notes,
  ];
  return { ...tellPerson(host, forPerson.flat()), ...tellModel("UserPromptSubmit", forModel) };
}
