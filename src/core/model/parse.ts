import * as z from "zod";
import { type Checked, OPS, schemaOf } from "./commands.js";
import { eachCommand, RelianceError, refuse } from "./errors.js";
import { pathText } from "./json.js";
import { LIMITS } from "./limits.js";
import { didYouMean, quote } from "./wording.js";

function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], root);
}

function explain(issue: z.core.$ZodIssue, input: unknown, fields: readonly string[]): string {
  const place = pathText(issue.path);
  const value = valueAt(input, issue.path);
  if (issue.code === "unrecognized_keys") {
    const [key] = issue.keys;
    return `there is no field ${quote(key)}${place ? ` in ${place}.` : `.${didYouMean(key, fields)}`}`;
  }
  const choices = issue.code === "invalid_value" ? issue.values : "options" in issue ? issue.options : undefined;
  if (Array.isArray(choices) && choices.length > 0) {
    if (value === undefined && place) return `${place} is missing. It must be one of ${choices.join(", ")}.`;
    const given = typeof value === "string" ? `, not ${quote(value)}.${didYouMean(value, choices.map(String))}` : ".";
    return `${place} must be one of ${choices.join(", ")}${given}`;
  }
  if (value === undefined && place) return `${place} is missing.`;
  return `${place && `${place}: `}${issue.message.replace(/^(Invalid input|Too small|Too big): /, "")}.`;
}

function fail(error: z.ZodError, input: unknown, subject: string, fields: readonly string[]): never {
  // A misspelt field also shows as a missing one, and the spelling is the cause.
  const issue = error.issues.find(({ code }) => code === "unrecognized_keys") ?? error.issues[0];
  const tooLarge = issue.code === "too_big" && issue.origin === "string" && issue.maximum === LIMITS.contentLength;
  throw new RelianceError(tooLarge ? "limit" : "invalid", `In ${subject}, ${explain(issue, input, fields)}`);
}

/** Compiling a schema makes it several times quicker, and costs about as much as this many checks. */
const CHECKS_BEFORE_COMPILING = 200;
const usage = new WeakMap<z.ZodType, { checks: number; compiled?: z.ZodType }>();

function safeParse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.ZodSafeParseResult<z.output<Schema>> {
  const use = usage.get(schema) ?? { checks: 0 };
  if (use.checks++ === 0) usage.set(schema, use);
  if (use.checks > CHECKS_BEFORE_COMPILING) use.compiled ??= z.compile(schema);
  return (use.compiled as Schema | undefined)?.safeParse(input) ?? schema.safeParse(input, { jitless: true });
}

/** Checks a caller's value, and says in one sentence what is wrong with it. `subject` reads after "In". */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, subject: string): z.output<Schema> {
  const parsed = safeParse(schema, input);
  if (parsed.success) return parsed.data;
  const built = schema instanceof z.ZodLazy ? schema.unwrap() : schema;
  return fail(parsed.error, input, subject, Object.keys(Object(built).shape ?? {}));
}

/** A caller's options, fit to be spread. A string would spread into its letters, and a number into nothing. */
export function optionsOf<Options>(method: string, given: Options): Options {
  if (given === undefined || (typeof given === "object" && !Array.isArray(given))) return given;
  throw new RelianceError("invalid", `${method} takes its options in an object.`);
}

/** `method` is what the caller called, where that is not the command's `op`. */
export function parseCommand(input: unknown, method?: string): Checked {
  const { op, id } = Object(input);
  const schema = schemaOf(op);
  const parsed = safeParse(schema ?? z.object({ op: z.enum(OPS) }), input);
  if (parsed.success) return parsed.data as Checked;
  const subject = `${method ?? (schema ? op : "the command")}${typeof id === "string" ? ` ${quote(id)}` : ""}`;
  return fail(parsed.error, input, subject, Object.keys(schema?.shape ?? {}));
}

export function parseCommands(inputs: unknown): Checked[] {
  if (!Array.isArray(inputs)) refuse("invalid", 'Commands come in a list, as in [{ op: "retract", id: "a" }].');
  if (inputs.length > LIMITS.commands) {
    refuse("limit", `One transaction takes ${LIMITS.commands} commands at most, and this has ${inputs.length}.`);
  }
  const commands: Checked[] = [];
  eachCommand(inputs, (input) => commands.push(parseCommand(input)));
  return commands;
}
