import * as z from "zod";
import { lower, outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { isBound } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { parse, parseCommand } from "../../model/parse.js";
import type { Repair } from "../../model/repair.js";
import { meets, type Scope } from "../../model/scope.js";
import {
  type CarriedItem,
  checkSeal,
  parseShape,
  type ReturnedItem,
  resultSchema,
  type Slice,
  type SliceResult,
} from "../../model/slice.js";
import { quote } from "../../model/wording.js";
import type { Deciding } from "../../rules/decide/context.js";
import { listForReview } from "../../rules/decide/new-rules.js";
import { reachesSince } from "../../rules/review.js";
import type { View } from "../../state/view.js";
import type { Handle } from "../../work/handle.js";
import { admit } from "../../work/submit.js";
import { pastView } from "../../writer/past.js";
import type { Writer } from "../../writer/writer.js";
import { cutAgain } from "./cut.js";
import { lastPrefix, mergeName } from "./delegates.js";
import { graftInto } from "./graft.js";
import { noteReturn } from "./handoff.js";
import { withOwnersOf } from "./privacy.js";

const options = z.lazy(() => z.strictObject({ prefix: z.string().optional() }));

type Put = Checked<"put">;

function parseResult(input: unknown): SliceResult {
  const result = parseShape(resultSchema(), input, "result");
  for (const { id, authority, disputes = [] } of result.items) {
    const claim = [{ authority }, ...disputes].find((each) => outranks(each.authority, "agent"));
    const problem = `The result claims ${claim?.authority} authority for ${quote(id)}, and a delegate has agent at most.`;
    if (claim) refuse("authority", problem);
  }
  checkSeal(result, "result");
  return result;
}

/** Work that was done for one chat or user is limited to that scope, so that no other brief shows it. */
function keptForSender(result: SliceResult): SliceResult {
  const narrowed = <Said extends { scope: Scope }>(said: Said): Said => withOwnersOf(result.ticket.scope, said);
  const items = result.items.map((item) => defined({ ...narrowed(item), earlier: item.earlier?.map(narrowed) }));
  return { ...result, items };
}

/**
 * The slice that a result answers. Slices are not stored: one is cut again from history, and its digest shows whether
 * this ledger issued it.
 */
async function sliceOf(writer: Writer, result: SliceResult): Promise<Slice> {
  const { origin, seq, digest, ...request } = result.ticket;
  const { view } = writer;
  const foreign = (how: string): never => refuse("invalid", `This result is from a slice that ${how}.`);
  if (result.origin === view.identity)
    refuse("invalid", "This result came from this ledger.", "Merge it into the sender's.");
  if (origin !== view.identity) foreign("another ledger issued");
  await writer.catchUp();
  if (seq > view.seq) foreign(`is dated seq ${seq}, and history here ends at ${view.seq}`);
  const hasAll = (then: View): boolean =>
    [...request.for, ...(request.withdrawn ?? [])].every((id) => then.recordOf(id));
  // If no item of the slice has changed since, the present view gives the same slice, and history need not be read.
  const now = hasAll(view) && cutAgain(view, request, seq);
  if (now && now.digest === digest && now.items.every(({ id }) => view.lastEvents.values[view.node(id)] <= seq))
    return now;
  const then = seq === view.seq ? view : await pastView(writer, seq);
  if (!hasAll(then)) return foreign("this ledger could not have issued");
  const slice = cutAgain(then, request, seq);
  if (slice.digest === digest) return slice;
  const older = (await import("../../../upgrade/slices.js")).olderSlice(then, request, seq, digest);
  const isRedacted = slice.items.some(({ id }) => view.recordOf(id)?.redacted);
  return older ?? (isRedacted ? slice : foreign("this ledger could not have issued"));
}

/**
 * Lists merged work for review under each `must` that it could not know: one added here since the slice was cut, or one
 * that a newer slice brought after the work was written.
 */
function listUnheeded(context: Deciding, slice: Slice, work: readonly { item: ReturnedItem; command: Put }[]): void {
  const { view, draft } = context;
  const merged = new Set(work.map(({ command }) => command.id));
  const rules = view.ofKind("instruction").filter((rule) => rule < draft.firstNew && !merged.has(view.id(rule)));
  const newer = rules.filter((rule) => view.records.get(rule).seq > slice.seq);
  for (const { item, command } of work.filter(({ item }) => isBound(item.kind))) {
    const node = view.node(command.id);
    const isUnheeded = ({ id, force, scope }: CarriedItem): boolean =>
      force === "must" && meets(scope, item.scope) && !item.heeded?.some((pin) => pin.id === id);
    listForReview(context, node, [
      ...newer.flatMap((rule) =>
        reachesSince(view, rule, slice.seq, node) ? { id: view.id(rule), seq: slice.seq } : [],
      ),
      ...(item.review ? slice.items.filter(isUnheeded) : []).map(({ id }) => ({ id, seq: 0 })),
    ]);
  }
}

/** Writes what is new in a result. */
function takeInResult(
  context: Deciding,
  result: SliceResult,
  slice: Slice,
  prefix: string,
  admitted: readonly Put[],
): void {
  const { view } = context;
  const name = mergeName(result.origin, prefix);
  const since = view.tables.merges.get(name)?.seq ?? -1;
  if (result.seq < since) return;
  noteReturn(context, slice);
  const graft = graftInto(context, result, slice, prefix, since);
  const news = result.items.flatMap((item, at) => (graft.isNews(item) ? [{ item, command: admitted[at] }] : []));
  if (result.seq === since && news.length === 0) return;
  for (const { item, command } of news) graft.place(item, command);
  for (const { item, command } of news) graft.connect(item, command);
  graft.doubt(result.disputes);
  context.emit({ type: "merged", name, seq: result.seq });
  listUnheeded(context, slice, news);
}

export async function merge(handle: Handle, input: unknown, given: { prefix?: string } = {}): Promise<Repair> {
  const { writer, intake } = handle;
  const wanted = parse(options, given, "merge");
  const result = keptForSender(parseResult(input));
  const actor = { ...handle.actor, authority: lower(handle.actor.authority, "agent") };
  // Reading history takes a while, and later writes must not overtake this one.
  const { written } = await intake.run(async () => {
    const slice = await sliceOf(writer, result);
    const prefix = wanted.prefix ?? lastPrefix(writer.view, result.origin) ?? "";
    const commands = result.items.map(({ id, kind, text, data, force, scope, unverified, authority }) => {
      const claim = lower(authority, actor.authority);
      return parseCommand({ op: "put", id: prefix + id, kind, text, data, force, scope, unverified, authority: claim });
    });
    const admitted = (await admit({ ...handle, actor }, commands)) as Put[];
    return { written: writer.write(actor, (context) => takeInResult(context, result, slice, prefix, admitted)) };
  });
  return (await written).repair;
}
