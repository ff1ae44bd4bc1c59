import { quote } from "./wording.js";

/** A rewind of the files that has begun and not ended. Both are names of checkpoints. */
export type UnfinishedRewind = { readonly to: string; readonly undo: string };

/** The bookmark that holds it. */
export const UNFINISHED = "checkpoints:unfinished";

export function adviceOnUnfinished({ to, undo }: UnfinishedRewind): string {
  return `A rewind to ${quote(to)} has not finished. With --workspace, rewind to it again to finish, or to ${quote(undo)} to undo it.`;
}

/** Anyone can write a bookmark, so this takes its value as one only if it has the shape. */
export function unfinishedIn(bookmarked: unknown): UnfinishedRewind | undefined {
  const { to, undo } = Object(bookmarked);
  return typeof to === "string" && typeof undo === "string" ? { to, undo } : undefined;
}
