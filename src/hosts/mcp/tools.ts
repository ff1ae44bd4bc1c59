import * as z from "zod";
import type { Cursor } from "../../agent/cursor.js";
import { type Loose, tryJson } from "../../agent/loose.js";
import { jsonSchemaOf, TOOLS, type ToolAnswers, type ToolName } from "../../agent/tools/table.js";
import type { Folder } from "../../coding/folder.js";
import { parse } from "../../core/model/parse.js";
import type { Ledger } from "../../index.js";
import { CORRECTING } from "./correcting.js";
import { READING } from "./reading.js";
import { WRITING } from "./writing.js";

/** What one call works with. */
export interface McpCall {
  /** The model's handle, which has caught up with other writers. */
  readonly ledger: Ledger;
  /** What the model has been shown. */
  readonly cursor: Cursor;
  /** Whether the client can put a question to the person. */
  readonly canAsk: boolean;
  /** Only for writing what the person typed or answered. */
  readonly person: Ledger;
  /** Where the model works. */
  readonly folder: Folder;
}

export type McpAnswers = ToolAnswers<McpCall, object>;

const ANSWERS: McpAnswers = { ...READING, ...WRITING, ...CORRECTING };
const TAKES_NULL = new Set(["data", "input", "result"]);

/**
 * Some clients send a list or a number as a string of JSON, and `null` for a field that they leave out. A model that
 * has learnt to pass `seen` passes it to reads too.
 */
function mended(args: Loose, schema: Record<string, unknown>): Loose {
  const fields = schema.properties as Record<string, { type?: string } | undefined>;
  return Object.fromEntries(
    Object.entries(args).flatMap(([key, value]) => {
      if (value === null && !TAKES_NULL.has(key)) return [];
      if (key === "seen" && !fields.seen) return [];
      const { type = "string" } = fields[key] ?? {};
      return [[key, typeof value === "string" && type !== "string" ? (tryJson(value) ?? value) : value]];
    }),
  );
}

export const MCP_TOOLS = Object.entries(TOOLS).flatMap(([name, { description, takes, only, isCommand }]) => {
  const answer = ANSWERS[name as ToolName];
  // The library checks a command, which has more fields than a model is told of. A tool with no fields has none to misspell.
  const isChecked = !isCommand && Object.keys(takes).length > 0;
  const input = isChecked ? z.strictObject(takes) : z.object(takes);
  if (!answer) return [];
  const schema = jsonSchemaOf(input);
  function run(given: Loose, call: McpCall) {
    const args = mended(given, schema);
    return answer?.((isChecked ? parse(input, args, name) : args) as never, call) as object | Promise<object>;
  }
  const annotations = { readOnlyHint: only === "reads", destructiveHint: !only, openWorldHint: false };
  return { name, description, annotations, fields: Object.keys(takes), schema, run };
});

export type McpTool = (typeof MCP_TOOLS)[number];
