import type { Json } from "../core/model/json.js";

// Hosts change their logs without notice, so readers take the fields they know and assume no shape.
export type Loose = Readonly<Record<string, unknown>>;

const DEEPEST_INPUT = 32;

export function fieldsOf(value: unknown): Loose {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Loose) : {};
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A parsed value that a ledger can hold. The depth limit bounds this recursion, and every later one over it. */
export function jsonOf(value: unknown, depth = 0): Json {
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return null;
  if (depth === DEEPEST_INPUT) return "…";
  if (Array.isArray(value)) return value.map((element) => jsonOf(element, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, jsonOf(field, depth + 1)]));
}

/** Arguments come as a value, as JSON in a string, or as raw text such as a patch. */
export function inputOf(value: unknown): Json {
  return jsonOf(typeof value === "string" ? (tryJson(value) ?? value) : (value ?? {}));
}

function blockText(block: unknown): string {
  const { type, text } = fieldsOf(block);
  if (typeof block === "string") return block;
  if (typeof text === "string") return text;
  return /image|audio|document|file/.test(stringOf(type)) ? `[${type}]` : JSON.stringify(jsonOf(block));
}

/** The text of a string, of a list of content blocks, or of any other value. */
export function textOf(content: unknown): string {
  if (content === undefined || content === null) return "";
  return Array.isArray(content) ? content.map(blockText).join("\n") : blockText(content);
}
