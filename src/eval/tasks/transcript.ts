import type { Entry } from "./entry.js";

const user = (content: string): object[] => [{ role: "user", content }];

function call({ step }: Entry, name: string, input: object, content: string | null = null): object {
  const tool_calls = [{ id: `call_${step}`, type: "function", function: { name, arguments: JSON.stringify(input) } }];
  return { role: "assistant", content, tool_calls };
}

const result = ({ step }: Entry, content?: string): object => ({ role: "tool", tool_call_id: `call_${step}`, content });

/** A tool is passed the values that it works on. Rules and alternatives show only in what the agent says. */
function messagesOf(entry: Entry, previous?: Entry): object[] {
  const { type, name, value, regions, reasons, text } = entry;
  const input = { name, region: regions[0], inputs: reasons.flat().flatMap((reason) => reason.value ?? []) };
  switch (type) {
    case "lookup":
      return [call(entry, "get_price", { item: name }), result(entry, value)];
    case "read":
      return [call(entry, "read_file", { path: name }), result(entry, `revision: ${value}`)];
    case "correction":
      return user(`Correction: ${name} is now ${value}.`);
    case "rule":
      return user(`For ${regions.join(" and ")}, ${value}. Call that ${name}.`);
    case "narrowing":
      return user(`From now on ${name} is for ${regions[0]} only: ${value}.`);
    case "withdrawal":
      return user(`Forget ${name}, it no longer applies.`);
    case "decision":
      return [
        call(entry, "choose_option", input, text.replace(/^.*?: [^,.]+/, `Choosing ${name}`)),
        result(entry, value),
      ];
    case "start":
      return [call(entry, "send_payment", input)];
    case "finish":
      if (previous?.type === "start") return [result(previous, "Sent.")];
      return [call(entry, "review_payment", input), result(entry, "It stands.")];
    case "note":
      return [{ role: "assistant", content: `By the way, ${value}.` }];
  }
}

/** The story as the log of a tool-calling agent: OpenAI chat messages, each with the entry that it tells, if any. */
export function asChat(entries: readonly Entry[]): { message: object; tells?: Entry }[] {
  const [request] = user("Please organise next year's events, and pay the suppliers.");
  const told = entries.flatMap((tells, at) =>
    messagesOf(tells, entries[at - 1]).map((message) => ({ message, tells })),
  );
  return [{ message: request }, ...told];
}
