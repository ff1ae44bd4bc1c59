import type { Proposed, Support } from "./commands.js";
import type { LedgerEvent } from "./events.js";
import type { Supports } from "./item.js";
import { defined } from "./json.js";

const CONTENT = [
  "title",
  "about",
  "data",
  "input",
  "result",
  "error",
  "probe",
  "fingerprint",
  "sighting",
  "reason",
  "source",
];

/** An event or a command without what it said. Its structure stays. */
function withoutContent<T extends object>(value: T): T {
  const blanks = Object.fromEntries(CONTENT.map((field) => [field, undefined]));
  return defined({ ...value, ...blanks, ...("text" in value && { text: "" }) });
}

/** Drops the evidence of inferred members: all of them, or those that point to one item. */
export function redactSupports<T extends Support>(supports: readonly (readonly T[])[], id?: string): T[][] {
  const redact = (member: T): T => {
    if (typeof member !== "object" || !("inferred" in member) || !member.inferred) return member;
    const isMeant = id === undefined || id === ("id" in member ? member.id : member.unless);
    return isMeant ? { ...member, inferred: { ...member.inferred, evidence: "" } } : member;
  };
  return supports.map((set) => set.map(redact));
}

interface Subject {
  readonly id?: string;
  readonly by?: string;
  readonly supports?: readonly (readonly Support[])[];
  readonly links?: Supports;
  readonly selections?: readonly Support[];
  readonly reliesOn?: readonly Support[];
}

/** An event or a command without what it said of one item. */
function without<T extends Subject>(value: T, id: string | undefined): T {
  const { supports, links, reliesOn, selections } = value;
  const member = value.id === id ? undefined : id;
  return {
    // A retraction in favour of an item repeats the notes of the command that recorded that item.
    ...(value.id === id || value.by === id ? withoutContent(value) : value),
    ...(supports && { supports: redactSupports(supports, member) }),
    ...(links && { links: redactSupports(links, member) }),
    ...(selections && { selections: redactSupports([selections], member)[0] }),
    ...(reliesOn && { reliesOn: redactSupports([reliesOn], member)[0] }),
  };
}

export function redactCommands(commands: readonly Proposed[], id: string): Proposed[] {
  return commands.map((command) => (command.op === "budget" ? command : without(command, id)));
}

/** A command without anything that it said. */
function emptied(command: Proposed): Proposed {
  return command.op === "budget" ? withoutContent(command) : without(command, command.id);
}

export function isAbout(commands: readonly Proposed[], id: string): boolean {
  return commands.some((command) => "id" in command && command.id === id);
}

/** An event without what it said of one item, proposal or step, and without its reasons for answering `proposals`. */
export function redactEvent(event: LedgerEvent, id: string, proposals: ReadonlySet<string>): LedgerEvent {
  if (event.type === "approved" || event.type === "declined") {
    return proposals.has(event.name) ? withoutContent(event) : event;
  }
  if (event.type === "proposed") {
    const { commands } = event;
    if (event.name === id) return { ...withoutContent(event), commands: commands.map(emptied) };
    return { ...(isAbout(commands, id) ? withoutContent(event) : event), commands: redactCommands(commands, id) };
  }
  if (event.type === "finished" && event.name === id && event.error !== undefined) return { ...event, error: "" };
  if (event.type === "sighted" && event.name === id) return { type: "sighted", name: id };
  if (!("id" in event) || event.type === "redacted") return event;
  if (event.type === "reverted") {
    const { retraction, supersededBy, disputes } = event;
    return defined({
      ...without(event, id),
      retraction: retraction && (event.id === id || supersededBy === id) ? withoutContent(retraction) : retraction,
      disputes: event.id === id ? disputes?.map(withoutContent) : disputes,
    });
  }
  if (event.type !== "accepted" || event.id !== id) return without(event, id);
  return { ...without(event, id), disputes: event.disputes?.map(withoutContent) };
}
