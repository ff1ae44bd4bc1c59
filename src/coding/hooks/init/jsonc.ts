// Settings in JSON, read against a schema and changed in place, so that all else keeps its layout and its comments.
import * as jsonc from "jsonc-parser";
import type * as z from "zod";
import { fieldsOf } from "../../../agent/loose.js";
import { messageOf, refuse } from "../../../core/model/errors.js";
import { parse } from "../../../core/model/parse.js";

/** From a file's text to its new text. An empty text stands for no file. */
export type TextEdit = (text: string, name: string) => string;

/** A value to set, or with none, to remove. */
export type JsonChange = readonly [path: jsonc.JSONPath, value?: unknown];

/** A `hooks.json` may have comments and trailing commas. Claude Code would ignore any file of its own that had. */
export function readSettings<Settings>(
  text: string,
  name: string,
  schema: z.ZodType<Settings>,
  keys: readonly string[] = [],
): Settings {
  const errors: jsonc.ParseError[] = [];
  const isStrict = !name.endsWith("hooks.json");
  const whole = jsonc.parse(text, errors, { allowTrailingComma: !isStrict, disallowComments: isStrict });
  for (const { error, offset } of errors) {
    const [code, line] = [jsonc.printParseErrorCode(error), text.slice(0, offset).split("\n").length];
    const isComma = /^[\]}]/.test(text.slice(offset)) && text.slice(0, offset).trimEnd().endsWith(",");
    const extra = code === "InvalidCommentToken" ? "a comment" : isComma && "a trailing comma";
    throw new Error(
      extra ? `it has ${extra} at line ${line}, which plain JSON does not allow` : `${code} on line ${line}`,
    );
  }
  const settings = keys.reduce((outer, key) => fieldsOf(outer)[key] ?? {}, whole);
  parse(schema, settings, "it");
  return settings;
}

/** What stands between two values, less its comma. Without comments, that is nothing. */
function commentsIn(gap: string): string {
  const rest = gap.replace(/(\/\/.*|\/\*[\s\S]*?\*\/)|,/g, "$1");
  return rest.trim() && rest;
}

/**
 * Takes a value out with its comma. What held nothing else goes too, down to a path of `kept` keys. `modify` cannot: it
 * drops the comments beside the value, and makes `[1}]` of `[1,{}]` and `{,}` of `{"a":1,}`.
 */
function without(text: string, path: jsonc.JSONPath, kept: number): string {
  const found = jsonc.findNodeAtLocation(jsonc.parseTree(text) as jsonc.Node, path) as jsonc.Node;
  const node = found.parent?.type === "property" ? found.parent : found;
  const { children = [], offset, length } = node.parent as jsonc.Node;
  const [before, after] = [-1, 1].map((step) => children[children.indexOf(node) + step]);
  const end = node.offset + node.length;
  const from = after ? node.offset : before ? before.offset + before.length : offset + 1;
  const to = after ? after.offset : before ? end : offset + length - 1;
  const comments = commentsIn(text.slice(from, node.offset) + text.slice(end, to));
  if (children.length === 1 && !comments && path.length > kept + 1) return without(text, path.slice(0, -1), kept);
  return text.slice(0, from) + (after ? comments.trimStart() : comments) + text.slice(to);
}

/** Sets a value, and lays out only what is new. `modify` would lay out the whole lines that it touches. */
function withValue(text: string, path: jsonc.JSONPath, value: unknown, indent: string): string {
  const [edit] = jsonc.modify(text, path, value, {});
  const [, comma, key = "", json] = /^(,?)("(?:[^"\\]|\\.)*": )?(.*)$/s.exec(edit.content) as RegExpExecArray;
  const [margin] = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", edit.offset - 1) + 1)) as RegExpExecArray;
  const entry = key + JSON.stringify(JSON.parse(json), null, indent);
  const first = `${`\n${entry}`.replaceAll("\n", `\n${indent}`)}\n`;
  const laidOut = comma ? `,\n${entry}` : edit.length === 0 ? first : entry;
  const content = laidOut.replaceAll("\n", (text.includes("\r\n") ? "\r\n" : "\n") + margin);
  return jsonc.applyEdits(text, [{ ...edit, content }]);
}

/** Makes the `changes` that a JSON file's settings call for. Those are the settings under `keys`, and so are the paths. */
export function editJson<Settings>(
  schema: z.ZodType<Settings>,
  changes: (settings: Settings) => JsonChange[],
  keys: readonly string[] = [],
): TextEdit {
  return (given, name) => {
    const mark = given.startsWith("\uFEFF") ? "\uFEFF" : "";
    let text = given.trim() ? given.slice(mark.length) : "{}\n";
    let wanted: JsonChange[];
    try {
      wanted = changes(readSettings(text, name, schema, keys));
    } catch (error) {
      const cause = messageOf(error).replace(/\.$/, "");
      refuse("invalid", `${name} cannot be read as settings: ${cause}.`, "Mend it first.");
    }
    const [indent = "  "] = /^[ \t]+(?=")/m.exec(text) ?? [];
    for (const [own, value] of wanted) {
      const path = [...keys, ...own];
      if (value === undefined) text = without(text, path, keys.length);
      else text = withValue(text, path, value, indent);
    }
    return wanted.length === 0 ? given : /^\s*{\s*}\s*$/.test(text) ? "" : mark + text;
  };
}
