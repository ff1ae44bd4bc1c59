// A trace tells everything several times: each request repeats the history, and a call is in the model's answer, in a
// span of its own and in the next request. This tells each once.

import { fieldsOf, inputOf } from "../../../../agent/loose.js";
import type { Call, Place, Result, Speaker } from "../../../../agent/steps.js";
import { endingOf } from "../../../../coding/logs/endings.js";
import { sameJson } from "../../../../core/model/json.js";
import { readMessage } from "../messages.js";
import { attributedTo, call, ended, miss, type Parsed } from "../parsed.js";
import type { ToolUse } from "./conventions.js";
import type { TraceSpan } from "./spans.js";

/** JavaScript's clock gives a span's start in whole milliseconds. */
const CLOCK_SLACK_MS = 1;

/** Calls that are never answered are forgotten past this many, so that looking through them stays quick. */
const MOST_AWAITED = 256;

interface AwaitedCall {
  readonly step: Call;
  ran?: { readonly span: TraceSpan; readonly use: ToolUse };
}

/** Counts one more of a key, and says how many that makes. */
export function countUp(counts: Map<string, number>, key: string): number {
  counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts.get(key) as number;
}

function identityOf(read: Parsed): string {
  if (read.type === "miss") return read.what;
  if (read.type === "message") return `${read.speaker} ${read.text}`;
  return `${read.type} ${read.callId || (read.type === "call" ? read.name + JSON.stringify(read.input) : read.text)}`;
}

/** One conversation, or one run that a tool started. */
export class TraceThread {
  readonly #name: string | undefined;
  readonly #asker: Speaker;
  readonly #told = new Map<string, number>();
  readonly #open = new Set<AwaitedCall>();
  /** How many results the tools' own spans have given since the last request. */
  #returned = 0;
  #lastTrace: string | undefined;

  constructor(name: string | undefined, asker: Speaker) {
    this.#name = name;
    this.#asker = asker;
  }

  sent(span: TraceSpan, messages: readonly unknown[]): Parsed[] {
    const readings = this.#read(span, messages);
    const here = new Map<string, number>();
    // Where the server keeps the history, a request holds only the new message, which may repeat an old one.
    const newest = span.trace === this.#lastTrace ? undefined : readings.at(-1);
    this.#lastTrace = span.trace;
    const news = readings.filter((read) => {
      const isNew = countUp(here, identityOf(read)) > (this.#told.get(identityOf(read)) ?? 0);
      return isNew || (read === newest && read.type === "message" && read.speaker === this.#asker);
    });
    for (const read of news) countUp(this.#told, identityOf(read));
    const answers = new Map(readings.filter((read) => read.type === "result").map((read) => [read.callId, read]));
    answers.delete("");
    const hasEnded = ({ step, ran }: AwaitedCall): boolean => ran !== undefined || answers.has(step.callId);
    const returned = [...this.#open].filter(hasEnded).map((open) => this.#close(open, answers.get(open.step.callId)));
    const closed = new Set(returned.map(({ callId }) => callId));
    const rest = news.filter((read) => {
      if (read.type === "call") this.#open.add({ step: read });
      if (read.type !== "result") return true;
      if (read.callId ? closed.has(read.callId) : this.#returned-- > 0) return false;
      const open = this.#find(({ step }) => step.callId === read.callId || read.callId === "");
      return !open || this.#open.delete(open);
    });
    this.#returned = 0;
    for (const oldest of this.#open) if (this.#open.size > MOST_AWAITED) this.#open.delete(oldest);
    return [...returned, ...rest];
  }

  answered(span: TraceSpan, messages: readonly unknown[]): Parsed[] {
    const returned = this.finish();
    const readings = this.#read(span, messages).filter((read) => {
      // Two libraries may each have a span for the one request.
      const isSame = ({ step }: AwaitedCall): boolean =>
        read.type === "call" && read.callId !== "" && step.callId === read.callId && sameJson(step.input, read.input);
      if (this.#find(isSame)) return false;
      if (read.type === "call") this.#open.add({ step: read });
      const open = read.type === "result" && this.#find(({ step }) => step.callId === read.callId);
      if (open) this.#open.delete(open);
      countUp(this.#told, identityOf(read));
      return true;
    });
    return [...returned, ...readings];
  }

  ran(span: TraceSpan, use: ToolUse): Parsed[] {
    // A result that its span lacks may come with the next request.
    const hasText = ({ output }: ToolUse): boolean =>
      output !== undefined || this.#lastTrace === undefined || this.#open.size > MOST_AWAITED;
    const hasEnded = ({ ran }: AwaitedCall): boolean =>
      ran !== undefined && hasText(ran.use) && ran.span.endMs <= span.startMs + CLOCK_SLACK_MS;
    const returned = [...this.#open].filter(hasEnded).map((open) => this.#close(open));
    const mayBe = ({ step, ran }: AwaitedCall): boolean =>
      !ran && (use.id && step.callId ? step.callId === use.id : step.name === use.name);
    const asked =
      this.#find((open) => mayBe(open) && sameJson(open.step.input, inputOf(use.input))) ?? this.#find(mayBe);
    if (asked) {
      asked.ran = { span, use };
      return returned;
    }
    const place = this.#placeOf(span);
    const step = call(use.id || span.id.split(" ")[1], use.name, use.input, place);
    this.#open.add({ step, ran: { span, use } });
    countUp(this.#told, identityOf(step));
    return [...returned, step, ...(use.input === undefined ? [miss("a tool's span with no arguments", place)] : [])];
  }

  /** The results that no request has repeated. */
  finish(): Result[] {
    return [...this.#open].filter(({ ran }) => ran).map((open) => this.#close(open));
  }

  /** The tool's own span knows best how it ended, and the request what the model was shown. */
  #close(open: AwaitedCall, shown?: Result): Result {
    this.#open.delete(open);
    if (!open.ran) return shown as Result;
    const { span, use } = open.ran;
    const ending = endingOf(use.output ?? shown?.text, use.isError || shown?.isError || undefined);
    const step = ended(open.step.callId, shown?.refused ? shown : ending, this.#placeOf(span));
    if (!shown) countUp(this.#told, identityOf(step));
    if (!shown) this.#returned++;
    return step;
  }

  #find(test: (open: AwaitedCall) => boolean): AwaitedCall | undefined {
    for (const open of this.#open) if (test(open)) return open;
    return undefined;
  }

  #placeOf({ source }: TraceSpan): Place {
    return this.#name === undefined ? { source } : { source, thread: this.#name };
  }

  #read(span: TraceSpan, messages: readonly unknown[]): Parsed[] {
    const place = this.#placeOf(span);
    return messages.flatMap((each) => attributedTo(this.#asker, readMessage(fieldsOf(each), place)));
  }
}
