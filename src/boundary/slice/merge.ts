import * as z from "zod";
import { lower, outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { parse, parseCommand } from "../../model/parse.js";
import type { Repair } from "../../model/repair.js";
import { quote } from "../../model/wording.js";
import type { Deciding } from "../../view/decide/context.js";
import { inForce } from "../../view/read/outstanding.js";
import { isValidWork, newlyReached } from "../../view/review.js";
import type { View } from "../../view/view.js";
import type { Session } from "../../work/session.js";
import { submitWith } from "../../work/submit.js";
import { load } from "../../writer/load.js";
import type { Writer } from "../../writer/writer.js";
import { cut } from "./cut.js";
import { checkSeal, parseShape, result as resultSchema, type Slice, type SliceResult, type Ticket } from "./format.js";
import { Graft } from "./graft.js";

const options = z.strictObject({ prefix: z.string().default("") });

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
async function sliceOf(writer: Writer, { origin, seq, digest, ...request }: Ticket): Promise<Slice> {
  const { view, store } = writer;
  const foreign = (how: string): never => refuse("invalid", `This result is from a slice that ${how}.`);
  if (origin !== view.identity) foreign("another ledger issued");
  await writer.catchUp();
  if (seq > view.seq) foreign(`is dated seq ${seq}, and history here ends at ${view.seq}`);
  const then = seq === view.seq ? view : (await load(store, seq)).view;
  const slice = request.for.every((id) => then.ids.find(id) !== undefined) ? cut(then, request) : undefined;
  const isRedacted = slice?.items.some(({ id }) => view.records.get(view.node(id)).redacted);
  return slice && (slice.digest === digest || isRedacted) ? slice : foreign("this ledger could not have issued");
}

/** The merged work that a `must` has come to reach since the slice was cut. */
function unheeded(view: View, work: readonly number[], seq: number): number[] {
  const merged = new Set(work);
  const valid = work.filter((node) => isValidWork(view, node));
  const rules = inForce(view, "instruction").filter((rule) => !merged.has(rule));
  return rules.flatMap((rule) => newlyReached(view, rule, view.records.versionAt(rule, seq), valid));
}

export async function merge(session: Session, input: unknown, given: { prefix?: string } = {}): Promise<Repair> {
  const { writer } = session;
  const { view } = writer;
  const { prefix } = parse(options, given, "merge");
  const result = parseResult(input);
  const slice = await sliceOf(writer, result.ticket);
  const actor = { ...session.actor, authority: lower(session.actor.authority, "agent") };
  const commands = result.items.map(({ id, kind, text, data, force, scope, unverified, authority }) =>
    parseCommand({
      op: "put",
      id: prefix + id,
      kind,
      text,
      data,
      force,
      scope,
      unverified,
      authority: lower(authority, actor.authority),
    }),
  );

  const review: number[] = [];
  const plan = (context: Deciding, admitted: readonly Checked[]): void => {
    const name = JSON.stringify([result.origin, prefix]);
    const since = view.tables.merges.get(name)?.seq ?? -1;
    if (result.seq <= since) return;
    // What the delegate has not touched since its last result stays as we have it, corrections included.
    const news = result.items.flatMap((item, at) =>
      item.seq > since ? [[item, admitted[at] as Checked<"put">] as const] : [],
    );
    const graft = new Graft(context, result, slice, prefix);
    for (const [item, command] of news) graft.place(item, command);
    for (const [item, command] of news) graft.connect(item, command);
    for (const { id, seq, reason } of result.disputes) if (seq > since) graft.dispute(id, reason);
    context.emit({ type: "merged", name, seq: result.seq });
    context.atEnd(() => {
      review.length = 0;
      for (const node of unheeded(
        view,
        news.map(([, { id }]) => view.node(id)),
        slice.seq,
      ))
        review.push(node);
    });
  };
  const { repair } = await submitWith({ ...session, actor }, commands, plan);
  const nodes = [...new Set([...review, ...repair.review.map((id) => view.node(id))])].sort((a, b) => a - b);
  return Object.freeze({ ...repair, review: Object.freeze(nodes.map((node) => view.id(node))) });
}
