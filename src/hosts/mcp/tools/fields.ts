import * as z from "zod";
import { type Command, schemaOf } from "../../../core/model/commands.js";
import * as field from "../../../core/model/fields.js";

export const scope = z.record(z.string(), z.union([z.string(), z.array(z.string())]));

export const seen = field.seq.optional().describe("The seq of the last result that you read.");

const support = z.union([z.string(), z.looseObject({})]);

/** Plainer shapes for the fields whose full schema is long, or has none in JSON. */
const PLAIN: Record<string, z.ZodType> = {
  data: z.unknown(),
  input: z.unknown(),
  result: z.unknown(),
  scope,
  reliesOn: z.array(support),
  supports: z.array(z.array(support)),
  supersedes: z.array(z.string()),
  about: z.string(),
  contradicts: z.array(z.string()),
  after: z.array(z.string()),
  expiresAt: z.string(),
  cost: z.record(z.string(), z.number()),
  probe: z.object({
    type: z.enum(["file", "tree", "git"]),
    path: z.string().optional(),
    globs: z.array(z.string()).optional(),
    ref: z.string().optional(),
  }),
};

/** Some fields of a command, each with what a model should know about it, and `seen`. */
export function fieldsOf(op: Command["op"], hints: Record<string, string>): z.ZodObject {
  const shape = schemaOf(op)?.shape as Record<string, z.ZodType>;
  const fields = Object.entries(hints).map(([name, hint]) => {
    const schema = PLAIN[name]?.optional() ?? shape[name];
    return [name, hint ? schema.describe(hint) : schema];
  });
  return z.object({ ...Object.fromEntries(fields), seen });
}
