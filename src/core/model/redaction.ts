import type { Proposed, Support } from "./commands.js";
import { type LedgerEvent, notedItemOf } from "./events.js";
import type { Provenance } from "./item.js";
import { defined } from "./json.js";

const CONTENT = ["title", "about", "data", "input", "result", "error", "probe", "fingerprint", "sighting", "files"];
const BLANKS = Object.fromEntries([...CONTENT, "reason", "source"].map((field) => [field, undefined]));

/** An event, a command or a version without what it said. Its structure stays. */
export function withoutContent<T extends object>(value: T): T {
  // A step's state holds the paths of the files that it read.
  const { step, wanted } = value as { step?: object | true; wanted?: object };
  const states = {
    step: typeof step === "object" ? withoutContent(step) : step,
    wanted: wanted && withoutContent(wanted),
  };
  return defined({ ...value, ...BLANKS, ...states, ...("text" in value && { text: "" }) });
}

/** What an event, a version or a record keeps of the notes that others gave. */
type Noted = { readonly retraction?: Provenance; readonly disputes?: readonly Partial<Provenance>[] };

/** Something that was written at `seq`, without the reasons that were given at `seqs`: its own, and those that it keeps. */
export function withoutReasonsAt<T extends object>(value: T & Noted, seq: number, seqs: ReadonlySet<number>): T {
  const cleared = <Note extends object>(note: Note, at = 0): Note =>
    seqs.has(at) ? defined({ ...note, reason: undefined }) : note;
  const { retraction, disputes } = value;
  return defined({
    ...cleared(value, seq),
    retraction: retraction && cleared(retraction, retraction.seq),
    disputes: disputes?.map((dispute) => cleared(dispute, dispute.seq)),
  });
}

/** The fields in which an event, a command or an item's record can repeat what some item said. */
interface Quoting {
  readonly op?: string;
  readonly id?: string;
  readonly by?: string;
  readonly supersededBy?: string;
  readonly retraction?: object;
  readonly disputes?: readonly object[];
  readonly supports?: readonly (readonly Support[])[];
  readonly links?: readonly (readonly Support[])[];
  readonly selections?: readonly Support[];
  readonly reliesOn?: readonly Support[];
  readonly inferred?: readonly Support[];
}

/** An event, a command or a record, which is about the item `owner`, without what it says of the item `id`. */
export function without<T extends Quoting>(value: T, id: string, owner = value.id): T {
  const { supports, links, reliesOn, selections, inferred, retraction, disputes } = value;
  const isOwn = owner === id;
  const withoutEvidence = (members: readonly Support[]): Support[] =>
    members.map((member) => {
      if (typeof member !== "object" || !("inferred" in member) || !member.inferred) return member;
      const isMeant = isOwn || id === ("id" in member ? member.id : member.unless);
      return isMeant ? { ...member, inferred: { ...member.inferred, evidence: "" } } : member;
    });
  return {
    // A retraction in favour of an item repeats the notes of the command that recorded that item.
    ...(isOwn || value.by === id ? withoutContent(value) : value),
    ...(retraction && (isOwn || value.supersededBy === id) && { retraction: withoutContent(retraction) }),
    ...(disputes && isOwn && { disputes: disputes.map(withoutContent) }),
    ...(supports && { supports: supports.map(withoutEvidence) }),
    ...(links && { links: links.map(withoutEvidence) }),
    ...(selections && { selections: withoutEvidence(selections) }),
    ...(reliesOn && { reliesOn: withoutEvidence(reliesOn) }),
    ...(inferred && { inferred: withoutEvidence(inferred) }),
  };
}

export function redactCommands(commands: readonly Proposed[], id: string): Proposed[] {
  return commands.map((command) => without(command, id));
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
    if (event.name === id) return { ...withoutContent(event), commands: commands.map((own) => without(own, id, id)) };
    return { ...(isAbout(commands, id) ? withoutContent(event) : event), commands: redactCommands(commands, id) };
  }
  if (event.type === "finished" && event.name === id) return { ...withoutContent(event), error: event.error && "" };
  if (event.type === "sighted" && event.name === id) return { type: "sighted", name: id };
  if (!("id" in event)) return notedItemOf(event) === id ? withoutContent(event) : event;
  return event.type === "redacted" ? event : without(event, id);
}
