// What a chat costs with the adapter at the provider, against the same chat without it.
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { reliance } from "../dist/hosts/frameworks/ai.js";
import { open } from "../dist/index.js";
import { tools } from "./support/dinners.mjs";

const system = "You arrange dinners for a travel desk. Be brief, and confirm each booking. ".repeat(50);
const REPLY = "Here is what I have for you, with the details that you asked about and nothing more.";

function turnAt(turn) {
  const town = `town${Math.floor(turn / 3)}`;
  const turns = [
    [`Find me dinner in ${town}.`, ["search", { town }]],
    ["Which is quietest?"],
    ["Book the second.", ["book", { place: `${town}-2` }]],
  ];
  return turns[turn % 3];
}

/** An ideal prefix cache: a character that the last prompt also began with costs 0.1, and any other 1.25. */
function meter() {
  const add = (text) => {
    let same = 0;
    while (same < add.last.length && add.last[same] === text[same]) same++;
    Object.assign(add, { last: text, total: add.total + 0.1 * same + 1.25 * (text.length - same) });
  };
  return Object.assign(add, { last: "", total: 0 });
}

async function costOf(settings) {
  const [messages, add] = [[], meter()];
  for (let turn = 0; turn < 45; turn++) {
    const [content, ...calls] = turnAt(turn);
    const model = new MockLanguageModelV3({
      async doGenerate({ tools, prompt }) {
        add(JSON.stringify([tools, prompt]));
        const [toolName, input] = calls.shift() ?? [];
        const call = { type: "tool-call", toolCallId: crypto.randomUUID(), toolName, input: JSON.stringify(input) };
        const finishReason = { unified: toolName ? "tool-calls" : "stop" };
        return {
          content: [toolName ? call : { type: "text", text: REPLY }],
          finishReason,
          usage: { inputTokens: {}, outputTokens: {} },
        };
      },
    });
    messages.push({ role: "user", content });
    messages.push(
      ...(await generateText({ model, system, messages, stopWhen: stepCountIs(4), ...settings() })).response.messages,
    );
  }
  return add.total;
}

async function withAdapter(options, rules = 0) {
  const ledger = await open(":memory:");
  for (let n = 0; n < rules; n++)
    await ledger.put({ id: `rule-${n}`, kind: "instruction", text: `Never seat more than ${n + 6} at one table.` });
  return costOf(() => reliance(ledger, { conversation: "c", tools, effects: ["book"], judge: false, ...options }));
}

const plain = await costOf(() => ({ tools }));
const times = (cost) => `${(cost / plain).toFixed(2)}×`;
console.log(
  `45 turns, against the plain chat: ${times(await withAdapter())}; with three shared rules in every brief: ${times(await withAdapter({}, 3))}`,
);
const meters = new Map();
let questions = 0;
await withAdapter({
  judge({ prompt, schema }) {
    const kind = JSON.stringify(schema);
    meters.set(kind, meters.get(kind) ?? meter()).get(kind)(kind + prompt);
    questions++;
    return Object.fromEntries(Object.keys(schema.properties).map((list) => [list, []]));
  },
});
console.log(
  `The judge adds ${times([...meters.values()].reduce((sum, { total }) => sum + total, 0))}, in ${questions} questions`,
);
