import type * as z from "zod";
import { tryJson } from "../agent/loose.js";
import { RelianceError } from "../core/model/errors.js";
import { parse } from "../core/model/parse.js";
import { nameOf, readText } from "../core/platform/input.js";

/** The values of a JSON Lines file. A refusal names the line. */
export async function readJsonLines<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
): Promise<z.output<Schema>[]> {
  return (await readText(file)).split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    const [value, place] = [tryJson(line.trim()), `line ${index + 1} of ${nameOf(file)}`];
    if (value === undefined) throw new RelianceError("invalid", `The JSON is torn or broken in ${place}.`);
    return [parse(schema, value, place)];
  });
}
