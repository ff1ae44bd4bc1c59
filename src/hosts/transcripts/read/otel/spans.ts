// The spans of a trace, from OTLP JSON or from Jaeger's JSON, with their attributes as plain values.
import { fieldsOf, type Loose, listOf, stringOf } from "../../../../agent/loose.js";
import { type LogFile, readEach } from "../entries.js";

export interface TraceSpan {
  readonly source: string;
  readonly trace: string;
  /** Its id and its parent's begin with the trace's, since they are unique only there. */
  readonly id: string;
  readonly parentId: string;
  readonly name: string;
  readonly startMs: number;
  readonly endMs: number;
  readonly attributes: Loose;
  readonly events: readonly { readonly name: string; readonly attributes: Loose }[];
  /** What went wrong, if the span's status is an error. */
  readonly error?: string;
}

const DEEPEST_VALUE = 32;
const under = (values: readonly unknown[], ...fields: string[]): unknown[] =>
  values.flatMap((value) => fields.flatMap((field) => listOf(fieldsOf(value)[field])));

/** The spans in one export, or `undefined` if it is none. Tempo calls the resources `batches`. */
export function spansIn(exported: unknown): readonly unknown[] | undefined {
  const fields = fieldsOf(exported);
  const { resourceSpans, resource_spans, batches } = fieldsOf(fields.trace ?? fields.result ?? fields);
  const resources = resourceSpans ?? resource_spans ?? batches;
  if (Array.isArray(resources)) {
    return under(under(resources, "scopeSpans", "scope_spans", "instrumentationLibrarySpans"), "spans");
  }
  const traces = [fields, ...listOf(fields.data)].filter((each) => "traceID" in fieldsOf(each));
  return traces.length > 0 ? under(traces, "spans") : undefined;
}

export const isSpan = (entry: Loose): boolean =>
  "spanId" in entry || "spanID" in entry || ("span_id" in entry && "attributes" in entry);

function plainValue(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  const [[kind, inner] = [""]] = Object.entries(value);
  if (depth === DEEPEST_VALUE) return "…";
  if (kind.startsWith("array")) return listOf(fieldsOf(inner).values).map((each) => plainValue(each, depth + 1));
  if (kind.startsWith("kvlist")) return attributesOf(fieldsOf(inner).values, depth + 1);
  return kind.startsWith("int") && Number.isSafeInteger(Number(stringOf(inner) || Number.NaN)) ? Number(inner) : inner;
}

function attributesOf(pairs: unknown, depth = 0): Loose {
  const entries = listOf(pairs)
    .map(fieldsOf)
    .map(({ key, value }) => [stringOf(key), plainValue(value, depth)]);
  // OpenInference leaves this in place of content that it was told to hide.
  return Object.fromEntries(entries.filter(([, value]) => value !== "__REDACTED__"));
}

const numberOf = (value: unknown): number => (typeof value === "number" ? value : Number(stringOf(value))) || 0;

function errorOf(
  status: unknown,
  { attributes, events }: Pick<TraceSpan, "attributes" | "events">,
): string | undefined {
  const { code = attributes["otel.status_code"], message = attributes["otel.status_description"] } = fieldsOf(status);
  const isFlagged = attributes.error === true || "error.type" in attributes;
  if (code !== 2 && !stringOf(code).endsWith("ERROR") && !isFlagged) return undefined;
  const thrown = events.find(({ name }) => name === "exception")?.attributes["exception.message"];
  return stringOf(thrown || message || attributes["error.type"]) || "The span has the status ERROR.";
}

function eventOf({ name, attributes, fields }: Loose): TraceSpan["events"][number] {
  const own = attributesOf(attributes ?? fields);
  return { name: stringOf(name ?? own.event), attributes: own };
}

export function spanOf(given: unknown, source: string): TraceSpan {
  const span = fieldsOf(given);
  const attributes = attributesOf(span.attributes ?? span.tags);
  const events = listOf(span.events ?? span.logs).map((event) => eventOf(fieldsOf(event)));
  const trace = stringOf(span.traceId ?? span.trace_id ?? span.traceID);
  const parent = span.parentSpanId ?? span.parent_span_id ?? fieldsOf(listOf(span.references)[0]).spanID;
  const startMs = numberOf(span.startTimeUnixNano ?? span.start_time_unix_nano) / 1e6 || numberOf(span.startTime) / 1e3;
  return {
    source,
    trace,
    id: `${trace} ${stringOf(span.spanId ?? span.span_id ?? span.spanID)}`,
    parentId: `${trace} ${stringOf(parent)}`,
    name: stringOf(span.name ?? span.operationName),
    startMs,
    endMs: numberOf(span.endTimeUnixNano ?? span.end_time_unix_nano) / 1e6 || startMs + numberOf(span.duration) / 1e3,
    attributes,
    events,
    error: errorOf(span.status, { attributes, events }),
  };
}

/** A collector writes one export on each line. Other files list the spans themselves. */
export function spansOfFile({ entries, name }: LogFile): TraceSpan[] {
  let count = 0;
  return readEach(entries, (fields, { source }) => {
    return spansIn(fields)?.map((span) => spanOf(span, `${name}#${count++}`)) ?? [spanOf(fields, source)];
  });
}
