import { RelianceError, refuse } from "../../model/errors.js";
import { pathText } from "../../model/json.js";

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A Standard Schema, as Zod, Valibot and ArkType make. */
export interface Schema<Output = unknown, Input = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output };
  };
}

export function isSchema(value: unknown): value is Schema {
  return typeof Object(value)["~standard"]?.validate === "function";
}

/** The schema's output. `subject` begins the sentence that says what does not fit. */
export function outputOf<Output>(verdict: Verdict<Output>, subject: string): Output {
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
