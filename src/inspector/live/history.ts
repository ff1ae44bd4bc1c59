import { type EventOf, type LedgerEvent, subjectOf } from "../../core/model/events.js";
import type { Ledger, Transaction } from "../../index.js";
import { describeEdges, isRewiring } from "../present/history.js";
import { displayName } from "../present/names.js";
import { clip, figure, listed } from "../present/text.js";
import { CARD_TEXT } from "../read/cards.js";
import type { ApprovalRequest, HistoryLine } from "../read/source.js";

const NAMED = 3;
const SETTLED = { done: "completed", failed: "failed at", "in-doubt": "lost track of", compensated: "compensated" };
const VERBS: Partial<Record<LedgerEvent["type"], string>> = {
  intended: "began",
  budgeted: "capped",
  leased: "claimed",
  probed: "checked",
  justified: "added a support set to",
  proposed: "proposed to",
  approved: "approved the proposal to",
  declined: "declined the proposal to",
  withdrawn: "withdrew the proposal to",
  reviewed: "reviewed the work under",
  triaged: "had the judge look at the work under",
  reached: "listed earlier work under",
  checked: "checked the rules against",
  stepped: "noted the inputs of",
  reverted: "took back",
  rewound: "gave up",
  shortened: "shortened the lease of",
  erased: "redacted",
  bookmarked: "moved the bookmark",
};

/** An event's type alone can mislead: a step that threw has "finished", and an effect in doubt is "settled". */
async function verbOf(ledger: Ledger, { seq, format }: Transaction, event: LedgerEvent): Promise<string> {
  if (event.type === "revised" && event.unread === false && event.version === undefined) return "marked as read";
  if (event.type === "declined") {
    const earlier = (await ledger.history(event.name, { upTo: seq })).flatMap(({ events }) => events);
    if (earlier.some(({ type }) => type === "approved")) return "took back the approval to";
  }
  if (isRewiring(event, format))
    return format < 3 ? "reaffirmed, or changed the supports of," : "changed the supports of";
  if (event.type === "reaffirmed" && !event.supports && !ledger.get(event.id)?.phase) return "took over";
  if (event.type === "settled") return SETTLED[event.phase];
  if (event.type === "finished" && event.error !== undefined) return "failed at";
  if (event.type === "finished") {
    const hadResult = ledger.get(event.name) && ledger.versions(event.name)[0].provenance.seq <= seq;
    if (!hadResult) return "dismissed the failure of";
  }
  if (event.type === "retracted" && event.by !== undefined) return "superseded";
  return VERBS[event.type] ?? event.type;
}

function itemName(ledger: Ledger, id: string): string {
  const item = ledger.get(id);
  const name = item ? displayName(item) : id;
  return name === id ? id : `“${clip(name, 50)}”`;
}

async function commandsOf(ledger: Ledger, proposal: string): Promise<EventOf<"proposed">["commands"]> {
  const events = (await ledger.history(proposal)).flatMap((each) => each.events);
  return events.find((each) => each.type === "proposed")?.commands ?? [];
}

export async function requestOf(ledger: Ledger, proposal: string): Promise<ApprovalRequest | undefined> {
  const asked = (await commandsOf(ledger, proposal)).find((command) => command.op === "allow");
  return asked && { text: asked.text, input: asked.input };
}

/** A proposal's id says nothing, so it goes by what it asked for. */
async function proposalName(ledger: Ledger, event: LedgerEvent): Promise<string> {
  const name = subjectOf(event);
  const commands = event.type === "proposed" ? event.commands : await commandsOf(ledger, name);
  const asked = commands.slice(0, NAMED).map((command) => {
    if (command.op === "budget") return `cap ${command.name} at ${figure(command.limit)}`;
    return `${command.op} ${command.id === undefined ? "an item" : itemName(ledger, command.id)}`;
  });
  return asked.join(", ") + (commands.length > NAMED ? ", …" : "") || name;
}

async function subjectName(ledger: Ledger, event: LedgerEvent): Promise<string> {
  if (event.type === "spent") return `${figure(event.amount)} of ${event.name}`;
  if (event.type === "budgeted") return `${event.name} at ${figure(event.limit)}`;
  const isOfProposal = ["proposed", "approved", "declined", "withdrawn"].includes(event.type);
  if (isOfProposal) return proposalName(ledger, event);
  const edges = describeEdges(event, (id) => itemName(ledger, id), NAMED);
  return itemName(ledger, subjectOf(event)) + (edges && ` (${edges})`);
}

async function lineOf(ledger: Ledger, transaction: Transaction): Promise<HistoryLine> {
  const { seq, time, actor, events } = transaction;
  const attempted = new Set(events.filter(({ type }) => type === "intended" || type === "settled").map(subjectOf));
  const finished = new Set(events.filter(({ type }) => type === "finished").map(subjectOf));
  const byVerb = new Map<string, Map<unknown, LedgerEvent>>();
  for (const event of events) {
    // An attempt at an effect says it all, as does the end of a step, and whatever a bookmark came with.
    if (["recorded", "stepped"].includes(event.type) && finished.has(subjectOf(event))) continue;
    if (["recorded", "leased", "released"].includes(event.type) && attempted.has(subjectOf(event))) continue;
    if (event.type === "bookmarked" && events.length > 1 && byVerb.size > 0) continue;
    const verb = await verbOf(ledger, transaction, event);
    byVerb.set(verb, (byVerb.get(verb) ?? new Map()).set(event.type === "spent" ? event : subjectOf(event), event));
  }
  const rewind = events.find((event) => event.type === "reverted" || event.type === "rewound");
  const clauses = rewind ? [`rewound to step ${figure(rewind.to)}`] : [];
  for (const [verb, subjects] of byVerb) {
    const named = [...subjects.values()].slice(0, NAMED);
    const names = await Promise.all(named.map((each) => subjectName(ledger, each)));
    // Titles are long, and one of them tells as much of a large batch as three.
    const isBatch = subjects.size > NAMED && names[0].startsWith("“");
    clauses.push(`${verb} ${listed(isBatch ? names.slice(0, 1) : names, subjects.size)}`);
  }
  const reason = events.find((event) => event.reason)?.reason;
  return { seq, time, actor: actor.name, reason: reason && clip(reason, CARD_TEXT), did: clauses.join("; ") };
}

/** Newest first. */
export async function historyOf(ledger: Ledger, after: number, upTo: number): Promise<HistoryLine[]> {
  const lines: HistoryLine[] = [];
  for (const transaction of await ledger.history(undefined, { after, upTo }))
    lines.push(await lineOf(ledger, transaction));
  return lines.reverse();
}
