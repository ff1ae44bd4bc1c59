import type { Extraction, Ingestion, Transcript } from "../../hosts/transcripts/index.js";
import type { Item, LedgerView } from "../../index.js";
import { proposalLines } from "./proposal.js";
import { argument, count, indent, paint, safe, section, shortList, showId, whichApply } from "./text.js";
import { gist, itemSection, standing } from "./wording.js";

const WHAT_IF = "To see what rested on a rule or a lookup: reliance search WORDS, then reliance what-if retract ID";

export function showSkipped({ skipped: { unreadable }, unread = [] }: Transcript, most?: number): string[] {
  const line = ({ what, count, source }: (typeof unread)[number]) =>
    safe(`${what}: ${count === 1 ? "at" : `${count} times, first at`} ${source}`);
  const skipped = unreadable > 0 && `Skipped ${count(unreadable, "line")} cut short or not JSON.`;
  return whichApply(skipped, unread.length > 0 && "Not understood:", ...indent(shortList(unread, line, most)));
}

/** A judge that is down fails on every message, and the first few say why. */
export const showNotes = ({ notes = [] }: Pick<Extraction, "notes">): string[] => shortList(notes, safe, 3);

export function showCompactions({ compactions }: Extraction, most?: number): string[] {
  return compactions.flatMap(({ source, kept, lost }) => [
    "",
    kept + lost.length === 0
      ? `No instruction came before the compaction at ${safe(source)}.`
      : `The compaction at ${safe(source)} lost ${lost.length} of ${count(kept + lost.length, "instruction")}, word for word.`,
    ...indent(shortList(lost, ({ id, text }) => [showId(id), gist({ text }, 200)], most)),
  ]);
}

export function showIngestion(
  view: LedgerView,
  file: string,
  transcript: Transcript,
  ingestion: Ingestion,
  before: number,
) {
  const named = ingestion.repair.changed;
  // Reading back each item of a long run would take as long as recording it, so the commands are asked first.
  const commands = named.length > 0 ? ingestion.commands : [];
  const kinds = new Map(commands.flatMap((command) => (command.op === "record" ? [[command.id, command.kind]] : [])));
  const kindOf = (id: string): unknown => kinds.get(id) ?? view.get(id)?.kind;
  const touched = new Set(commands.map((command) => command.op !== "record" && "id" in command && command.id));
  const isNew = (id: string): boolean =>
    (kinds.has(id) && !touched.has(id)) || view.versions(id)[0].provenance.seq > before;
  const added = new Set(named.map(({ id }) => id).filter(isNew));
  const ended = new Set(commands.map((command) => command.op === "settle" && command.id));
  const settled = named.filter(({ id }) => !added.has(id) && ended.has(id)).length;
  const idsOf = (kind: Item["kind"]): string[] => named.map(({ id }) => id).filter((id) => kindOf(id) === kind);
  const offered = new Set(commands.flatMap((command) => (command.op === "propose" ? [command.id] : [])));
  const proposals = offered.size > 0 ? view.status().proposals.filter(({ id }) => offered.has(id)) : [];
  const corrected = named.filter(({ id, version }) => version > 1 && kindOf(id) !== "effect").map(({ id }) => id);
  const what = [count(added.size, "new item"), ...(settled > 0 ? [`${count(settled, "effect")} settled`] : [])];
  const example = idsOf("effect").at(-1) ?? [...added].at(-1);
  return [
    `${paint("bold", safe(file))} (${transcript.format}): ${named.length > 0 ? what.join(", ") : transcript.steps.length > 0 ? "nothing new" : "no messages"}.`,
    ...showSkipped(transcript),
    ...itemSection(view, "Instructions, to confirm or retract", idsOf("instruction"), standing),
    ...itemSection(view, "Corrected by the user", corrected, standing),
    ...itemSection(view, "Effects", idsOf("effect"), standing),
    ...section("Corrections, to approve or decline", proposals, (each) => ({ lines: proposalLines(view, each) })),
    ...showCompactions(ingestion),
    ...(example ? ["", `To see what a step rested on: reliance why ${argument(example)}`, WHAT_IF] : []),
  ];
}
