import { isRedaction } from "../model/events.js";
import { copyAt } from "../state/snapshot.js";
import type { View } from "../state/view.js";
import { load } from "./load.js";
import type { Writer } from "./writer.js";

/** Whether history has been rewritten since a position. This also finds a history that was replaced. */
export async function hasRedactionAfter({ store }: Writer, after: number): Promise<boolean> {
  for await (const { events } of store.read({ after })) if (events.some(isRedaction)) return true;
  return false;
}

/** The view at a position, or at the end of history if that comes first. A recent one is the present, taken back. */
export async function pastView(writer: Writer, seq: number): Promise<View> {
  const { view, store } = writer;
  const canTakeBack = seq <= view.seq && writer.isTrusted && !(await hasRedactionAfter(writer, view.seq));
  return (canTakeBack && copyAt(view, seq)) || (await load(store, seq)).view;
}
