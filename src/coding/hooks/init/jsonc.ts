// Settings in JSON, read against a schema and changed in place, so that all else keeps its layout and its comments.
import * as jsonc from "jsonc-parser";
import type * as z from "zod";
import { fieldsOf } from "../../../agent/loose.js";
import { messageOf, refuse } from "../../../core/model/errors.js";
import { sameJson } from "../../../core/model/json.js";
import { parse } from "../../../core/model/parse.js";

/** From a file's text to its new text. An empty text stands for no file. */
export type TextEdit = (text: string, name: string) => string;

/** A `hooks.json` may have comments and trailing commas. Claude Code would ignore any file of its own that had. */
export function readSettings<Settings>(
  text: string,
  name: string,
  schema: z.ZodType<Settings>,
  keys: readonly string[] = [],
): Settings {
  const errors: jsonc.ParseError[] = [];
  const whole = name.endsWith("hooks.json")
    ? jsonc.parse(text, errors, { allowTrailingComma: true })
    : JSON.parse(text);
  for (const { error, offset } of errors)
    throw new Error(`${jsonc.printParseErrorCode(error)} on line ${text.slice(0, offset).split("\n").length}`);
  const settings = keys.reduce((outer, key) => fieldsOf(outer)[key] ?? {}, whole);
  parse(schema, settings, "it");
  return settings;
}

const isTree = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** The smallest values to set, or with `undefined` to remove, that turn one JSON value into another. Ours are shallow. */
function differences(before: unknown, after: unknown, path: jsonc.JSONPath): [jsonc.JSONPath, unknown][] {
  if (sameJson(before, after)) return [];
  if (!isTree(before) || !isTree(after) || Array.isArray(before) !== Array.isArray(after)) return [[path, after]];
  if (Array.isArray(before) && Array.isArray(after) && before.length > after.length) {
    const gone = before.flatMap((each, at) => (after.some((kept) => sameJson(each, kept)) ? [] : at)).reverse();
    return before.length - gone.length === after.length
      ? gone.map((at) => [[...path, at], undefined])
      : [[path, after]];
  }
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return keys.flatMap((key) =>
    differences(before[key], after[key], [...path, Array.isArray(before) ? Number(key) : key]),
  );
}

/** Takes a value out with its comma, and no other byte. `modify` miscounts at the end of a list. */
function without(text: string, path: jsonc.JSONPath): string {
  const found = jsonc.findNodeAtLocation(jsonc.parseTree(text) as jsonc.Node, path) as jsonc.Node;
  const node = found.parent?.type === "property" ? found.parent : found;
  const { children = [], offset, length } = node.parent as jsonc.Node;
  const [before, after] = [-1, 1].map((step) => children[children.indexOf(node) + step]);
  const [start, end] = before
    ? [before.offset + before.length, node.offset + node.length]
    : after
      ? [node.offset, after.offset]
      : [offset + 1, offset + length - 1];
  return text.slice(0, start) + text.slice(end);
}

/** Changes the settings that a JSON file has under some keys, in place, so that the rest keeps its layout. */
export function editJson<Settings>(
  schema: z.ZodType<Settings>,
  change: (settings: Settings) => void,
  keys: readonly string[] = [],
): TextEdit {
  return (given, name) => {
    const mark = given.startsWith("\uFEFF") ? "\uFEFF" : "";
    let text = given.trim() ? given.slice(mark.length) : "{}\n";
    let settings: Settings;
    try {
      settings = readSettings(text, name, schema, keys);
    } catch (error) {
      refuse("invalid", `${name} cannot be read as settings: ${messageOf(error).replace(/\.$/, "")}. Mend it first.`);
    }
    const before = structuredClone(settings);
    change(settings);
    if (sameJson(before, settings)) return given;
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = {
      insertSpaces: indent[0] === " ",
      tabSize: indent.length,
      eol: text.includes("\r\n") ? "\r\n" : "\n",
    };
    for (const [path, value] of differences(before, settings, [...keys])) {
      text =
        value === undefined
          ? without(text, path)
          : jsonc.applyEdits(text, jsonc.modify(text, path, value, { formattingOptions }));
    }
    return /^\s*{\s*}\s*$/.test(text) ? "" : mark + text;
  };
}
