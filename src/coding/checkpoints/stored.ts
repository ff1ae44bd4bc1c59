import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import type { Ledger } from "../../index.js";

const checkpoint = () =>
  z.object({
    name: z.string(),
    seq: z.number(),
    time: z.string(),
    /** Absent outside a git repository. `ref` keeps git from pruning `tree`. */
    files: z.object({ tree: z.string(), ref: z.string(), place: z.string() }).optional(),
    /** The submodules and nested repositories that had changes of their own, which it does not hold. */
    unsaved: z.array(z.string()).optional(),
    /** The id of the prompt that it was taken at. */
    prompt: z.string().optional(),
  });

/** A name for a position of a ledger, and for the state that the project's files had then. */
export type Checkpoint = z.output<ReturnType<typeof checkpoint>>;

export const CHECKPOINTS = new BookmarkFamily("checkpoint:", checkpoint);

/** Oldest first. */
export const checkpointsOf = (ledger: Ledger): Checkpoint[] =>
  [...CHECKPOINTS.all(ledger).values()].sort((a, b) => a.seq - b.seq);

/** Whether an earlier release took any of them, whose files may then still be in the project's own repository. */
export const hasOlderCheckpoints = (ledger: Ledger): boolean =>
  checkpointsOf(ledger).some(({ files }) => files?.ref.startsWith("refs/reliance/"));
