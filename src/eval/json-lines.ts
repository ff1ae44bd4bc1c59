import type * as z from "zod";
import { parse } from "../core/model/parse.js";
import { jsonLinesIn, readText } from "../core/platform/input.js";

/** The values of a JSON Lines file, each checked against `schema`. */
export async function readJsonLines<Value>(file: string, schema: z.ZodType<Value>): Promise<Value[]> {
  return Array.from(jsonLinesIn(await readText(file), file), ({ value, place }) => parse(schema, value, place));
}
