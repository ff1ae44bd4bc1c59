// The same agent in each real framework, with a scripted model. Plain JavaScript, since crash tests start it bare.
//
// `script` has a turn for each model call: a list of `[tool, input]`, or a function that gives one. After the last, the
// model says "Done." Each driver returns what the model was sent: `{ system, results, offered }` for each call.
// `chat` is a list of `{ role, content }`, for a request that is more than "Go."
import * as z from "zod";

for (const name of ["LANGSMITH_TRACING", "LANGCHAIN_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"]) {
  process.env[name] = "false";
}
process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";

export const SYSTEM = "You pay invoices.";
const payment = z.object({ to: z.string(), amount: z.number() });
/** A tool may carry its own schema. */
const schemaOf = (execute) => execute.schema ?? payment;

function scripted(script) {
  const requests = [];
  async function next(request) {
    const turn = script[requests.push(request) - 1] ?? [];
    const calls = typeof turn === "function" ? await turn(request) : turn;
    return calls.map(([name, input]) => ({ name, input, id: crypto.randomUUID() }));
  }
  return { requests, next };
}

async function langchain(
  { reliance },
  ledger,
  { script, tools, run, middleware = [], checkpointer, input, chat = "Go.", ...options },
) {
  const { createAgent, tool, AIMessage } = await import("langchain");
  const { BaseChatModel } = await import("@langchain/core/language_models/chat_models");
  const { requests, next } = scripted(script);
  class Model extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools(tools) {
      this.offered = tools.map(({ name }) => name);
      return this;
    }
    async _generate(messages) {
      const textsOf = (type) => messages.filter((message) => message.type === type).map(({ text }) => text);
      const calls = await next({
        system: textsOf("system").join("\n"),
        results: textsOf("tool"),
        offered: this.offered,
      });
      const tool_calls = calls.map(({ name, input, id }) => ({ name, args: input, id }));
      return {
        generations: [{ text: "", message: new AIMessage({ content: calls.length > 0 ? "" : "Done.", tool_calls }) }],
      };
    }
  }
  const agent = createAgent({
    model: new Model({}),
    systemPrompt: SYSTEM,
    tools: Object.entries(tools).map(([name, execute]) =>
      tool(execute, { name, description: name, schema: schemaOf(execute) }),
    ),
    middleware: [reliance(ledger, options), ...middleware],
    checkpointer,
  });
  await agent.invoke(input === undefined ? { messages: chat } : input, { configurable: { thread_id: run } });
  return requests;
}

async function ai({ reliance }, ledger, { script, tools, stream, chat = "Go.", ...options }) {
  const { generateText, streamText, simulateReadableStream, stepCountIs, tool } = await import("ai");
  const { MockLanguageModelV3 } = await import("ai/test");
  const { requests, next } = scripted(script);
  async function doGenerate({ prompt, tools }) {
    const contentsOf = (role) => prompt.filter((message) => message.role === role).flatMap(({ content }) => content);
    const results = contentsOf("tool").map(({ output: { value } }) =>
      typeof value === "string" ? value : JSON.stringify(value),
    );
    const calls = await next({
      system: contentsOf("system").join("\n"),
      results,
      offered: tools?.map(({ name }) => name),
    });
    return {
      content: calls.map(({ name, input, id }) => ({
        type: "tool-call",
        toolCallId: id,
        toolName: name,
        input: JSON.stringify(input),
      })),
      finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  }
  async function doStream(request) {
    const { content, ...end } = await doGenerate(request);
    return { stream: simulateReadableStream({ chunks: [...content, { type: "finish", ...end }] }) };
  }
  const defined = Object.entries(tools).map(([name, execute]) => [
    name,
    tool({ inputSchema: schemaOf(execute), execute }),
  ]);
  const settings = {
    model: new MockLanguageModelV3({ doGenerate, doStream }),
    system: SYSTEM,
    prompt: chat,
    stopWhen: stepCountIs(10),
    ...reliance(ledger, { ...options, tools: Object.fromEntries(defined) }),
  };
  if (stream) for await (const part of streamText(settings).fullStream) stream(part);
  else await generateText(settings);
  return requests;
}

async function openaiAgents({ reliance }, ledger, { script, tools, timeoutMs, chat = "Go.", ...options }) {
  const { Agent, Runner } = await import("@openai/agents");
  const { ScriptedModel, assistantMessage, functionCall, modelResponder } = await import("@openai/agents/testing");
  const { requests, next } = scripted(script);
  const respond = modelResponder(async ({ request }) => {
    const results = request.input
      .filter(({ type }) => type === "function_call_result")
      .map(({ output }) => output.text);
    const calls = await next({
      system: request.systemInstructions,
      results,
      offered: request.tools.map(({ name }) => name),
    });
    return calls.length > 0
      ? calls.map(({ name, input, id }) => functionCall(name, input, { callId: id }))
      : [assistantMessage("Done.")];
  });
  const { instructions, tool } = reliance(ledger, options);
  const agent = new Agent({
    name: "payer",
    model: new ScriptedModel(Array(script.length + 1).fill(respond)),
    instructions: instructions(SYSTEM),
    tools: Object.entries(tools).map(([name, execute]) =>
      tool({ name, description: name, parameters: schemaOf(execute), execute, timeoutMs }),
    ),
  });
  await new Runner({ tracingDisabled: true }).run(
    agent,
    typeof chat === "string"
      ? chat
      : chat.map(({ role, content }) => (role === "user" ? { role, content } : assistantMessage(content))),
  );
  return requests;
}

export const DRIVERS = { langchain, ai, "openai-agents": openaiAgents };
