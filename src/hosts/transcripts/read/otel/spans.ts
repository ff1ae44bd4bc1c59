// The spans of a trace, from OTLP JSON or from Jaeger's JSON, with their attributes as plain values.
import { fieldsOf, type Loose, listOf, stringOf } from "../../../../agent/loose.js";
import type { LogFile } from "../entries.js";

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

export function spanOf(given: unknown, source: string): TraceSpan {
  const fields = fieldsOf(given);
  const attributes = attributesOf(fields.attributes ?? fields.tags);
  const trace = stringOf(fields.traceId ?? fields.trace_id ?? fields.traceID);
  const parent = fields.parentSpanId ?? fields.parent_span_id ?? fieldsOf(listOf(fields.references)[0]).spanID;
  const startMs =
    numberOf(fields.startTimeUnixNano ?? fields.start_time_unix_nano) / 1e6 || numberOf(fields.startTime) / 1e3;
  const events = listOf(fields.events ?? fields.logs).map((each) => {
    const event = fieldsOf(each);
    const own = attributesOf(event.attributes ?? event.fields);
    return { name: stringOf(event.name ?? own.event), attributes: own };
  });
  const { code = attributes["otel.status_code"], message = attributes["otel.status_description"] } = fieldsOf(
    fields.status,
  );
  const hasFailed =
    code === 2 || stringOf(code).endsWith("ERROR") || attributes.error === true || "error.type" in attributes;
  const thrown = events.find(({ name }) => name === "exception")?.attributes["exception.message"];
  return {
    source,
    trace,
    id: `${trace} ${stringOf(fields.spanId ?? fields.span_id ?? fields.spanID)}`,
    parentId: `${trace} ${stringOf(parent)}`,
    name: stringOf(fields.name ?? fields.operationName),
    startMs,
    endMs:
      numberOf(fields.endTimeUnixNano ?? fields.end_time_unix_nano) / 1e6 || startMs + numberOf(fields.duration) / 1e3,
    attributes,
    events,
    error: hasFailed
      ? stringOf(thrown || message || attributes["error.type"]) || "The span has the status ERROR."
      : undefined,
  };
}

/** A collector writes one export on each line. Other files list the spans themselves. */
export function spansOfFile({ entries, name }: LogFile): TraceSpan[] {
  let count = 0;
  return Array.from(
    entries,
    ({ fields, source }) =>
      spansIn(fields)?.map((span) => spanOf(span, `${name}#${count++}`)) ?? spanOf(fields, source),
  ).flat();
}
