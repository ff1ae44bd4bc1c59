import * as z from "zod";
import { Exchange } from "../../agent/exchange/exchange.js";
import type { AdapterOptions } from "../../agent/exchange/options.js";
import { asText, type Incoming } from "../../agent/exchange/request.js";
import { CALLS } from "../../coding/calls/reader.js";
import { refuse } from "../../core/model/errors.js";
import { copyJson } from "../../core/model/json.js";
import { parse } from "../../core/model/parse.js";
import type { Json, Ledger } from "../../index.js";
import { callOf, incoming, modelInputOf, replyOf } from "./messages.js";

export { attempt, type Delegation, delegate } from "../../agent/exchange/current.js";
export type { AdapterOptions, EffectOptions } from "../../agent/exchange/options.js";
export * from "../../agent/index.js";

/** One of the ledger's tools, as a provider takes it. `parameters` is JSON Schema. */
interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly parameters: Record<string, Json>;
}

/** One request's part in a piece of work. Messages and calls are those of OpenAI, Anthropic, the AI SDK or LangChain. */
export interface AgentSession {
  /** With `conversation`, the tools to offer the model beside your own. `call` runs them. */
  readonly tools: readonly ToolDefinition[];
  /** Before each model call. Unless it is empty, send the text as a user message after the others, and do not keep it. */
  brief(messages: readonly unknown[]): Promise<string>;
  /** After each model call, with its message or its list of items. A reply that asks for no tool ends the turn. */
  replied(reply: unknown): Promise<void>;
  /** Runs a tool call, unless it must not run again. It throws a refusal, whose message is written for the model. */
  // biome-ignore lint/suspicious/noExplicitAny: the caller knows its tool's input
  call(call: unknown, execute: (input: any) => unknown, options?: CallOptions): Promise<unknown>;
  /** Ends a turn that stops before the model has had its last word. */
  end(): Promise<void>;
}

/** As for any adapter. */
export interface SessionOptions extends AdapterOptions {
  /** The names of your tools, so that a misspelt one in `effects` is an error. */
  readonly tools?: readonly string[];
}

/** What `call` may need beside the call. */
interface CallOptions {
  /** The messages so far, where this session is not the one that gave the brief. */
  readonly messages?: readonly unknown[];
  /** What you show the model of the tool's output. The default is what the next `brief` finds among the messages. */
  // biome-ignore lint/suspicious/noExplicitAny: the caller knows its tool's output
  readonly shown?: (output: any) => unknown;
}

function checked(messages: readonly unknown[]): readonly unknown[] {
  const isForUi = (message: unknown): boolean => "parts" in Object(message) && !("content" in Object(message));
  if (!Array.isArray(messages) || messages.some((message) => typeof message !== "object" || isForUi(message)))
    refuse("invalid", "The session needs the list of messages that the model is sent, as in [{ role, content }].");
  return messages;
}

/**
 * What the adapters are built on, for any other framework or a loop of your own. Make one for each request. It is not
 * shown your model, so it has a judge only if you give one.
 */
export function session(ledger: Ledger, given: SessionOptions): AgentSession {
  const { tools, ...options } = { ...given };
  const exchange = new Exchange(ledger, { ...options, judge: options.judge ?? false }, { calls: CALLS });
  if (tools) exchange.checkEffects(parse(z.array(z.string()), tools, "tools"));
  /** What the calls since the latest brief returned. */
  const returned: Incoming[] = [];
  return {
    tools: exchange.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      parameters: copyJson(parameters, name) as ToolDefinition["parameters"],
    })),
    async brief(messages) {
      returned.length = 0;
      await exchange.hear(modelInputOf(checked(messages)));
      return exchange.brief();
    },
    async replied(reply) {
      const parts = [reply].flat().map((part) => replyOf(part));
      const calls = parts.flatMap((part) => part.calls);
      // A caller that asked its model again with no brief has given no sign of hiding anything.
      if (calls.length === 0 && returned.length > 0) await exchange.show(returned.splice(0));
      await exchange.replied({ texts: parts.flatMap(({ texts }) => texts), calls });
    },
    async call(given, execute, { messages, shown } = {}) {
      const call = callOf(given);
      if (call.name === "") refuse("invalid", "call takes a tool call, as in { id, name, input }.");
      const output = await exchange.call(call, execute, {
        // With no id, a result cannot be found among the messages.
        shown: shown ?? (call.id === "" ? (whole) => whole : undefined),
        messages: messages && (() => incoming(checked(messages))),
      });
      returned.push({ ...call, role: "tool", read: () => asText(output), isError: false });
      return output;
    },
    end: () => exchange.end(),
  };
}
