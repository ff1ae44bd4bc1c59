// Two steps for each of some real frameworks' objects. The first may leave its marks on what the second closes over.

import { HumanMessage, SystemMessage } from "@langchain/core/messages";
import { StringOutputParser } from "@langchain/core/output_parsers";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { tool as langChainTool } from "@langchain/core/tools";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { Agent, tool as agentsTool, run, setTracingDisabled, Usage } from "@openai/agents";
import { generateText, jsonSchema, Output, ToolLoopAgent, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgent } from "langchain";
import * as z from "zod";
import * as z3 from "zod/v3";
import { open } from "../../dist/index.js";

const [db, word] = process.argv.slice(2);
setTracingDisabled(true);
const usage = { inputTokens: {}, outputTokens: {} };
const reply = {
  content: [{ type: "text", text: '{"a":"b"}' }],
  finishReason: { unified: "stop" },
  usage,
  warnings: [],
};
const model = new MockLanguageModelV3({ doGenerate: async () => reply });
const chat = new FakeListChatModel({ responses: ["one", "two"] });
class AgentsModel {
  async getResponse() {
    const content = [{ type: "output_text", text: "Done." }];
    return { usage: new Usage(), output: [{ type: "message", role: "assistant", status: "completed", content }] };
  }
}

const schema = z.object({ a: z.string().describe(word), more: z.lazy(() => schema).optional() });
const oldSchema = z3.object({ a: z3.enum(["b", word]) });
const output = Output.object({ schema });
const tools = {
  first: tool({ inputSchema: schema, execute: () => 1 }),
  second: tool({ inputSchema: jsonSchema({ type: "object" }), execute: () => 2 }),
};
const loop = new ToolLoopAgent({ model, tools, instructions: "Be brief." });
const chain = ChatPromptTemplate.fromMessages([["user", word]])
  .pipe(chat)
  .pipe(new StringOutputParser());
const messages = [new SystemMessage(word), new HumanMessage("Go.")];
const graph = createAgent({ model: chat, tools: [langChainTool(() => word, { name: "t", description: "d" })] });
const agent = new Agent({
  name: "a",
  model: new AgentsModel(),
  tools: [agentsTool({ name: "t", description: "d", parameters: z.object({}), execute: () => word })],
});

const STEPS = {
  schema: () => schema.parse({ a: "b", more: { a: "c" } }),
  oldSchema: () => oldSchema.parse({ a: "b" }),
  output: async () => (await generateText({ model, prompt: "Go.", output })).output,
  tools: async () => (await generateText({ model, prompt: "Go.", tools })).text,
  loop: async () => (await loop.generate({ prompt: "Go." })).text,
  chain: () => chain.invoke({}),
  messages: async () => (await chat.invoke(messages)).text,
  graph: async () => (await graph.invoke({ messages: "Go." })).messages.length,
  agent: async () => (await run(agent, "Go.")).finalOutput,
};

const ledger = await open(db, { synchronous: "off" });
const ran = [];
for (const name in STEPS) {
  for (const turn of [1, 2]) await ledger.derive(`${name} ${turn}`, () => ran.push(`${name} ${turn}`) && STEPS[name]());
}
await ledger.complete();
await ledger.close();
console.log(JSON.stringify(ran));
