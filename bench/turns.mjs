// What one turn of a chat costs here, through the AI SDK with a scripted model and a judge that answers at once.
// The client sends the whole chat. Turns cycle through a lookup, a plain reply and a booking. Each figure is the median
// processor time of such a cycle, divided by three. The cases take turns in one process, so that noise hits all alike.
// "Added" is the adapter's time less that of the bare SDK on the same messages, since the SDK's own grows with the chat.
import { generateText, stepCountIs, tool } from "ai";
import * as z from "zod";
import { session } from "../dist/hosts/frameworks/agent.js";
import { reliance } from "../dist/hosts/frameworks/ai.js";
import { open } from "../dist/index.js";

const CYCLES = 21;
const about = "A small dining room with a set menu and a terrace.";
const tools = {
  search: tool({
    inputSchema: z.object({ town: z.string() }),
    execute: ({ town }) => [1, 2, 3].map((n) => ({ place: `${town}-${n}`, about })),
  }),
  book: tool({ inputSchema: z.object({ place: z.string() }), execute: ({ place }) => ({ ref: `TB-${place}` }) }),
};
const judge = ({ schema }) => Object.fromEntries(Object.keys(schema.properties).map((list) => [list, []]));
const options = { conversation: "c", effects: ["book"], judge };

function turnAt(turn) {
  const town = `town${Math.floor(turn / 3)}`;
  const [content, toolName, input] = [
    [`Find me dinner in ${town}.`, "search", { town }],
    ["Which is quietest?"],
    ["Book the second.", "book", { place: `${town}-2` }],
  ][turn % 3];
  const call = toolName && { type: "tool-call", toolCallId: `call-${turn}`, toolName, input };
  return { content, call, text: `Here is what I have for you in ${town}, with the details that you asked about.` };
}

function modelFor({ call, text }) {
  const parts = [...(call ? [{ ...call, input: JSON.stringify(call.input) }] : []), { type: "text", text }];
  const doGenerate = async () => ({
    content: [parts.shift()],
    finishReason: { unified: parts.length > 0 ? "tool-calls" : "stop" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  });
  return { specificationVersion: "v3", provider: "scripted", modelId: "scripted", supportedUrls: {}, doGenerate };
}

/** A chat that has had some turns, in a ledger that it shares with others. */
async function chatOf(turns, others) {
  const [ledger, messages] = [await open(":memory:"), []];
  const other = (_, n) => ({
    op: "record",
    id: `x${n}`,
    kind: n % 5 ? "observation" : "instruction",
    text: `Never pay ${n}.`,
    scope: { conversation: `other-${Math.floor(n / 5)}` },
  });
  await ledger.apply(Array.from({ length: others * 5 }, other));
  for (let turn = 0; turn < turns; turn++) {
    const [{ content, call, text }, agent] = [turnAt(turn), session(ledger, options)];
    messages.push({ role: "user", content });
    await agent.brief(messages.slice(-20));
    if (call) {
      const output = { type: "json", value: await agent.call(call, tools[call.toolName].execute) };
      const result = { type: "tool-result", toolCallId: call.toolCallId, toolName: call.toolName, output };
      messages.push({ role: "assistant", content: [call] }, { role: "tool", content: [result] });
    }
    messages.push({ role: "assistant", content: text });
    await agent.replied(messages.at(-1));
  }
  return { ledger, messages, turns, bare: [], added: [] };
}

async function timed(turn, messages, settings) {
  const start = process.cpuUsage();
  const { response } = await generateText({ model: modelFor(turn), messages, stopWhen: stepCountIs(4), ...settings() });
  const { user, system } = process.cpuUsage(start);
  return { ms: (user + system) / 1000, response };
}

async function cycle(chat) {
  let [bareMs, oursMs] = [0, 0];
  for (const _ of [1, 2, 3]) {
    const turn = turnAt(chat.turns++);
    chat.messages.push({ role: "user", content: turn.content });
    bareMs += (await timed(turn, chat.messages, () => ({ tools }))).ms;
    const { ms, response } = await timed(turn, chat.messages, () => reliance(chat.ledger, { ...options, tools }));
    oursMs += ms;
    chat.messages.push(...response.messages);
  }
  chat.bare.push(bareMs / 3);
  chat.added.push((oursMs - bareMs) / 3);
}

const chats = [await chatOf(6, 2000), await chatOf(6, 20_000), await chatOf(69, 0), await chatOf(969, 0)];
for (let round = 0; round < CYCLES; round++) for (const chat of chats) await cycle(chat);

const median = (times) => times.toSorted((a, b) => a - b)[CYCLES >> 1];
for (const [what, small, large] of [
  ["other chats, 2,000 to 20,000", ...chats.slice(0, 2)],
  ["the chat's turns, 100 to 1,000", ...chats.slice(2)],
]) {
  const [a, b, bareA, bareB] = [small.added, large.added, small.bare, large.bare].map(median);
  const bare = `the bare SDK takes ${bareA.toFixed(1)} ms to ${bareB.toFixed(1)} ms`;
  console.log(
    `Added to a turn, with ten times ${what}: ${a.toFixed(1)} ms to ${b.toFixed(1)} ms, ${(b / a).toFixed(2)}×; ${bare}`,
  );
}
