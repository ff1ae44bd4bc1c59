import * as z from "zod";
import type { Conversation } from "../../../agent/conversation.js";
import { correct } from "../../../agent/corrections/correct.js";
import { firstSeq } from "../../../agent/corrections/recorded.js";
import { actionIn } from "../../../agent/inference/recall.js";
import { textOf } from "../../../agent/loose.js";
import { excerpt } from "../../../agent/text/excerpt.js";
import { asWritten } from "../../../agent/text/wording.js";
import { levelOf } from "../../../core/model/item.js";
import { parse } from "../../../core/model/parse.js";
import { meets } from "../../../core/model/scope.js";
import { firstFew, literal, quote } from "../../../core/model/wording.js";
import { type Command, type Item, type Ledger, RelianceError } from "../../../index.js";
import { refusesUndoing } from "./refusals.js";
import { mayUndo, undoneBy } from "./undo.js";

/** What a tool works on. `seen` is the position of the brief that the model had. */
export interface Desk {
  readonly session: Conversation;
  readonly user: Ledger;
  readonly seen: number;
  /** The tool that undoes a tool's calls, if any. */
  readonly undoOf: (tool: string) => string | undefined;
}

/** A tool that the model gets in a conversation, whatever the framework. */
export interface LedgerTool {
  readonly name: string;
  readonly description: string;
  readonly schema: z.ZodObject;
  run(desk: Desk, input: unknown): Promise<string>;
}

const MOST_EXPLAINED = 12;
const LONGEST_TEXT = 300;
const id = z.string().describe("An id from the brief");

function define<Schema extends z.ZodObject>(
  name: string,
  description: string,
  schema: Schema,
  run: (desk: Desk, input: z.output<Schema>) => Promise<string>,
): LedgerTool {
  return { name, description, schema, run: (desk, input) => run(desk, parse(schema, input, name)) };
}

function refuse(message: string): never {
  throw new RelianceError("invalid", message);
}

function visible({ session }: Desk, id: string): Item {
  const item = session.ledger.get(id);
  return item && meets(item.scope, session.scope)
    ? item
    : refuse(`There is no item ${quote(id)} in this conversation.`);
}

function own(desk: Desk, id: string): Item {
  const item = visible(desk, id);
  return desk.session.owns(item) && item.authority !== "user" ? item : refuse(`${quote(id)} is not your own work.`);
}

function explain(desk: Desk, id: string): string {
  const { ledger } = desk.session;
  const lines = ledger
    .why(visible(desk, id).id)
    .slice(0, MOST_EXPLAINED)
    .map((step) => ledger.get(step.id) as Item)
    .filter(({ scope }) => meets(scope, desk.session.scope))
    .map(({ id, text, status, phase, stale, supports }) => {
      const grounds = (supports[0] ?? []).map(({ id, version, inferred }) => {
        const notes = [inferred?.evidence, ledger.get(id)?.version !== version && "it has changed since"].filter(
          Boolean,
        );
        return `\n  relies on ${literal(id)}${notes.length > 0 ? `: ${notes.join("; ")}` : ""}`;
      });
      return `${literal(id)} is ${stale ? "stale" : (phase ?? status)}: ${literal(excerpt(text, LONGEST_TEXT))}${grounds.join("")}`;
    });
  return lines.join("\n");
}

/** The model vouches for the work as things now are, so it leaves behind the grounds that have fallen. */
function reaffirmation({ session: { ledger } }: Desk, item: Item, reason: string): Command {
  const holding = item.supports[0]?.filter(({ id }) => levelOf((ledger.get(id) as Item).status) > 0) ?? [];
  const reliesOn = [
    ...holding.map(({ id, inferred }) => ({ id, inferred })),
    ...(item.selections ?? []).filter((each) => "all" in each),
  ];
  return { op: "reaffirm", id: item.id, reliesOn, reason, ...(item.authority === "tool" && { authority: "tool" }) };
}

async function reaffirm(desk: Desk, id: string, reason: string): Promise<string> {
  const { session, seen } = desk;
  const { ledger } = session;
  const listed = ledger.status().review.filter(({ rules }) => rules.includes(id));
  const items =
    visible(desk, id).kind === "instruction"
      ? listed.map((entry) => ledger.get(entry.id) as Item).filter((item) => session.owns(item))
      : [own(desk, id)];
  if (items.length === 0) return `Nothing is waiting to be looked at under ${quote(id)}.`;
  await ledger.apply(
    items.map((item) => reaffirmation(desk, item, reason)),
    { seen },
  );
  return `Reaffirmed ${firstFew(items.map((item) => item.id))}.`;
}

/** When the user or anyone else first took away one of an effect's grounds. A correction dates from its message. */
function outdatedAt(ledger: Ledger, effect: Item): number {
  const moments = ledger
    .why(effect.id)
    .flatMap(({ id }) => (ledger.get(id) as Item).supports.flat())
    .flatMap(({ id, version }) => {
      const ground = ledger.get(id) as Item;
      const change = ground.retraction ?? ground.disputes?.[0] ?? (ground.version !== version && ground.provenance);
      return change ? (ledger.get(change.source ?? "")?.provenance ?? change).seq : [];
    });
  return Math.max(firstSeq(ledger, effect), moments.length > 0 ? moments.reduce((a, b) => Math.min(a, b)) : 0);
}

/** Saying that something was undone does not undo it, so `reason` must name a call that could have. */
function mayBeUndone({ session, undoOf }: Desk, effect: Item, reason: string): boolean {
  const { ledger, scope } = session;
  const [since, tool] = [outdatedAt(ledger, effect), actionIn(effect).name];
  const effects = ledger.items({ kind: "effect", scope }).filter((each) => session.owns(each));
  const alike = effects.filter((each) => actionIn(each).name === tool);
  return effects.some((later) => {
    if (later.phase !== "done" || later.compensates !== undefined || firstSeq(ledger, later) <= since) return false;
    const call = actionIn(later);
    return (
      call.name !== tool &&
      [later.id, call.name].some((name) => asWritten(name, reason)) &&
      !refusesUndoing(call, textOf(later.result)) &&
      mayUndo(call, effect, undoOf(tool)) &&
      (undoneBy(call.input, alike) ?? effect).id === effect.id
    );
  });
}

async function withdraw(desk: Desk, id: string, reason: string): Promise<string> {
  const { session } = desk;
  const { ledger } = session;
  const item = own(desk, id);
  if (item.kind !== "effect") {
    if (item.status !== "reopened") refuse(`${quote(id)} is ${item.status}. Only reopened work can be withdrawn.`);
    await ledger.retract(id, { reason });
    return `Withdrew ${quote(id)}.`;
  }
  if (!item.stale) refuse(`${quote(id)} is not stale.`);
  if (!mayBeUndone(desk, item, reason)) {
    const undo = desk.undoOf(actionIn(item).name) ?? "one of your tools";
    const otherwise = "If none can undo it, tell the user, and call ledger_reaffirm once they accept it.";
    refuse(`${quote(id)} has happened. Undo it with ${undo} first, and name that tool in the reason. ${otherwise}`);
  }
  await ledger.settle(id, { phase: "compensated", reason });
  await session.tidyAfter(item);
  return `${quote(id)} is now on record as undone.`;
}

export const LEDGER_TOOLS: readonly LedgerTool[] = [
  define(
    "ledger_correct",
    "Call this first whenever the user changes a value or a rule that they gave earlier, or turns down what you chose. It says which work was done on the old one.",
    z.object({
      was: z
        .string()
        .describe(
          "The user's earlier words, exactly and as few as will do. Or the id of a rule, or of a call whose choice they turn down",
        ),
      now: z
        .string()
        .describe(
          "The words that replace them, exactly as the user typed them. If they go back to an earlier value, their earlier words for it",
        ),
    }),
    async ({ session, user }, claim) => (await correct(session, user, claim)).message,
  ),
  define("ledger_why", "Says what an item relies on, and what has changed.", z.object({ id }), async (desk, input) =>
    explain(desk, input.id),
  ),
  define(
    "ledger_reaffirm",
    "Keeps reopened work or a stale effect that is still what the user wants. Given a rule, it does so for the work done under that rule before it changed.",
    z.object({ id, reason: z.string().describe("Why it is still right") }),
    (desk, input) => reaffirm(desk, input.id, input.reason),
  ),
  define(
    "ledger_withdraw",
    "Drops reopened work that is no longer needed, or records that you have undone a stale effect. It changes nothing outside.",
    z.object({ id, reason: z.string().describe("Why. For an effect, name the tool with which you undid it") }),
    (desk, input) => withdraw(desk, input.id, input.reason),
  ),
];
