import type { Loose } from "../../../../agent/loose.js";
import { addIfNew } from "../../../../core/model/collections.js";
import { refuse } from "../../../../core/model/errors.js";
import { digest } from "../../../../core/model/json.js";
import { quote } from "../../../../core/model/wording.js";
import type { LogFile } from "../entries.js";
import { miss, type Parsed } from "../parsed.js";
import { isChatEntry } from "../responses.js";
import { conversationOf, exchangeOf, kindOf, type ModelRequest, type ToolUse, toolUseOf } from "./conventions.js";
import { isSpan, spanOf, spansIn, spansOfFile, type TraceSpan } from "./spans.js";
import { countUp, TraceThread } from "./thread.js";

const NO_AGENT = ", but no span in it is a model's or a tool's in the GenAI or OpenInference conventions.";
const NO_CONTENT =
  " with no messages or arguments in it. Turn content on where the trace is made. For OpenTelemetry's GenAI " +
  "instrumentations, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and " +
  "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, since content sent as log records is not in a trace. " +
  "For OpenInference, unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS. For OpenLLMetry, set " +
  "TRACELOOP_TRACE_CONTENT=true. For the AI SDK, leave recordInputs and recordOutputs on.";

const RANDOM_ID = /(?=[a-z]{0,15}\d)[a-z\d]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}/i;

/** A span that tells of a model, an agent or a tool. */
interface AgentSpan {
  readonly span: TraceSpan;
  readonly kind: "model" | "agent" | "tool";
  readonly exchange?: ModelRequest;
  readonly use?: ToolUse;
  /** The nearest such span above it, and the nearest tool's. */
  parent?: AgentSpan;
  tool?: AgentSpan;
}

function hasContent({ exchange, use, span }: AgentSpan): boolean {
  if (exchange) return exchange.sent.length + exchange.answered.length + exchange.faults.length > 0;
  return use?.input !== undefined || use?.output !== span.error;
}

/** The parts of a trace with each after its parent. A span whose parent is missing is a root. */
function partsOf(spans: readonly TraceSpan[]): AgentSpan[] {
  const byId = new Map(spans.map((span) => [span.id, span]));
  const nearest = new Map<TraceSpan, AgentSpan | undefined>();
  const parts: AgentSpan[] = [];
  for (const start of spans) {
    const path: TraceSpan[] = [];
    let above: TraceSpan | undefined = start;
    for (; above && !nearest.has(above); above = byId.get(above.parentId)) {
      nearest.set(above, undefined);
      path.push(above);
    }
    let parent = above && nearest.get(above);
    for (const span of path.reverse()) {
      const kind = kindOf(span);
      const use = kind === "tool" ? toolUseOf(span) : undefined;
      // A client and a server may each have a span for the one call.
      if (kind && !(use && use.name === parent?.use?.name)) {
        const tool = parent?.use ? parent : parent?.tool;
        parent = { span, kind, use, exchange: use ? undefined : exchangeOf(span), parent, tool };
        parts.push(parent);
      }
      nearest.set(span, parent);
    }
  }
  return parts;
}

/** A framework's span and its client library's both hold a request. The inner one is what was really sent. */
function withoutWrappers(parts: readonly AgentSpan[]): AgentSpan[] {
  const wrappers = new Set<AgentSpan>();
  const covered = new Set<AgentSpan>();
  for (const part of parts) {
    const { parent, exchange } = part;
    if (!exchange) continue;
    if (parent?.exchange && (covered.has(parent) || (parent.kind === "model" && hasContent(parent)))) covered.add(part);
    let above = hasContent(part) ? parent : undefined;
    while (above?.exchange && addIfNew(wrappers, above)) above = above.parent;
  }
  return parts.filter(
    (part) => !wrappers.has(part) && (part.use || hasContent(part) || (part.kind === "model" && !covered.has(part))),
  );
}

/**
 * Spans are written as they end, so a file that grows gains steps among those that it had. A call and its result are
 * therefore named by the call's id, and not by what came before. An id that is not random counts within its prompts.
 */
function withKeys(readings: readonly Parsed[]): Parsed[] {
  const prompts = new Map<string | undefined, string>();
  const uses = new Map<string, number>();
  return readings.map((read) => {
    if (read.type === "miss") return read;
    const asked = prompts.get(read.thread) ?? "";
    if (read.type === "message") {
      if (read.speaker === "user" || read.speaker === "delegator") prompts.set(read.thread, digest([asked, read.text]));
      return read;
    }
    const key = `${RANDOM_ID.test(read.callId) ? "" : asked} ${read.type} ${read.callId}`;
    return read.callId ? { ...read, key: `${key} ${countUp(uses, key)}` } : read;
  });
}

export function readTrace(file: LogFile): Parsed[] {
  const ids = new Set<string>();
  // An exporter that retries sends a span twice.
  const spans = spansOfFile(file).filter(({ id }) => addIfNew(ids, id));
  const order = new Map(spans.map((span, at) => [span, at]));
  const all = partsOf(spans);
  const refuseAs = (fault: string): never => refuse("invalid", `${quote(file.name)} is a trace${fault}`);
  if (all.length === 0) refuseAs(NO_AGENT);
  if (!all.some(hasContent)) refuseAs(NO_CONTENT);

  const conversations = new Map(spans.filter(conversationOf).map((span) => [span.trace, conversationOf(span)]));
  const threads = new Map<string, TraceThread>();
  function threadOf({ span, tool }: AgentSpan): TraceThread {
    const key = tool?.span.id ?? conversations.get(span.trace) ?? "";
    // In a run that a tool started, the user's role holds that tool's words.
    const thread = threads.get(key) ?? new TraceThread(threads.size > 0 ? key : undefined, tool ? "delegator" : "user");
    threads.set(key, thread);
    return thread;
  }

  const moments = withoutWrappers(all).flatMap((part) => {
    const { span, exchange, use } = part;
    const at = (ms: number, read: () => Parsed[]) => ({ ms, order: order.get(span) ?? 0, read });
    if (use) return [at(span.startMs, () => threadOf(part).ran(span, use))];
    if (!exchange || !hasContent(part))
      return span.error ? [] : [at(span.startMs, () => [miss("a model's span with no content", span)])];
    return [
      at(span.startMs, () => [
        ...exchange.faults.map((fault) => miss(fault, span)),
        ...threadOf(part).sent(span, exchange.sent),
      ]),
      // An agent answers after the tools inside it have run.
      at(part.kind === "agent" ? span.endMs : span.startMs, () => threadOf(part).answered(span, exchange.answered)),
    ];
  });
  const readings = moments.sort((a, b) => a.ms - b.ms || a.order - b.order).flatMap(({ read }) => read());
  // Some libraries keep each message's role when they hide its text.
  if (readings.length === 0) refuseAs(NO_CONTENT);
  return withKeys(readings.concat([...threads.values()].reverse().flatMap((thread) => thread.finish())));
}

export const isTrace = (entry: Loose): boolean =>
  (isSpan(entry) && !isChatEntry(entry)) || spansIn(entry) !== undefined;

export const traceSession = (entry: Loose): unknown =>
  (spansIn(entry) ?? [entry]).map((span) => conversationOf(spanOf(span, ""))).find(Boolean);
