import * as z from "zod";
import type { Command, Ledger } from "../../index.js";
import * as field from "../../model/fields.js";
import { KINDS, STATUSES } from "../../model/item.js";
import { parse } from "../../model/parse.js";
import { impactOf } from "../read/impact.js";
import { REACH } from "../read/picture.js";
import { queriesOf } from "../read/queries.js";
import { archiveOf } from "./archive.js";

export type Writes = ReturnType<typeof operationsOf>["writes"];

type Route = (input: unknown) => Promise<unknown>;

/** `seen` is the position that the person was looking at, so nothing is pinned to words they have not read. */
type Change = { readonly commands: readonly Command[]; readonly seen: number };

function operationsOf(ledger: Ledger) {
  const archive = archiveOf(ledger);
  const writes = {
    async preview({ commands, seen }: Change) {
      const source = await archive.at();
      const repair = ledger.whatIf(commands, { seen });
      return { repair, impact: impactOf(source, repair) };
    },
    async apply({ commands, seen }: Change) {
      const repair = await ledger.apply(commands, { seen });
      return impactOf(await archive.at(), repair);
    },
  };
  return { reads: queriesOf(archive), writes };
}

function route<Shape extends z.ZodRawShape>(
  shape: Shape,
  answer: (input: z.output<z.ZodObject<Shape>>) => Promise<unknown>,
): Route {
  const schema = z.object(shape);
  return (input) => answer(parse(schema, input, "the request"));
}

/** The page's calls, by method and path. They are private to the page. */
export function routesOf(ledger: Ledger): ReadonlyMap<string, Route> {
  const { reads, writes } = operationsOf(ledger);
  const at = field.seq.optional();
  const filter = { kind: z.enum(KINDS).optional(), status: z.enum(STATUSES).optional(), offset: field.seq };
  // The ledger checks the commands.
  const change = { commands: z.custom<Command[]>(), seen: field.seq };
  return new Map([
    ["GET /api/summary", route({ at }, reads.summary)],
    ["GET /api/list", route({ at, ...filter }, reads.list)],
    ["GET /api/detail", route({ at, id: field.id }, reads.detail)],
    ["GET /api/picture", route({ at, around: field.id.optional(), reach: field.seq.max(REACH.most) }, reads.picture)],
    ["GET /api/moments", route({ upTo: field.seq, limit: field.ordinal.max(1000) }, reads.moments)],
    ["GET /api/change", route({ at: field.ordinal }, reads.change)],
    ["GET /api/search", route({ words: z.string() }, reads.search)],
    ["POST /api/preview", route(change, writes.preview)],
    ["POST /api/apply", route(change, writes.apply)],
  ]);
}
