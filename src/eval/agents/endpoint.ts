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

/** A failure that may pass. */
class Transient extends Error {
  waitMs?: number;
}

async function post({ endpoint, apiKey }: ModelOptions, body: string): Promise<z.output<typeof completion>> {
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const url = `${endpoint.replace(/\/+$/, "")}/chat/completions`;
  const [response, text] = await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then(async (answer) => [answer, await answer.text()] as const)
    .catch((error) => Promise.reject(new Transient(`could not be reached: ${messageOf(error.cause ?? error)}`)));
  const said = `answered ${response.status} with ${quote(text)}`;
  if (response.status === 408 || response.status === 429 || response.status >= 500) {
    throw Object.assign(new Transient(said), { waitMs: retryAfterMs(response.headers.get("retry-after")) });
  }
  if (!response.ok) throw new RelianceError("invalid", `The model's endpoint ${said}.`);
  try {
    return completion.parse(JSON.parse(text));
  } catch {
    throw new RelianceError("invalid", `The model's endpoint ${said}, which is not a chat completion.`);
  }
}

async function withRetries<T>(attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Transient)) throw error;
      if (tries === ATTEMPTS)
        throw new RelianceError(
          "incomplete",
          `After ${tries} attempts, the model's endpoint ${error.message}. Run again to continue.`,
        );
      await sleep(Math.min(error.waitMs ?? FIRST_WAIT_MS * 2 ** (tries - 1), LONGEST_WAIT_MS));
    }
  }
}

/** Each request is a step named by its content, so one that has been answered is never sent again. */
export async function endpointModel(model: ModelOptions): Promise<Model> {
  const ledger = await open(model.replies, { name: "eval", trackCode: false });
  await ledger.budget("tokens", model.spendCap);
  const answer: Complete = async (request) => {
    const body = JSON.stringify({ model: model.name, ...request });
    const estimate = tokensOf(body);
    let used = 0;
    const send = async () => {
      const { choices, usage } = await withRetries(() => post(model, body));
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
      .finally(() => used > estimate && ledger.spend("tokens", used - estimate));
    return assistantMessage.parse(data);
  };
  const complete: Complete = (request) =>
    answer(request).catch((error) => {
      if (!hasCode(error, "budget")) throw error;
      throw new RelianceError(
        "budget",
        `The spend cap of ${model.spendCap} tokens is reached. Raise it, and run again to continue.`,
      );
    });
  const ask: Model["ask"] = async ({ prompt, schema }) => {
    const response_format = { type: "json_schema", json_schema: { name: "answer", schema } };
    const { content } = await complete({ messages: [{ role: "user", content: prompt }], response_format });
    return tryJson(content ?? "") ?? content;
  };
  return { name: model.name, complete, ask, close: () => ledger.close() };
}
