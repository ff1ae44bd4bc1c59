// The same agent in each real framework, with a scripted model. Plain JavaScript, since crash tests start it bare.
//
// `script` has a turn for each model call: a list of `[tool, input]`, or a function that gives one. After the last, the
// model says "Done." Each driver returns what the model was sent: `{ system, brief, results, offered }` for each call.
// `mask` rewrites the text of the messages just before the model gets them, by the framework's own means.
// `chat` is a list of `{ role, content }`, for a request that is more than "Go."
import * as z from "zod";

for (const name of ["LANGSMITH_TRACING", "LANGCHAIN_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"]) {
  process.env[name] = "false";
}
process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";

/** The brief among the texts of the user's role. It can only be the last. */
const briefIn = (texts) => (texts.at(-1)?.startsWith("[Notes from the ledger") ? texts.at(-1) : "");

export const SYSTEM = "You pay invoices.";
const payment = z.object({ to: z.string(), amount: z.number() });
/** A tool may carry its own schema. */
const schemaOf = (execute) => execute.schema ?? payment;

const maskedBy = (mask, messages) => (mask ? JSON.parse(mask(JSON.stringify(messages))) : messages);

export function maskingMiddleware(mask) {
  const copy = (message) => new message.constructor({ ...message.lc_kwargs, content: maskedBy(mask, message.content) });
  return { name: "mask", wrapModelCall: (request, next) => next({ ...request, messages: request.messages.map(copy) }) };
}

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
  { script, tools, run, before = [], middleware = [], checkpointer, input, mask, chat = "Go.", ...options },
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
        brief: briefIn(textsOf("human")),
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
    middleware: [...before, ...(mask ? [maskingMiddleware(mask)] : []), reliance(ledger, options), ...middleware],
    checkpointer,
  });
  await agent.invoke(input === undefined ? { messages: chat } : input, { configurable: { thread_id: run } });
  return requests;
}

async function ai({ reliance }, ledger, { script, tools, stream, mask, chat = "Go.", ...options }) {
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
      brief: briefIn(contentsOf("user").map(({ text }) => text)),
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
  const { prepareStep } = settings;
  if (mask)
    settings.prepareStep = async (step) => ({ ...(await prepareStep(step)), messages: maskedBy(mask, step.messages) });
  if (stream) for await (const part of streamText(settings).fullStream) stream(part);
  else await generateText(settings);
  return requests;
}

async function openaiAgents({ reliance }, ledger, { script, tools, timeoutMs, mask, chat = "Go.", ...options }) {
  const { Agent } = await import("@openai/agents");
  const { ScriptedModel, assistantMessage, functionCall, modelResponder } = await import("@openai/agents/testing");
  const { requests, next } = scripted(script);
  const respond = modelResponder(async ({ request }) => {
    const results = request.input
      .filter(({ type }) => type === "function_call_result")
      .map(({ output }) => output.text);
    const calls = await next({
      system: request.systemInstructions,
      brief: briefIn(request.input.flatMap(({ role, content }) => (role === "user" ? content : []))),
      results,
      offered: request.tools.map(({ name }) => name),
    });
    return calls.length > 0
      ? calls.map(({ name, input, id }) => functionCall(name, input, { callId: id }))
      : [assistantMessage("Done.")];
  });
  const { runner, tool } = reliance(ledger, options);
  const agent = new Agent({
    name: "payer",
    model: new ScriptedModel(Array(script.length + 1).fill(respond)),
    instructions: SYSTEM,
    tools: Object.entries(tools).map(([name, execute]) =>
      tool({ name, description: name, parameters: schemaOf(execute), execute, timeoutMs }),
    ),
  });
  const callModelInputFilter = mask && (({ modelData }) => maskedBy(mask, modelData));
  await runner({ tracingDisabled: true, callModelInputFilter }).run(
    agent,
    typeof chat === "string"
      ? chat
      : chat.map(({ role, content }) => (role === "user" ? { role, content } : assistantMessage(content))),
  );
  return requests;
}

/** A loop of one's own, with the messages of OpenAI's Chat Completions. */
async function agent({ session }, ledger, { script, tools, mask, chat = "Go.", ...options }) {
  const { requests, next } = scripted(script);
  const own = session(ledger, { ...options, tools: Object.keys(tools) });
  const messages = typeof chat === "string" ? [{ role: "user", content: chat }] : [...chat];
  const offered = [...Object.keys(tools), ...own.tools.map(({ name }) => name)];
  for (;;) {
    const results = messages.flatMap(({ role, content }) => (role === "tool" ? content : []));
    const calls = await next({ system: SYSTEM, brief: await own.brief(maskedBy(mask, messages)), results, offered });
    const tool_calls = calls.map(({ name, input, id }) => ({
      id,
      function: { name, arguments: JSON.stringify(input) },
    }));
    messages.push({ role: "assistant", content: calls.length > 0 ? null : "Done.", tool_calls });
    await own.replied(messages.at(-1));
    if (calls.length === 0) return requests;
    const run = async (call, { name, input }) => {
      if (tools[name]) schemaOf(tools[name]).parse(input);
      return own.call(call, tools[name]);
    };
    const outputs = await Promise.all(
      tool_calls.map((call, at) => run(call, calls[at]).catch(({ message }) => message)),
    );
    for (const [at, output] of outputs.entries()) {
      const content = typeof output === "string" ? output : JSON.stringify(output ?? null);
      messages.push({ role: "tool", tool_call_id: calls[at].id, content });
    }
  }
}

export const DRIVERS = { langchain, ai, "openai-agents": openaiAgents, agent };
