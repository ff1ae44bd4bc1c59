import * as z from "zod";
import { lower, outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { parse, parseCommand } from "../../model/parse.js";
import type { Repair } from "../../model/repair.js";
import { quote } from "../../model/wording.js";
import { inForce } from "../../reads/outstanding.js";
import type { Deciding } from "../../rules/decide/context.js";
import { isValidWork, newlyReached } from "../../rules/review.js";
import { type Version, wasPresent } from "../../state/record.js";
import type { View } from "../../state/view.js";
import type { Handle } from "../../work/handle.js";
import { admit } from "../../work/submit.js";
import { pastView } from "../../writer/past.js";
import type { Writer } from "../../writer/writer.js";
import { cut } from "./cut.js";
import { lastPrefix, mergeName } from "./delegates.js";
import { checkSeal, parseShape, result as resultSchema, type Slice, type SliceResult } from "./format.js";
import { Graft } from "./graft.js";
import { withReview } from "./review.js";

const options = z.strictObject({ prefix: z.string().optional() });

type Put = Checked<"put">;

function parseResult(input: unknown): SliceResult {
  const result = parseShape(resultSchema, input, "result");
  for (const { id, authority, disputes = [] } of result.items) {
    const claim = [{ authority }, ...disputes].find((each) => outranks(each.authority, "agent"));
    if (claim)
      refuse(
        "authority",
        `The result claims ${claim.authority} authority for ${quote(id)}, and a delegate has agent at most.`,
      );
  }
  checkSeal(result, "result");
  return result;
}

/** Slices are not stored. History can always cut one again, and so tell whether it was ours. */
async function sliceOf(writer: Writer, result: SliceResult): Promise<Slice> {
  const { origin, seq, digest, ...request } = result.ticket;
  const { view } = writer;
  const foreign = (how: string): never => refuse("invalid", `This result is from a slice that ${how}.`);
  if (result.origin === view.identity)
    refuse("invalid", "This result came from this ledger. Merge it into the sender's.");
  if (origin !== view.identity) foreign("another ledger issued");
  await writer.catchUp();
  if (seq > view.seq) foreign(`is dated seq ${seq}, and history here ends at ${view.seq}`);
  const named = [...request.for, ...(request.withdrawn ?? [])];
  const cutFrom = (then: View): Slice | undefined =>
    named.every((id) => then.ids.find(id) !== undefined) ? cut(then, request, seq) : undefined;
  // Where nothing in it has changed since, the present gives the very same slice.
  const now = cutFrom(view);
  const isAsItWas = now?.digest === digest && now.items.every(({ id }) => view.lastEvents.values[view.node(id)] <= seq);
  const slice = isAsItWas || seq === view.seq ? now : cutFrom(await pastView(writer, seq));
  const isRedacted = slice?.items.some(({ id }) => view.records.get(view.node(id)).redacted);
  return slice && (slice.digest === digest || isRedacted) ? slice : foreign("this ledger could not have issued");
}

/** The merged work that a `must` has come to reach since the slice was cut. */
function reachedByNewRules(view: View, work: readonly number[], seq: number): number[] {
  const merged = new Set(work);
  const rules = inForce(view, "instruction").filter((rule) => !merged.has(rule) && view.records.get(rule).seq > seq);
  const bindingThen = (rule: number): Version | undefined =>
    wasPresent(view.records.get(rule), seq) ? view.records.versionAt(rule, seq) : undefined;
  const valid = work.filter((node) => isValidWork(view, node));
  return rules.flatMap((rule) => newlyReached(view, rule, bindingThen(rule), valid));
}

/** Writes what is new in a result, and returns the work to review. It is filled in once statuses are known. */
function plan(
  context: Deciding,
  result: SliceResult,
  slice: Slice,
  prefix: string,
  admitted: readonly Put[],
): Set<number> {
  const { view } = context;
  const name = mergeName(result.origin, prefix);
  const since = view.tables.merges.get(name)?.seq ?? -1;
  const review = new Set<number>();
  if (result.seq < since) return review;
  const graft = new Graft(context, result, slice, prefix, since);
  const news = result.items.flatMap((item, at) => (graft.isNews(item) ? [{ item, command: admitted[at] }] : []));
  if (result.seq === since && news.length === 0) return review;
  for (const { item, command } of news) graft.place(item, command);
  for (const { item, command } of news) graft.connect(item, command);
  graft.doubt(result.disputes);
  context.emit({ type: "merged", name, seq: result.seq });
  context.atEnd(() => {
    const work = news.map(({ command }) => view.node(command.id));
    for (const node of reachedByNewRules(view, work, slice.seq)) review.add(node);
    for (const [at, node] of work.entries()) if (news[at].item.review && isValidWork(view, node)) review.add(node);
  });
  return review;
}

export async function merge(handle: Handle, input: unknown, given: { prefix?: string } = {}): Promise<Repair> {
  const { writer, intake } = handle;
  const wanted = parse(options, given, "merge");
  const result = parseResult(input);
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
    return { written: writer.write(actor, (context) => plan(context, result, slice, prefix, admitted)) };
  });
  return withReview(writer.view, await written);
}
