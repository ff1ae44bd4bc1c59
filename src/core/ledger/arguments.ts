import type { Actor } from "../model/authority.js";
import type { Checked, Command } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { parse, parseCommand } from "../model/parse.js";

/** The position that the writer had read to. Bare ids are pinned to the versions of then. */
export interface Seen {
  readonly seen?: number;
}

/** A method's arguments as one command. */
export function commandOf(
  op: Command["op"],
  options: unknown = {},
  fixed?: object,
): { command: Checked; seen?: number } {
  if (typeof options !== "object" || Array.isArray(options)) refuse("invalid", `${op} takes its fields in an object.`);
  const { seen, ...fields } = Object(options) as Seen;
  return {
    command: parseCommand(Object.assign(fields, fixed, { op })),
    seen: seen === undefined ? seen : parse(field.seq, seen, "seen"),
  };
}

export function parseActor(who: unknown): Actor {
  return Object.freeze(parse(field.actor, typeof who === "string" ? { name: who, authority: who } : who, "the actor"));
}
