// The tools with which the agent's own model points at what the user said, whatever the host.
import * as z from "zod";
import { parse } from "../core/model/parse.js";
import { firstFew, quote } from "../core/model/wording.js";
import type { Item } from "../index.js";
import { apply } from "./findings/apply.js";
import { behindOn, isOut, linesOf } from "./findings/dialogue.js";
import { type Finding, type Ruling, reject } from "./findings/finding.js";
import { bare } from "./findings/quotation.js";
import type { Hearing } from "./judge/judge.js";
import { Reader } from "./reader.js";
import type { Session } from "./session.js";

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
export interface ToolAnswer {
  readonly text: string;
  readonly ruling?: Ruling;
  /** What the call reopened, made stale or listed. */
  readonly reopened?: readonly string[];
  readonly effects?: readonly string[];
  readonly listed?: readonly string[];
}

export interface LedgerTool {
  readonly name: string;
  readonly description: string;
  readonly schema: z.ZodObject;
  run(context: ToolContext, input: unknown): Promise<ToolAnswer>;
}

const LONGEST_CLAIM = 2000;

export function tool<Schema extends z.ZodObject>(
  name: string,
  description: string,
  schema: Schema,
  answer: (context: ToolContext, input: z.output<Schema>) => string | Promise<string | ToolAnswer>,
): LedgerTool {
  async function run(context: ToolContext, input: unknown): Promise<ToolAnswer> {
    const given = await answer(context, parse(schema, input, name));
    return typeof given === "string" ? { text: given } : given;
  }
  return { name, description, schema, run };
}

function checkWords(fields: Record<string, string>): void {
  for (const [name, words] of Object.entries(fields)) {
    if (bare(words) === "" || words.length > LONGEST_CLAIM)
      reject(`\`${name}\` must be a text of 1 to ${LONGEST_CLAIM} characters.`);
  }
}

function wordsFor({ id, now, does, proposal, commands }: Ruling, isOpen: boolean): string {
  if (proposal && isOpen)
    return `Only the user can change the rule ${quote(id)}, so this is the proposal ${quote(proposal)}. Tell the user.`;
  if (proposal) return `The user has already answered this correction of ${quote(id)}. The rule stands as it is.`;
  if (does === "adds") return `${quote(now)} is the rule ${quote(id)}.`;
  if (does === "lifts" && commands.length === 0) return `The rule ${quote(id)} has been lifted already.`;
  if (does === "lifts") return `The rule ${quote(id)} is lifted. Tell the user.`;
  return commands.length === 0 ? `${quote(id)} says so already.` : `${quote(id)} now says ${quote(now)}.`;
}

async function point({ session, hearing }: ToolContext, finding: Finding): Promise<ToolAnswer> {
  const { ledger } = session;
  await session.user.sync();
  const ruling = await apply(session, finding, "model", linesOf(session));
  if (ruling.does === "lifts" && ruling.commands.length === 0) return { text: wordsFor(ruling, false) };
  await new Reader(session, hearing).triage();
  const isOpen = ledger.get(ruling.id)?.proposals?.includes(ruling.proposal ?? "") === true;
  const fallen = new Set(ruling.does === "adds" ? [] : [ruling.id]);
  for (const id of fallen)
    for (const each of ledger.dependents(id)) if (isOut(ledger.get(each) as Item)) fallen.add(each);
  const [effects, reopened] = [true, false].map((isEffect) =>
    [...fallen].slice(1).filter((id) => (ledger.get(id)?.kind === "effect") === isEffect),
  );
  const listed = behindOn(session, ruling.id).filter((id) => !fallen.has(id));
  return {
    text: wordsFor(ruling, isOpen),
    ruling: isOpen ? ruling : { ...ruling, proposal: undefined },
    reopened,
    effects,
    listed,
  };
}

/** An answer in full, for a host whose model knows work by its ids. */
export function inWords({ text, reopened = [], effects = [], listed = [] }: ToolAnswer): string {
  const parts = [
    text,
    reopened.length > 0 && `No longer to be built on: ${firstFew(reopened, 20)}.`,
    effects.length > 0 && `Already done on the old words, and now stale: ${firstFew(effects, 20)}.`,
    listed.length > 0 && `Made before this change, and to be checked: ${firstFew(listed, 20)}.`,
  ];
  return parts.filter(Boolean).join(" ");
}

export const ledgerCorrect = tool(
  "ledger_correct",
  "Call this first when the user changes or takes back a value or a rule, or turns down what you chose. It says which work rested on the old one.",
  z.object({
    was: z.string().describe("Their earlier words, exactly and as few as will do. Or the id of a rule or a call"),
    now: z.string().describe("Their later words, exactly as typed"),
    withdraws: z.boolean().nullish().describe("True if those lift the rule, and put nothing in its place"),
  }),
  async (context, { was, now, withdraws }) => {
    checkWords({ was, now });
    const how = withdraws ? "lifts" : "replaces";
    return point(context, { type: "change", was: was.trim(), now: now.trim(), how, isContested: context.isJudged });
  },
);

export const ledgerRule = tool(
  "ledger_rule",
  "Keeps a constraint that the user has laid down, if it is not among the rules yet.",
  z.object({
    words: z.string().describe("Their sentence, exactly"),
    lasts: z.enum(["session", "always"]).nullish().describe("always, if they mean it for later sessions too"),
  }),
  async (context, { words, lasts }) => {
    checkWords({ words });
    const reachesBack = context.hearing !== undefined;
    return point(context, { type: "rule", words: words.trim(), lasts: lasts ?? undefined, reachesBack });
  },
);
