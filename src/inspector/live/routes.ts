import * as z from "zod";
import type { Folder } from "../../coding/folder.js";
import * as field from "../../core/model/fields.js";
import { KINDS, STATUSES } from "../../core/model/item.js";
import { parse } from "../../core/model/parse.js";
import type { Command, Ledger } from "../../index.js";
import { REACH } from "../read/picture.js";
import { queriesOf } from "../read/queries.js";
import { archiveOf } from "./archive.js";
import { writesOf } from "./writes.js";

type RouteHandler = (input: unknown) => Promise<unknown>;

function route<Shape extends z.ZodRawShape>(
  shape: Shape,
  answer: (input: z.output<z.ZodObject<Shape>>) => Promise<unknown>,
): RouteHandler {
  const schema = z.object(shape);
  return (input) => answer(parse(schema, input, "the request"));
}

/** The page's calls, by method and path. */
export function routesOf(ledger: Ledger, folder?: Folder): ReadonlyMap<string, RouteHandler> {
  const archive = archiveOf(ledger, folder);
  const [reads, writes] = [queriesOf(archive), writesOf(ledger, archive)];
  const [at, most, anyId] = [field.seq.optional(), field.ordinal.optional(), field.id.optional()];
  const filter = { kind: z.enum(KINDS).optional(), status: z.enum(STATUSES).optional(), offset: field.seq };
  const stretch = { after: anyId, before: anyId, around: anyId, latest: z.boolean().optional() };
  // The ledger checks the commands.
  const change = { commands: z.custom<Command[]>().optional(), read: z.array(field.id).optional(), seen: field.seq };
  const write = { ...change, rewindTo: at, reason: field.text.optional() };
  return new Map([
    ["GET /api/summary", route({ at, most }, reads.summary)],
    ["GET /api/list", route({ at, ...filter }, reads.list)],
    ["GET /api/detail", route({ at, most, id: field.id, version: field.ordinal.optional() }, reads.detail)],
    ["GET /api/sets", route({ id: field.id }, reads.sets)],
    ["GET /api/picture", route({ at, around: anyId, reach: field.seq.max(REACH.most) }, reads.picture)],
    ["GET /api/run", route({ at, most, only: anyId, onlyEffects: z.boolean().optional(), ...stretch }, reads.run)],
    ["GET /api/history", route({ upTo: field.seq, limit: field.ordinal.max(1000) }, reads.history)],
    ["GET /api/change", route({ at: field.ordinal, most }, reads.change)],
    ["GET /api/search", route({ words: z.string(), most }, reads.search)],
    ["GET /api/offers", route({ words: z.string(), owner: anyId }, reads.offers)],
    ["GET /api/rivals", route({ id: field.id }, writes.rivals)],
    ["GET /api/outcome", route({ key: field.id, most }, writes.outcome)],
    ["POST /api/complete", route({}, writes.complete)],
    ["POST /api/preview", route({ ...write, most }, writes.preview)],
    ["POST /api/apply", route({ ...write, key: anyId }, writes.apply)],
  ]);
}
