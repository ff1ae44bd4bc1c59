import * as z from "zod";
import type { Scrub } from "../../history/store.js";
import { addTo } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import { type EventOf, type LedgerEvent, notedItemOf, subjectOf } from "../../model/events.js";
import * as field from "../../model/fields.js";
import { frozen } from "../../model/json.js";
import { parse } from "../../model/parse.js";
import { redactEvent, withoutReasonsAt } from "../../model/redaction.js";
import { type Deciding, requireAuthority, target } from "../../rules/decide/context.js";
import { liveLease } from "../../rules/decide/leases.js";
import { namedBy } from "../../rules/evolve/proposals.js";
import type { Handle } from "../../work/handle.js";
import { editFor, redactItem } from "./erase.js";
import { repeatingReasons } from "./reasons.js";
import { type Person, tracesOf } from "./traces.js";

/** Whom to forget, and how. Give one of `conversation`, `user` and `run`. */
export interface ForgetOptions extends Person {
  /** It stays in history, so it should name nobody. */
  readonly reason?: string;
  /** Say what would go, and write nothing. */
  readonly dryRun?: boolean;
}

/** What was forgotten. The lists hold ids, which stay. */
export interface Forgetting {
  readonly seq: number;
  /** The items, proposals and failed steps whose content is gone. */
  readonly forgotten: readonly string[];
  /** What may tell of them and is kept, since it is also someone else's, binds everyone, or repeats too little. */
  readonly resting: readonly string[];
}

const options = z.strictObject({
  conversation: field.id.optional(),
  user: field.id.optional(),
  run: field.id.optional(),
  reason: field.text.optional(),
  dryRun: z.boolean().optional(),
});

/** A proposal, or the failure of a step. The view drops those once they are answered or retracted, and history does not. */
type Unlisted = EventOf<"finished"> | Pick<EventOf<"proposed">, "name" | "commands" | "source">;

function plan(context: Deciding, person: Person, reason: string | undefined, unlisted: readonly Unlisted[]) {
  const { view, emit } = context;
  requireAuthority(context, "user", "Forgetting", "Ask someone who has it.");
  const { gone: ids, resting, isTheirs } = tracesOf(view, person);
  const open = Array.from(view.tables.proposals, ([name, each]) => ({ name, ...each, ...each.provenance }));
  const isTheirEvent = (event: Unlisted): boolean => {
    if (!("commands" in event)) return view.ids.find(event.name) === undefined && isTheirs(event.scope);
    const { commands, source = "" } = event;
    const isInScope = commands.some((command) => "scope" in command && command.scope && isTheirs(command.scope));
    return isInScope || [source, ...namedBy(commands)].some((id) => ids.has(id));
  };
  const others = new Set([...unlisted, ...open].filter(isTheirEvent).map(({ name }) => name));
  for (const name of others) if (view.tables.proposals.has(name)) emit({ type: "withdrawn", name });
  for (const name of others) if (!ids.has(name)) emit({ type: "erased", name, reason });
  for (const id of ids) {
    const { record } = target(context, id);
    // With no words left, there is nothing for a judge to read.
    if (record.unread) emit({ type: "revised", id, authority: record.authority, unread: false });
    redactItem(context, "Forgetting", id, reason);
    // Nobody is to be told to redo what was a forgotten person's. Asked for again, a swept step runs afresh.
    if (record.step && view.status(view.node(id)) === "reopened") emit({ type: "swept", id });
  }
  const forgotten = new Set([...ids, ...others]);
  for (const name of forgotten) {
    if (view.tables.failures.has(name) && !liveLease(context, name)) emit({ type: "finished", name });
  }
  return { forgotten, resting };
}

/** An event without what it said of any of these names. */
function withoutNames(names: ReadonlySet<string>, event: LedgerEvent): LedgerEvent {
  let redacted = event;
  JSON.stringify(event, (_key, value) => {
    if (names.has(value)) redacted = redactEvent(redacted, value, names);
    return value;
  });
  return redacted;
}

export async function forget({ writer, actor }: Handle, given: ForgetOptions): Promise<Forgetting> {
  const { reason, dryRun, ...person } = parse(options, given, "forget");
  if (Object.values(person).filter((id) => id !== undefined).length !== 1)
    refuse("invalid", "In forget, give one of conversation, user and run.");
  await writer.catchUp();
  const { view } = writer;
  const ids = tracesOf(view, person).gone;
  const [unlisted, repeats] = [[] as Unlisted[], repeatingReasons(view, ids)];
  /** By item, the positions of the reasons that go. */
  const reasons = new Map<string, Set<number>>();
  let found = { forgotten: new Set<string>(), resting: [] as string[] };
  const edit = await editFor(writer, {
    range: { upTo: view.seq },
    ids,
    note(event, seq) {
      if (event.type === "proposed" || (event.type === "finished" && event.scope)) unlisted.push(event);
      if (repeats(event, seq)) addTo(reasons, subjectOf(event), seq);
    },
    edit(event, seq) {
      const rest = withoutNames(found.forgotten, event);
      const seqs = reasons.get(notedItemOf(event) ?? "");
      return seqs ? withoutReasonsAt(rest, seq, seqs) : rest;
    },
  });
  const decide = (context: Deciding): void => {
    found = plan(context, person, reason, unlisted);
    for (const [name, seqs] of reasons) context.emit({ type: "erased", name, reasonsAt: [...seqs], reason });
  };
  const scrub: Scrub = {
    // Most of a chat's ids begin alike, and the store need look for that beginning only once.
    get mentioning() {
      const beginnings = Array.from(found.forgotten, (id) => id.slice(0, id.indexOf("/") + 1 || undefined));
      return [...new Set([...beginnings, ...reasons.keys()])];
    },
    edit,
  };
  if (dryRun) writer.preview(actor, decide);
  else await writer.write(actor, decide, { scrub });
  return frozen({ seq: view.seq, forgotten: [...found.forgotten], resting: found.resting });
}
