// Lets any model take part with no API: questions go out in one file, and answers come back in another.
import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { messageOf, RelianceError } from "../../core/model/errors.js";
import { literal } from "../../core/model/wording.js";
import { readJsonLines } from "../json-lines.js";
import { type Model, Unanswered } from "./agent.js";
import { assistantMessage, type Complete } from "./endpoint.js";

const CHAT_TASK = "Give the assistant's next message in this request to a chat completions API.";
const answerLine = z.object({ key: z.string(), answer: z.json() });

/** `file` has lines of `{ key, answer }`, of which the last for a key counts. What it lacks goes to `FILE.asked`. */
export async function answerFile(file: string): Promise<Model> {
  const lines = existsSync(file) ? await readJsonLines(file, answerLine) : [];
  const answers = new Map(lines.map(({ key, answer }) => [key, answer]));
  const waiting = new Map<string, string>();

  const ask: Model["ask"] = async ({ prompt, schema, asker }) => {
    const key = createHash("sha256").update(prompt).digest("hex").slice(0, 12);
    if (answers.has(key)) return answers.get(key);
    if (!waiting.has(key)) waiting.set(key, `${JSON.stringify({ key, ...asker, prompt, schema })}\n`);
    throw new Unanswered();
  };
  const schema = z.toJSONSchema(assistantMessage.pick({ content: true, tool_calls: true }));
  const complete: Complete = async (request) =>
    assistantMessage.catch({}).parse(await ask({ prompt: `${CHAT_TASK}\n\n${JSON.stringify(request)}\n`, schema }));

  async function close(): Promise<void> {
    const asked = literal(`${file}.asked`);
    try {
      writeFileSync(`${file}.asked`, [...waiting.values()].join(""));
    } catch (error) {
      throw new RelianceError("storage", `The questions cannot be written to ${asked}: ${messageOf(error)}`);
    }
    if (waiting.size === 0) return;
    throw new RelianceError(
      "incomplete",
      `Questions without an answer: ${waiting.size}, in ${asked}. Have a model answer each prompt with JSON that fits its schema, add a line { "key", "answer" } for each to ${literal(file)}, and run again.`,
    );
  }
  return { name: `that answered in ${literal(file)}`, ask, complete, close };
}
