import * as z from "zod";
import type { EventOf } from "./events.js";
import { id, json, text } from "./fields.js";
import type { Json } from "./json.js";

const path = text.min(1);

export const probe = z.lazy(() =>
  z.discriminatedUnion("type", [
    z.strictObject({ type: z.literal("file"), path }),
    z.strictObject({ type: z.literal("tree"), path: path.optional(), globs: z.array(path).min(1).optional() }),
    z.strictObject({ type: z.literal("git"), ref: id, path: path.optional() }),
    z.strictObject({ type: z.literal("env"), name: id }),
    z.strictObject({
      type: z.literal("http"),
      url: z.url({ protocol: /^https?$/ }),
      timeoutMs: z.number().positive().max(600_000).optional(),
    }),
    z.strictObject({ type: z.literal("custom"), name: id, input: json("probe.input").optional() }),
  ]),
);

/** How to look again at what an item describes. It is data: it never names a command to run. */
export type Probe = Readonly<z.output<typeof probe>>;

/** A host's own probe. It returns any JSON that changes when the target does, or `undefined` if the target is gone. */
export type CustomProbe = {
  // A method's parameters may be narrowed, so that a probe can be written as `(id: number) => …`.
  look(input: Json | undefined, context: { signal: AbortSignal }): unknown;
}["look"];

/** What one look found. */
export type Sighting =
  | {
      readonly outcome: "found";
      readonly fingerprint: string;
      /** What an older format would have stored for the same target. A tree gives it only for an item that needs it. */
      readonly former?: readonly string[];
      /** Compares those with what is stored. Present at the first look at an item of such a format. */
      readonly widen?: (isNewProbe: boolean) => Widening | undefined;
      /** Why the probe may be watching less than its author meant. */
      readonly warning?: string;
    }
  | { readonly outcome: "gone" }
  | { readonly outcome: "unreadable"; readonly reason: string };

/** What is kept of a probe's looks, beside its item. An item with no notes may still have a fingerprint of format 1's. */
export type ProbeNotes = Pick<EventOf<"sighted">, "warning" | "widened" | "modes">;

export type Widening = NonNullable<ProbeNotes["widened"]>;
