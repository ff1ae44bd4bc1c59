// The tools of the scripted chat that arranges dinners.
import { tool } from "ai";
import * as z from "zod";

const about = "A small dining room with a set menu and a terrace.";

export const tools = {
  search: tool({
    inputSchema: z.object({ town: z.string() }),
    execute: ({ town }) => [1, 2, 3].map((n) => ({ place: `${town}-${n}`, about })),
  }),
  book: tool({ inputSchema: z.object({ place: z.string() }), execute: ({ place }) => ({ ref: `TB-${place}` }) }),
};
