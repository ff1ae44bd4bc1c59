import { RelianceError, refuse } from "../../model/errors.js";
import type { Item } from "../../model/item.js";
import { copyJson, type Json, pathText, sameJson } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import { errorText } from "../failure.js";

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Validated<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A Standard Schema, as Zod, Valibot and ArkType make. */
export interface Schema<Output = unknown, Input = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output };
  };
}

export function isSchema(value: unknown): value is Schema {
  return typeof Object(value)["~standard"]?.validate === "function";
}

/** The schema's output. `subject` begins the sentence that says what does not fit. */
export function outputOf<Output>(verdict: Validated<Output>, subject: string): Output {
  if (!verdict.issues) return verdict.value;
  const [{ message, path = [] }] = verdict.issues;
  const place = pathText(["data", ...path.map((step) => (typeof step === "object" ? step.key : step))]);
  const more = verdict.issues.length > 1 ? `, and ${verdict.issues.length - 1} more` : "";
  throw new RelianceError("invalid", `${subject} does not fit its schema at ${place}: ${message}${more}.`);
}

export function checkNow<Output>(schema: Schema<Output>, value: unknown, subject: string): Output {
  const verdict = schema["~standard"].validate(value);
  if (!(verdict instanceof Promise)) return outputOf(verdict, subject);
  verdict.catch(() => {});
  return refuse("invalid", "use answers at once, so its schema cannot be async.");
}

function storable(id: string, value: unknown): Json | undefined {
  try {
    return value === undefined ? undefined : copyJson(value, "data");
  } catch (error) {
    if (!(error instanceof RelianceError)) throw error;
    throw new RelianceError(
      error.code,
      `The step ${quote(id)} ran, but its result cannot be stored: ${errorText(error)}`,
    );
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

/**
 * A stored item with its data as the schema gives it. Nothing, if the data does not fit, or is not what a run would
 * store now: a schema that has gained a default, say, would add to it.
 */
export async function typed(item: Item, schema?: Schema): Promise<Item<unknown> | undefined> {
  if (!schema) return item;
  const verdict = await schema["~standard"].validate(item.data);
  const fits =
    !verdict.issues && (sameJson(item.data, verdict.value) || (await settled(schema, verdict.value)) === undefined);
  return fits ? Object.freeze({ ...item, data: verdict.value }) : undefined;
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
