import * as z from "zod";
import { RelianceError } from "../../core/model/errors.js";
import { inputName } from "../../core/platform/input.js";
import { readJsonLines } from "../json-lines.js";
import { MOST_TASKS } from "../limits.js";

const words = z.string().regex(/\S/, "expected some text");

const turn = z
  .object({
    user: words.optional(),
    reply: words.optional(),
    call: words.optional(),
    input: z.json().default({}),
    result: z.json().default(""),
    effect: z.boolean().default(false),
    /** Whether the story's last request puts this work out of date. Work with no label, or "unsure", is not scored. */
    affected: z.literal([true, false, "unsure"]).optional(),
  })
  .refine(
    ({ user, reply, call }) => [user, reply, call].filter(Boolean).length === 1,
    "expected exactly one of user, reply and call",
  )
  .refine(({ user, affected }) => !user || affected === undefined, "only a reply or a call can be affected");

const story = z.object({
  turns: z.array(turn).refine(([first]) => first?.user, "expected the user's message first"),
});

/** A message of the user's, a reply, or a call with its result. */
export type StoryTurn = z.output<typeof turn>;

/** A conversation in which an assistant works, until the last request changes one of the work's foundations, or seems to. */
export type Story = z.output<typeof story>;

export async function readStories(file: string): Promise<Story[]> {
  const stories = await readJsonLines(file, story);
  if (stories.length > MOST_TASKS)
    throw new RelianceError(
      "limit",
      `There are ${stories.length} stories in ${inputName(file)}. The most is ${MOST_TASKS}.`,
    );
  if (!stories.some(({ turns }) => turns.some(({ affected }) => typeof affected === "boolean")))
    throw new RelianceError("invalid", `No work in ${inputName(file)} has "affected", so there is nothing to score.`);
  return stories;
}
