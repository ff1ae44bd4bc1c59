import { copyJson, type Json, sameJson } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import { reworded } from "../failure.js";
import { outputOf, type Schema } from "./schema.js";

function storable(id: string, value: unknown): Json | undefined {
  try {
    return value === undefined ? undefined : copyJson(value, "data");
  } catch (error) {
    throw reworded(error, (reason) => `The step ${quote(id)} ran, but its result cannot be stored: ${reason}`);
  }
}

/** The schema's output, if that is JSON and comes through the schema unchanged. */
async function settled(schema: Schema, output: unknown): Promise<Json | undefined> {
  try {
    const json = copyJson(output, "data");
    const again = await schema["~standard"].validate(json);
    return !again.issues && sameJson(again.value, json) ? json : undefined;
  } catch {
    return undefined;
  }
}

/** Whether stored data is what a run would store now. A schema that has gained a default, say, would add to it. */
export async function isSettled(schema: Schema, stored: Json | undefined, output: unknown): Promise<boolean> {
  return sameJson(stored, output) || (await settled(schema, output)) === undefined;
}

/**
 * What to store of a step's value. Stored data goes through the schema again on each reuse, so an output
 * that it would change a second time, or that is no JSON, is stored as it was before the schema.
 */
export async function dataOf(id: string, value: unknown, schema?: Schema): Promise<Json | undefined> {
  if (!schema) return storable(id, value);
  const output = outputOf(await schema["~standard"].validate(value), `The step ${quote(id)} ran, but its result`);
  return (await settled(schema, output)) ?? storable(id, value);
}
