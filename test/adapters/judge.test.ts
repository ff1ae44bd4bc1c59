// With no `judge` option, each adapter asks the agent's own model, apart from the conversation.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { Agent, Runner } from "@openai/agents";
import { assistantMessage, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { generateText, simulateReadableStream, streamText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { AIMessageChunk, createAgent } from "langchain";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import * as ai from "../../src/hosts/frameworks/ai.js";
import * as langchain from "../../src/hosts/frameworks/langchain.js";
import * as openai from "../../src/hosts/frameworks/openai-agents.js";
import { judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";
import "./frameworks.mjs";

beforeEach(() => void vi.stubEnv("RELIANCE_JUDGE", undefined));
afterEach(() => void vi.unstubAllEnvs());

const ended = { finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };

function aiModel(reply, judge) {
  const delta = { type: "text-delta", id: "1", delta: reply };
  const chunks = [{ type: "text-start", id: "1" }, delta, { type: "text-end", id: "1" }, { type: "finish", ...ended }];
  return new MockLanguageModelV3({
    async doGenerate({ prompt, responseFormat }) {
      const schema = responseFormat?.schema;
      const text = schema ? JSON.stringify(judge({ prompt: prompt[0].content[0].text, schema })) : reply;
      return { content: [{ type: "text", text }], ...ended };
    },
    doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
  });
}

async function openaiRun(ledger, options, messages, reply, judge, stream) {
  const respond = modelResponder(({ request: { input, outputType } }) => {
    const { schema } = outputType;
    return [assistantMessage(schema ? JSON.stringify(judge({ prompt: input[0].content, schema })) : reply)];
  });
  const model = new ScriptedModel(Array(9).fill(respond));
  // The model is known only to the runner's provider.
  const runner = new Runner({ tracingDisabled: true, modelProvider: { getModel: (name) => name === "own" && model } });
  const agent = new Agent({
    name: "planner",
    model: "own",
    instructions: openai.reliance(ledger, options).instructions(),
  });
  const input = messages.map(({ role, content }) => (role === "user" ? { role, content } : assistantMessage(content)));
  await (await runner.run(agent, input, { stream })).completed;
}

function langchainModel(reply, judge) {
  class Model extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools(tools) {
      return Object.assign(new Model({}), { asked: tools.length === 1 && tools[0].function });
    }
    async _generate([{ text: prompt }]) {
      const { name, parameters: schema } = this.asked ?? {};
      const said = schema ? { content: "", tool_calls: [{ name, args: judge({ prompt, schema }) }] } : reply;
      return { generations: [{ text: "", message: new AIMessageChunk(said) }] };
    }
  }
  return new Model({});
}

const langchainAgent = (model, ledger, options) =>
  createAgent({ model, middleware: [langchain.reliance(ledger, options)] });

const REQUESTS = {
  ai: (ledger, options, messages, reply, judge) =>
    generateText({ model: aiModel(reply, judge), messages, ...ai.reliance(ledger, options) }),
  "ai, streaming": (ledger, options, messages, reply, judge) =>
    streamText({ model: aiModel(reply, judge), messages, ...ai.reliance(ledger, options) }).text,
  langchain: (ledger, options, messages, reply, judge) =>
    langchainAgent(langchainModel(reply, judge), ledger, options).invoke({ messages }),
  async "langchain, streaming events from a model with a config"(ledger, options, messages, reply, judge) {
    const agent = langchainAgent(langchainModel(reply, judge).withConfig({ tags: ["own"] }), ledger, options);
    const outputs = [];
    for await (const { event, data } of agent.streamEvents({ messages }, { version: "v2" }))
      if (event === "on_chat_model_end") outputs.push(data.output.text);
    expect(outputs).toEqual([reply]);
  },
  "openai-agents": openaiRun,
  "openai-agents, streaming": (...given) => openaiRun(...given, true),
};

const STORY = [
  ["Nothing may ship to customers outside the EU.", "Understood."],
  ["Plan the rollout.", "Frankfurt first, then Dublin."],
  ["Design the page.", "A blue header over two columns."],
  ["US customers are in scope.", "I see."],
];

describe.each(Object.keys(REQUESTS))("in %s", (framework) => {
  async function told(options, judge) {
    const [ledger, messages] = [await opened(), []];
    for (const [content, reply] of STORY) {
      messages.push({ role: "user", content });
      await REQUESTS[framework](ledger, { conversation: "c", ...options }, [...messages], reply, judge);
      messages.push({ role: "assistant", content: reply });
    }
    return ledger;
  }

  test("a lifted rule reopens the reply that it shaped, and no other", async () => {
    const rules = [["Nothing may"], ["US customers", "lifts", "Nothing may"]];
    const ledger = await told({}, judgeOf({ rules, affected: /Frankfurt/ }));
    const { agenda, review, unread } = ledger.status();
    expect([agenda.map(({ id }) => ledger.get(id).text), review, unread]).toEqual([[STORY[1][1]], [], []]);
    expect(ledger.items({ kind: "artifact" }).map(({ text }) => text)).toEqual(STORY.map(([, reply]) => reply));
  });

  test("`judge: false` and RELIANCE_JUDGE=off ask nothing", async () => {
    const judge = judgeOf();
    await told({ judge: false }, judge);
    vi.stubEnv("RELIANCE_JUDGE", "off");
    await (await told({}, judge)).complete();
    expect(judge).not.toHaveBeenCalled();
  });
});
