import type { Item } from "../model/item.js";
import type { Attributes, Span } from "../platform/tracing.js";
import { factsOf } from "../reads/items.js";
import type { Explanation } from "../reads/why.js";
import type { Intent } from "../rules/decide/effects.js";
import type { View } from "../state/view.js";
import { MOST_IDS } from "../writer/trace.js";

/** Why a step runs, for its span. `because` has the items that it used, and that have changed, come or gone out. */
export function whyItRuns(previous: Item | undefined, why: readonly Explanation[] = []): Attributes {
  if (!previous) return { why: "new" };
  if (previous.rewound) return { why: "rewound" };
  if (previous.status !== "reopened") return { why: "again" };
  const causes = new Set(why[0]?.because.flat().map(({ id }) => id));
  return {
    why: previous.outdated ?? "reopened",
    because: causes.size > 0 ? [...causes].slice(0, MOST_IDS) : undefined,
  };
}

export async function endStep(span: Span, inputs: unknown, obtained: Promise<Item<unknown>>): Promise<Item<unknown>> {
  span.noteContent({ input: inputs });
  const item = await obtained.catch((error) => {
    span.note({ outcome: "failed" });
    throw error;
  });
  span.note({ status: item.status, version: item.version });
  span.noteContent({ result: item.data });
  return item;
}

/** However the call ends, the span says what is known of the effect. In a series, `call` tells which one that is. */
export async function traceEffect(
  span: Span,
  view: View,
  { id: asked, series, input }: Intent,
  call: (span: Span) => Promise<unknown>,
): Promise<unknown> {
  let id = asked;
  const note: Span["note"] = (attributes) => {
    id = String(attributes.id ?? id);
    span.note(attributes);
  };
  span.note({ id, series, outcome: "refused" });
  span.noteContent({ input });
  try {
    return await call({ ...span, note });
  } finally {
    const node = view.ids.find(id);
    const { phase, stale, result } = node === undefined ? {} : factsOf(view, node);
    span.note({ phase, is_stale: stale });
    span.noteContent({ result });
  }
}
