import type { Item } from "../core/model/item.js";
import type { Json } from "../core/model/json.js";
import { fieldsOf, inputOf, stringOf } from "./loose.js";
import type { Ending } from "./steps.js";
import type { Value } from "./text/values.js";

/** A tool's name and arguments. */
export interface ToolCall {
  readonly name: string;
  readonly input: Json;
}

/** Says whether a call changes the world. `undefined` leaves it to the built-in reading of names and commands. */
export type IsEffect = (call: ToolCall) => boolean | undefined;

/**
 * A `check` builds or tests, and leaves nothing that matters. A `note` is for the agent itself, as a to-do list is. A
 * `poll` asks how something that it began is getting on, and a `question` is put to the user through a tool.
 */
export type Nature = "lookup" | "check" | "effect" | "note" | "poll" | "question" | "delegation";

/** What a call does, as far as its name and arguments show. */
export interface Action extends ToolCall {
  readonly nature: Nature;
  readonly isShell: boolean;
  readonly values: readonly Value[];
  /** The files that it mentions. */
  readonly files: readonly string[];
}

/** All that takes knowledge of particular tools. Its methods get only the actions that it made. */
export interface CallReader {
  actionOf(call: ToolCall, isEffect?: IsEffect): Action;
  /** The file that an item stands for, if it does. */
  fileOf(item: Pick<Item, "id" | "probe">): string | undefined;
  titleOf(action: Action): string;
  titleOfResult(action: Action, ending: Ending): string;
}

/** Bookkeeping changes nothing outside, and no correction calls for doing it again. */
export const isBookkeeping = ({ nature }: Action): boolean => nature === "note" || nature === "poll";

/** The call that an item records. */
export function callIn({ text, data, input }: Pick<Item, "text"> & { data?: unknown; input?: unknown }): ToolCall {
  return {
    name: stringOf(fieldsOf(data).tool) || text.split(" ", 1)[0],
    input: inputOf(input ?? fieldsOf(data).input),
  };
}
