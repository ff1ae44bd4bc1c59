// What one turn of a chat costs here, with a scripted model and a judge that answers at once. The client sends the
// whole chat. It begins with a rule.
// Turns cycle through a lookup, a plain reply and a booking, and a figure is a third of the median processor
// time of such a cycle. The cases take turns in one process, so that noise hits all alike. Growth is measured on the
// bare session, since the AI SDK's own time grows with a chat and would hide ours.
import { generateText, stepCountIs } from "ai";
import { session } from "../dist/hosts/frameworks/agent.js";
import { reliance } from "../dist/hosts/frameworks/ai.js";
import { open } from "../dist/index.js";
import { tools } from "./support/dinners.mjs";
import { median } from "./support/timing.mjs";

const CYCLES = 21;
const RULE = { sentences: ["S2"], does: "adds", rule: "", lasts: "session", reachesBack: false };
const judge = ({ prompt, schema }) => ({
  ...Object.fromEntries(Object.keys(schema.properties).map((list) => [list, []])),
  ...(prompt.includes('S2: "Never') && { rules: [RULE] }),
});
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

/** One turn in a loop of one's own, whose client sends its last `window` messages. */
async function throughSession({ ledger, messages }, { call, text }, window = Number.POSITIVE_INFINITY) {
  const agent = session(ledger, options);
  await agent.brief(messages.slice(-window));
  if (call) {
    messages.push({ role: "assistant", content: [call] });
    await agent.replied(messages.at(-1));
    const output = { type: "json", value: await agent.call(call, tools[call.toolName].execute) };
    messages.push({ role: "tool", content: [{ ...call, type: "tool-result", output }] });
    await agent.brief(messages.slice(-window));
  }
  messages.push({ role: "assistant", content: text });
  await agent.replied(messages.at(-1));
}

const throughSdk =
  (settingsFor) =>
  async ({ ledger, messages }, turn) => {
    const request = { model: modelFor(turn), messages, stopWhen: stepCountIs(4), ...settingsFor(ledger) };
    messages.push(...(await generateText(request)).response.messages);
  };

async function play(chat, serve, window) {
  const turn = turnAt(chat.turns++);
  if (chat.turns === 1) turn.content += " Never book a table outside.";
  chat.messages.push({ role: "user", content: turn.content });
  await serve(chat, turn, window);
}

/** A chat that has had some turns, in a ledger that it shares with others. */
async function chatOf(turns, others, serve = throughSession) {
  const ledger = await open(":memory:");
  // Each of the others has a rule, a message, a booking, and a lookup whose answer has changed.
  const other = (_, n) => {
    const [conversation, text] = [`other-${n}`, `Never pay ${n}.`];
    const record = (name, kind) => ({
      op: "record",
      id: `${n}/${name}`,
      kind,
      text,
      scope: { conversation },
      session: `chat:${conversation}`,
    });
    const said = [record("rule", "instruction"), record("message", "observation"), record("old", "observation")];
    return [...said, record("booking", "effect"), { ...record("new", "observation"), supersedes: [`${n}/old`] }];
  };
  await ledger.apply(Array.from({ length: others }, other).flat());
  const chat = { ledger, serve, messages: [], turns: 0, times: [] };
  while (chat.turns < turns) await play(chat, throughSession, 20);
  return chat;
}

const withAdapter = throughSdk((ledger) => reliance(ledger, { ...options, tools }));
const rows = {
  "other chats, 2,000 to 20,000": [await chatOf(6, 2000), await chatOf(6, 20_000)],
  "the chat's turns, 100 to 1,000": [await chatOf(69, 0), await chatOf(969, 0)],
  "the bare AI SDK to the adapter, at turn 30": [
    await chatOf(
      0,
      0,
      throughSdk(() => ({ tools })),
    ),
    await chatOf(0, 0, withAdapter),
  ],
};
for (let round = 0; round < CYCLES; round++) {
  for (const chat of Object.values(rows).flat()) {
    const start = process.cpuUsage();
    for (const _ of [1, 2, 3]) await play(chat, chat.serve);
    const { user, system } = process.cpuUsage(start);
    chat.times.push((user + system) / 3000);
  }
}
for (const [what, chats] of Object.entries(rows)) {
  const [a, b] = chats.map(({ times }) => median(times));
  console.log(`A turn, from ${what}: ${a.toFixed(1)} ms to ${b.toFixed(1)} ms, ${(b / a).toFixed(2)}×`);
}
