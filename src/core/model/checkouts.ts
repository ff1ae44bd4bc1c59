import * as z from "zod";
import { BookmarkFamily } from "./bookmarks.js";

/** The folders in which a coding agent's hooks have run. The ledger's own project is ".", so that it can move. */
export const CHECKOUTS = new BookmarkFamily("checkout:", () => z.string());

export const hasCheckouts = (view: Parameters<typeof CHECKOUTS.all>[0]): boolean => CHECKOUTS.all(view).size > 0;

/** A reason why the work is not complete, and what to do about it. */
export interface Holdup {
  readonly problem: string;
  readonly advice?: string;
}
