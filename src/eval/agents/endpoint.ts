import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { tryJson } from "../../agent/loose.js";
import { hasCode, messageOf, RelianceError } from "../../core/model/errors.js";
import { digest } from "../../core/model/json.js";
import { quote } from "../../core/model/wording.js";
import { retryAfterMs } from "../../core/platform/retry-after.js";
import { open } from "../../index.js";
import { tokensOf } from "../tokens.js";
import type { Model } from "./agent.js";

const ATTEMPTS = 5;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const TIMEOUT_MS = 300_000;

/** A model behind an OpenAI-compatible chat completions API. */
export interface ModelOptions {
  readonly name: string;
  /** The base URL, to which `/chat/completions` is added. There is no default. */
  readonly endpoint: string;
  readonly apiKey?: string;
  /** The most tokens to spend, counting earlier runs on the same `replies`. */
  readonly spendCap: number;
  /** The ledger that keeps each reply. A run that stopped continues from it, and pays for nothing twice. */
  readonly replies: string;
}

export const modelOptions = z.strictObject({
  name: z.string().min(1),
  endpoint: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }),
  apiKey: z.string().optional(),
  spendCap: z.int().positive(),
  replies: z.string().min(1),
});

const toolCall = z.looseObject({
  id: z.string(),
  function: z.looseObject({ name: z.string(), arguments: z.string() }),
});
/** A model that thinks wants its reasoning back with its calls, and each provider has its own field for that. */
export const assistantMessage = z.object({
  content: z.string().nullish(),
  tool_calls: z.array(toolCall).nullish(),
  reasoning_content: z.json().optional(),
  reasoning: z.json().optional(),
  reasoning_details: z.json().optional(),
  thinking_blocks: z.json().optional(),
  extra_content: z.json().optional(),
});
/** The reasons for which a reply ends before the model has finished. */
const CUT_OFF = /^(?:(?:model_)?length|max_tokens|content_filter|insufficient_system_resource|error|abort)$/;
const completion = z.object({
  choices: z.array(z.object({ message: assistantMessage, finish_reason: z.string().nullish() })).min(1),
  usage: z.object({ total_tokens: z.number().optional() }).nullish(),
});

export type Complete = (request: {
  messages: readonly object[];
  tools?: readonly object[];
  response_format?: object;
}) => Promise<z.output<typeof assistantMessage>>;

/** One attempt, with the words for how it went. There is no response if the connection failed. */
async function post({ endpoint, apiKey }: ModelOptions, body: string) {
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const url = `${endpoint.replace(/\/+$/, "")}/chat/completions`;
  try {
    const response = await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const text = await response.text();
    return { response, text, said: `answered ${response.status} with ${quote(text)}` };
  } catch (error) {
    return { said: `could not be reached: ${messageOf(Object(error).cause ?? error)}` };
  }
}

const mayPass = ({ status }: Response): boolean => status === 408 || status === 429 || status >= 500;

async function completionOf(model: ModelOptions, body: string): Promise<z.output<typeof completion>> {
  for (let tries = 1; ; tries++) {
    const { response, text, said } = await post(model, body);
    if (response?.ok) {
      const { data } = completion.safeParse(tryJson(text));
      if (data) return data;
      throw new RelianceError("invalid", `The model's endpoint ${said}, which is not a chat completion.`);
    }
    if (response && !mayPass(response)) throw new RelianceError("invalid", `The model's endpoint ${said}.`);
    const problem = `After ${tries} attempts, the model's endpoint ${said}. Run again to continue.`;
    if (tries === ATTEMPTS) throw new RelianceError("incomplete", problem);
    const waitMs = retryAfterMs(response?.headers.get("retry-after")) ?? FIRST_WAIT_MS * 2 ** (tries - 1);
    await sleep(Math.min(waitMs, LONGEST_WAIT_MS));
  }
}

/** Each request is a step named by its content, so one that has been answered is never sent again. */
export async function endpointModel(model: ModelOptions): Promise<Model> {
  const ledger = await open(model.replies, { name: "eval", trackCode: false });
  await ledger.budget("tokens", model.spendCap);
  const complete: Complete = async (request) => {
    const body = JSON.stringify({ model: model.name, ...request });
    const estimate = tokensOf(body);
    let used = 0;
    const send = async () => {
      const { choices, usage } = await completionOf(model, body);
      const [{ message, finish_reason: ending }] = choices;
      used = usage?.total_tokens ?? estimate + tokensOf(JSON.stringify(message));
      if (!CUT_OFF.test(ending ?? "")) return message;
      throw new RelianceError(
        "incomplete",
        `The model's reply was cut off (${ending}), so it is not kept. Raise the endpoint's limit if need be, and run again to continue.`,
      );
    };
    const { data } = await ledger
      .derive(`reply:${digest([model.endpoint, body])}`, send, { cost: { tokens: estimate } })
      // A reply's length is known only afterwards. It is stored by now, so passing the cap here does not lose it.
      .finally(() => used > estimate && ledger.spend("tokens", used - estimate))
      .catch((error) => {
        const problem = `The spend cap of ${model.spendCap} tokens is reached. Raise it, and run again to continue.`;
        throw hasCode(error, "budget") ? new RelianceError("budget", problem) : error;
      });
    return assistantMessage.parse(data);
  };
  const ask: Model["ask"] = async ({ prompt, schema }) => {
    const response_format = { type: "json_schema", json_schema: { name: "answer", schema } };
    const { content } = await complete({ messages: [{ role: "user", content: prompt }], response_format });
    return tryJson(content ?? "") ?? content;
  };
  return { name: model.name, complete, ask, close: () => ledger.close() };
}
