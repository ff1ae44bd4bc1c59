import { type LedgerEvent, subjectOf } from "../../core/model/events.js";
import type { LedgerView, Transaction } from "../../index.js";
import { describeEdges, isRewiring } from "../../inspector/present/history.js";
import { clip, count, figure, indent, paint, safe, screenful, shortList, showId, whichApply } from "./text.js";
import { gist, showActor, showScope, showTime } from "./wording.js";

function detail(event: LedgerEvent, redacted: true | undefined): string {
  switch (event.type) {
    case "recorded":
    case "accepted":
      return event.text === event.id ? event.kind : `${event.kind}: ${gist({ ...event, redacted })}`;
    case "revised": {
      const { version, text, data, force, scope, supports } = event;
      const words = gist({ text, data, redacted: text === undefined ? undefined : redacted });
      const parts = [version && `v${version}`, force, words, scope && `[${showScope(scope)}]`];
      return parts.filter(Boolean).join(" ") || (supports ? "its supports" : "");
    }
    case "retracted":
      return event.by === undefined ? "" : `in favour of ${showId(event.by)}`;
    case "reverted":
      return event.version ? `v${event.version} ${gist({ ...event, redacted })}` : "its standing or supports";
    case "probed":
      return event.version ? `changed, v${event.version}` : event.outcome;
    case "sighted":
      return event.warning ? gist({ text: event.warning }) : "no warning";
    case "intended":
      return `attempt ${event.fence}`;
    case "settled":
      return event.error ? `${event.phase}: ${gist({ text: event.error })}` : event.phase;
    case "replaced":
      return event.by === undefined ? "no longer" : `by ${showId(event.by)}`;
    case "finished":
      return event.error ? `failed: ${gist({ text: event.error })}` : "";
    case "proposed":
      return `${count(event.commands.length, "command")}, for ${event.needs} to answer`;
    case "budgeted":
      return `limit ${figure(event.limit)}`;
    case "spent":
      return figure(event.amount);
    case "leased":
      return `fence ${event.fence}`;
    default:
      return "";
  }
}

const MOST_EDGES = 8;

function row(view: LedgerView, event: LedgerEvent, format: number): string[] {
  const redacted = "id" in event ? view.get(event.id)?.redacted : undefined;
  const reason = event.reason && paint("dim", `(${safe(clip(event.reason, 200))})`);
  const edges = describeEdges(event, showId, MOST_EDGES);
  const parts = whichApply(detail(event, redacted), edges && `(supports: ${edges})`, reason);
  return [isRewiring(event, format) ? "rewired" : event.type, showId(subjectOf(event)), parts.join(" ")];
}

/** Oldest first. A terminal gets only the latest. */
export function* showHistory(view: LedgerView, history: readonly Transaction[]): Generator<string> {
  if (history.length === 0) yield "No history.";
  const from = Math.max(0, history.length - screenful());
  if (from > 0) yield paint("dim", `… ${count(from, "earlier transaction")} (--all lists them)`);
  for (const { seq, time, actor, events, format } of history.slice(from)) {
    yield `${paint("bold", `seq ${seq}`)}  ${paint("dim", showTime(time))}  ${showActor(actor)}`;
    yield* indent(shortList(events, (event) => row(view, event, format)));
  }
}
