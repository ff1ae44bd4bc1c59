import { copyAt } from "../state/snapshot.js";
import type { View } from "../state/view.js";
import { load } from "./load.js";
import type { Writer } from "./writer.js";

/** A copy of the writer's view, taken back to a recent position. */
async function recentView(writer: Writer, seq: number): Promise<View | undefined> {
  const { view, store } = writer;
  if (seq > view.seq || !writer.isTrusted) return undefined;
  // The view may be behind a redaction, which changes the past too. This also finds a history that was replaced.
  for await (const { events } of store.read({ after: writer.position.seq })) {
    if (events.some(({ type }) => type === "redacted" || type === "erased")) return undefined;
  }
  return copyAt(view, seq);
}

/** The view at a position, or at the end of history if that comes first. */
export async function pastView(writer: Writer, seq: number): Promise<View> {
  return (await recentView(writer, seq)) ?? (await load(writer.store, seq)).view;
}
