// What the real providers' clients send to a loopback server, with the adapter and without it.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, MemorySession, OpenAIChatCompletionsModel, Runner } from "@openai/agents";
import { generateText, stepCountIs, tool } from "ai";
import * as lc from "langchain";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import * as ai from "../../src/hosts/frameworks/ai.js";
import * as langchain from "../../src/hosts/frameworks/langchain.js";
import * as agents from "../../src/hosts/frameworks/openai-agents.js";
import { opened } from "../support/given.js";
import "./frameworks.mjs";

const [SYSTEM, RULE, SAID] = ["Be brief.", "Ship by rail only.", ["Find a room.", "Find another."]];
const EPHEMERAL = { type: "ephemeral" };
const schema = z.object({});

/** Each turn is a call of `find`, then "Done." */
async function provider() {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const [id, isCall] = [`id_${bodies.length}`, bodies.push(await json(request)) % 2 === 1];
    const call = { id, type: "function", function: { name: "find", arguments: "{}" } };
    const text = { type: "output_text", text: "Done.", annotations: [] };
    const answers = {
      "/messages": {
        type: "message",
        stop_reason: isCall ? "tool_use" : "end_turn",
        role: "assistant",
        content: [isCall ? { type: "tool_use", id, name: "find", input: {} } : { type: "text", text: "Done." }],
      },
      "/completions": {
        choices: [
          {
            index: 0,
            finish_reason: isCall ? "tool_calls" : "stop",
            message: { role: "assistant", ...(isCall ? { tool_calls: [call] } : { content: "Done." }) },
          },
        ],
      },
      "/responses": {
        output: [
          isCall
            ? { type: "function_call", id, call_id: id, ...call.function }
            : { type: "message", id, role: "assistant", content: [text] },
        ],
      },
    };
    const answer = {
      id,
      created_at: 1,
      usage: { input_tokens: 1, output_tokens: 1 },
      ...answers[request.url.slice(request.url.lastIndexOf("/"))],
    };
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { bodies, settings: { baseURL: `http://127.0.0.1:${server.address().port}`, apiKey: "none" } };
}

const onAi =
  (modelOf, { marks = false, providerOptions = undefined } = {}) =>
  async (settings, ledger) => {
    const [messages, tools] = [[], { find: tool({ inputSchema: schema, execute: () => "Room 7." }) }];
    const mark = marks ? { providerOptions: { anthropic: { cacheControl: EPHEMERAL } } } : {};
    for (const content of SAID) {
      messages.push({ role: "user", content, ...mark });
      const own = ledger ? ai.reliance(ledger, { conversation: "c", tools }) : { tools };
      const call = {
        model: modelOf(settings),
        system: { role: "system", content: SYSTEM, ...mark },
        messages,
        providerOptions,
      };
      messages.push(...(await generateText({ ...call, stopWhen: stepCountIs(3), ...own })).response.messages);
    }
  };

const onLangChain =
  (modelOf, before = [], after = []) =>
  async (settings, ledger) => {
    const tools = [lc.tool(() => "Room 7.", { name: "find", schema })];
    const all = [...before, ...(ledger ? [langchain.reliance(ledger, { conversation: "c" })] : []), ...after];
    const agent = lc.createAgent({ model: modelOf(settings), systemPrompt: SYSTEM, tools, middleware: all });
    let messages = [];
    for (const content of SAID)
      ({ messages } = await agent.invoke({ messages: [...messages, { role: "user", content }] }));
  };

async function onAgents(settings, ledger) {
  const [model, session] = [new OpenAIChatCompletionsModel(new OpenAI(settings), "gpt-5"), new MemorySession()];
  for (const content of SAID) {
    const parts = ledger && agents.reliance(ledger, { conversation: "c" });
    const find = (parts ?? (await import("@openai/agents"))).tool({
      name: "find",
      description: "",
      parameters: schema,
      execute: () => "Room 7.",
    });
    await (parts?.runner() ?? new Runner()).run(
      new Agent({ name: "a", model, instructions: SYSTEM, tools: [find] }),
      content,
      { session },
    );
  }
  expect(JSON.stringify(await session.getItems())).not.toContain(RULE);
}

const claude = (settings) => createAnthropic(settings)("claude-sonnet-4-5");
const chatClaude = ({ baseURL, apiKey }) =>
  new ChatAnthropic({ model: "claude-sonnet-4-5", apiKey, anthropicApiUrl: baseURL });

const caching = lc.anthropicPromptCachingMiddleware({ minMessagesToCache: 0 });
const rebuilding = lc.piiRedactionMiddleware({ rules: { mail: /\S+@\S+/g } });

/** A body's blocks in the order in which a provider caches them. */
function blocksOf({ system = [], messages, input }) {
  const listed = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
  const blocks = (messages ?? input).flatMap(({ content, ...rest }) =>
    listed(content ?? [{}]).map((block) => ({ ...rest, ...block })),
  );
  return [...listed(system), ...blocks];
}

async function bodiesOf(chat) {
  const [plain, guarded, ledger] = [await provider(), await provider(), await opened()];
  await ledger.put({ id: "rail", kind: "instruction", text: RULE });
  await chat(plain.settings);
  await chat(guarded.settings, ledger);
  expect(guarded.bodies).toHaveLength(4);
  for (const body of guarded.bodies) {
    expect(body.tools).toEqual(guarded.bodies[0].tools);
    expect(blocksOf(body).at(-1)).toMatchObject({ role: "user", text: expect.stringContaining(RULE) });
    expect(blocksOf(body).at(-1)).not.toHaveProperty("cache_control");
  }
  return guarded.bodies.map((body, at) => ({ body, history: blocksOf(body).slice(0, -1), plain: plain.bodies[at] }));
}

test.each([
  ["the AI SDK and Anthropic, with breakpoints", onAi(claude, { marks: true })],
  ["the AI SDK and OpenAI's Responses", onAi((settings) => createOpenAI(settings)("gpt-5"))],
  ["the AI SDK and OpenAI's Chat Completions", onAi((settings) => createOpenAI(settings).chat("gpt-5"))],
  ["LangChain and Anthropic", onLangChain(chatClaude)],
  ["a later middleware that goes by the graph's state", onLangChain(chatClaude, [], [rebuilding])],
  [
    "LangChain and OpenAI",
    onLangChain(({ apiKey, baseURL }) => new ChatOpenAI({ model: "gpt-4o", apiKey, configuration: { baseURL } })),
  ],
  ["OpenAI Agents, with a session", onAgents],
])("with %s, all before the brief is what would have been sent without it", async (_, chat) => {
  for (const { history, plain } of await bodiesOf(chat)) expect(history).toEqual(blocksOf(plain));
});

test.each([
  ["the AI SDK", onAi(claude, { providerOptions: { anthropic: { cacheControl: EPHEMERAL } } })],
  ["LangChain", onLangChain(chatClaude, [caching])],
  ["LangChain, where the caching comes later", onLangChain(chatClaude, [], [caching])],
])("in %s, Anthropic's automatic breakpoint is put on the last block of the history", async (_, chat) => {
  for (const { body, history, plain } of await bodiesOf(chat)) {
    expect([plain.cache_control, body.cache_control]).toEqual([expect.objectContaining(EPHEMERAL), undefined]);
    expect(history).toEqual(
      blocksOf(plain).with(-1, { ...blocksOf(plain).at(-1), cache_control: plain.cache_control }),
    );
  }
});
