import type * as Api from "@opentelemetry/api";
import { startOf } from "../model/wording.js";
import { maskCredentials, maskCredentialsIn } from "./credentials.js";
import { requirePackage } from "./packages.js";

// Not the API's own type, which users who lack the peer could not resolve.
export type Attributes = Readonly<Record<string, string | number | boolean | string[] | undefined>>;

/** What the code inside a span can say about it. */
export interface Span {
  note(attributes: Attributes): void;
  /** What users wrote, or their code returned. It is left out unless they asked for it. */
  noteContent(values: Readonly<Record<string, unknown>>): void;
}

/** Where every copy of the API finds the provider. Looking here first spares those who have none the loading of it. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const LONGEST_CONTENT = 4000;

let peer: typeof Api | null | undefined;

function loadPeer(): typeof Api | null {
  try {
    return requirePackage<typeof Api>("@opentelemetry/api");
  } catch {
    return null;
  }
}

/** A schema may have made a step's result into something that JSON cannot hold, and a trace must not fail the step. */
function textOf(value: unknown): string | undefined {
  try {
    return startOf(maskCredentials(JSON.stringify(maskCredentialsIn(value)) ?? ""), LONGEST_CONTENT) || undefined;
  } catch {
    return undefined;
  }
}

/** OpenTelemetry takes only valid Unicode, and an id or an error may hold half of a character. */
const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, "\ufffd");

function spanOf(span: Api.Span, hasContent: boolean): Span {
  const note = (attributes: Attributes): void => {
    for (const [name, value] of Object.entries(attributes)) {
      const whole =
        typeof value === "string" ? wellFormed(value) : Array.isArray(value) ? value.map(wellFormed) : value;
      if (whole !== undefined) span.setAttribute(`reliance.${name}`, whole);
    }
  };
  const noteContent: Span["noteContent"] = (values) => {
    if (!hasContent || !span.isRecording()) return;
    for (const [name, value] of Object.entries(values)) note({ [name]: textOf(value) });
  };
  return { note, noteContent };
}

/** Makes spans in the user's OpenTelemetry traces, from when they register a provider. */
export class Tracing {
  readonly #setting: boolean | "content";
  readonly #ledger: string;

  constructor(setting: boolean | "content", ledger: string) {
    this.#setting = setting;
    this.#ledger = wellFormed(ledger);
  }

  get isOn(): boolean {
    if (!this.#setting || !(globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace) return false;
    if (peer === undefined) peer = loadPeer();
    return peer !== null;
  }

  /** Runs `work` at once, and gives it a span only if tracing is on. The spans that it makes are children of that one. */
  during<T>(name: string, work: (span?: Span) => Promise<T>): Promise<T> {
    if (!this.isOn) return work();
    const { trace, SpanStatusCode } = peer as typeof Api;
    const hasContent = this.#setting === "content";
    const attributes = { "reliance.ledger": this.#ledger };
    return trace.getTracer("reliance-graph").startActiveSpan(`reliance.${name}`, { attributes }, async (span) => {
      try {
        return await work(spanOf(span, hasContent));
      } catch (error) {
        const { name, code, message = "" }: Partial<NodeJS.ErrnoException> = error instanceof Error ? error : {};
        span.setAttribute("error.type", (name === "RelianceError" ? code : name) ?? "_OTHER");
        // A message may quote anything, so it is content.
        const shown = hasContent ? wellFormed(maskCredentials(message)) : undefined;
        span.setStatus({ code: SpanStatusCode.ERROR, message: shown });
        throw error;
      } finally {
        span.end();
      }
    });
  }
}
