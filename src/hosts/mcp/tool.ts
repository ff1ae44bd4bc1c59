import * as z from "zod";
import type { Cursor } from "../../agent/cursor.js";
import type { Folder } from "../../coding/folder.js";
import { parse } from "../../core/model/parse.js";
import type { Ledger } from "../../index.js";
import type { Approvals } from "./approvals.js";

/** What one call works with. */
export interface McpCall {
  /** The model's handle, which has caught up with other writers. */
  readonly ledger: Ledger;
  /** What the model has been shown. */
  readonly cursor: Cursor;
  readonly approvals: Approvals;
  /** Only for writing words that the person typed. */
  readonly person: Ledger;
  /** Where the model works. */
  readonly folder: Folder;
}

export type ToolArguments = Record<string, unknown>;

export interface McpTool {
  readonly name: string;
  readonly description: string;
  /** What the model is told to send. */
  readonly input: z.ZodObject;
  /** MCP calls a tool destructive unless it only reads or adds, though history keeps what the others replace or clear. */
  readonly only?: "reads" | "adds";
  run(args: ToolArguments, call: McpCall): object | Promise<object>;
}

/** A tool whose arguments are checked against its own schema. Those that pass them on leave that to the library. */
export function checkedTool<Shape extends z.ZodRawShape>(
  tool: Omit<McpTool, "input" | "run"> & {
    readonly takes: Shape;
    run(input: z.output<z.ZodObject<Shape>>, call: McpCall): object | Promise<object>;
  },
): McpTool {
  const input = z.strictObject(tool.takes);
  return { ...tool, input, run: (args, call) => tool.run(parse(input, args, tool.name), call) };
}

/** Every character is paid for on each model call, and no model comes near the limits of a field. */
export function jsonSchemaOf({ input }: McpTool): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      for (const key of ["minLength", "maxLength", "propertyNames"] as const) delete jsonSchema[key];
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return schema;
}

const TAKES_NULL = new Set(["data", "input", "result"]);

function parsedIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * Some clients send a list or a number as a string of JSON, and `null` for a field that they leave out. A model that
 * has learnt to pass `seen` passes it to reads too.
 */
export function mended(args: ToolArguments, schema: Record<string, unknown>): ToolArguments {
  const fields = schema.properties as Record<string, { type?: string } | undefined>;
  return Object.fromEntries(
    Object.entries(args).flatMap(([key, value]) => {
      if (value === null && !TAKES_NULL.has(key)) return [];
      if (key === "seen" && !fields.seen) return [];
      const { type = "string" } = fields[key] ?? {};
      return [[key, typeof value === "string" && type !== "string" ? parsedIfJson(value) : value]];
    }),
  );
}
