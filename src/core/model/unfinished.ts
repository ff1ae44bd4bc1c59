import * as z from "zod";
import { BookmarkFamily } from "./bookmarks.js";
import { quote } from "./wording.js";

/** A rewind of the files that has begun and not ended. Both are names of checkpoints. */
export type UnfinishedRewind = { readonly to: string; readonly undo: string };

export const UNFINISHED_REWIND = new BookmarkFamily<UnfinishedRewind>("checkpoints:unfinished", () =>
  z.object({ to: z.string(), undo: z.string() }),
);

export function adviceOnUnfinished({ to, undo }: UnfinishedRewind): string {
  return `A rewind to ${quote(to)} has not finished. With --workspace, rewind to it again to finish, or to ${quote(undo)} to undo it.`;
}
