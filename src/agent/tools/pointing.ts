// The tools with which the agent's own model points at what the user said, whatever the host.
import { reachableFrom } from "../../core/model/collections.js";
import { quote } from "../../core/model/wording.js";
import type { Item } from "../../index.js";
import { applyFinding } from "../findings/apply.js";
import { behindOn, isOut, sessionLines } from "../findings/dialogue.js";
import { type Finding, type Ruling, reject } from "../findings/finding.js";
import { bare } from "../findings/quotation.js";
import type { Hearing } from "../judge/judge.js";
import type { Session } from "../session.js";
import { triageChats } from "../triage.js";
import type { InputOf } from "./table.js";

/** What a tool works with. `seen` is the position of the brief that the model had. */
export interface ToolContext<Kind extends Session = Session> {
  readonly session: Kind;
  readonly seen?: number;
  readonly hearing?: Hearing;
  /** A judge reads the session's messages, here or in another process. */
  readonly isJudged?: boolean;
  /** The tool that undoes a tool's calls, if any. */
  readonly undoOf?: (tool: string) => string | undefined;
}

/** `text` is for the model. A host that has more to say goes by the rest. */
export interface Pointed {
  readonly text: string;
  readonly ruling?: Ruling;
  /** What the call reopened, made stale or listed. */
  readonly reopened?: readonly string[];
  readonly effects?: readonly string[];
  readonly listed?: readonly string[];
}

const LONGEST_CLAIM = 2000;

function checkWords(fields: Record<string, string>): void {
  for (const [name, words] of Object.entries(fields)) {
    if (bare(words) === "" || words.length > LONGEST_CLAIM)
      reject(`\`${name}\` must be a text of 1 to ${LONGEST_CLAIM} characters.`);
  }
}

function answerFor({ id, now, does, proposal, commands }: Ruling, isWaiting: boolean): string {
  if (proposal && isWaiting)
    return `Only the user can change the rule ${quote(id)}, so this is the proposal ${quote(proposal)}. Tell the user.`;
  if (proposal) return `The user has already answered this correction of ${quote(id)}. The rule stands as it is.`;
  if (does === "adds") return `${quote(now)} is the rule ${quote(id)}.`;
  if (does === "lifts" && commands.length === 0) return `The rule ${quote(id)} has been lifted already.`;
  if (does === "lifts") return `The rule ${quote(id)} is lifted. Tell the user.`;
  return commands.length === 0 ? `${quote(id)} says so already.` : `${quote(id)} now says ${quote(now)}.`;
}

async function point({ session, hearing }: ToolContext, finding: Finding): Promise<Pointed> {
  const { ledger } = session;
  await session.user.sync();
  const ruling = await applyFinding(session, finding, "model", sessionLines(session));
  if (ruling.does === "lifts" && ruling.commands.length === 0) return { text: answerFor(ruling, false) };
  await triageChats(session, hearing);
  const isWaiting = ledger.get(ruling.id)?.proposals?.includes(ruling.proposal ?? "") === true;
  const fallenWith = (id: string): string[] => ledger.dependents(id).filter((each) => isOut(ledger.get(each) as Item));
  const fallen = reachableFrom(ruling.does === "adds" ? [] : [ruling.id], fallenWith);
  const work = [...fallen].slice(1);
  const effects = work.filter((id) => ledger.get(id)?.kind === "effect");
  const reopened = work.filter((id) => ledger.get(id)?.kind !== "effect");
  const listed = behindOn(session, ruling.id).filter((id) => !fallen.has(id));
  const standing = isWaiting ? ruling : { ...ruling, proposal: undefined };
  return { text: answerFor(ruling, isWaiting), ruling: standing, reopened, effects, listed };
}

export async function pointAtCorrection(
  { was, now, withdraws }: InputOf<"ledger_correct">,
  context: ToolContext,
): Promise<Pointed> {
  checkWords({ was, now });
  const how = withdraws ? "lifts" : "replaces";
  return point(context, { type: "change", was: was.trim(), now: now.trim(), how, isContested: context.isJudged });
}

export async function pointAtRule({ words, lasts }: InputOf<"ledger_rule">, context: ToolContext): Promise<Pointed> {
  checkWords({ words });
  const reachesBack = context.hearing !== undefined;
  return point(context, { type: "rule", words: words.trim(), lasts: lasts ?? undefined, reachesBack });
}
