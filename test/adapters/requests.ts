// Approvals in the AI SDK, where each continues in a new request. `ai` is whichever version the test file has chosen.
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test } from "vitest";
import * as z from "zod";
import { judgeWith, reliance } from "../../src/hosts/frameworks/ai.js";
import { opened } from "../support/given.js";

const replying = (contentOf) =>
  new MockLanguageModelV3({
    async doGenerate() {
      const content = contentOf();
      const unified = content.type === "text" ? "stop" : "tool-calls";
      return {
        content: [content],
        finishReason: { unified },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });

async function handler(options) {
  const ledger = await opened();
  await ledger.put({ id: "cap", kind: "instruction", text: "Spend at most 10000 euros." });
  const paid = [];
  const execute = ({ bill }) => `paid ${paid.push(bill)}`;
  const tools = { pay: tool({ inputSchema: z.object({ bill: z.string() }), needsApproval: true, execute }) };
  /** Gives the messages of the next request, in which whatever was asked for is approved. */
  async function request(messages, bill) {
    const call = () => ({
      type: "tool-call",
      toolCallId: crypto.randomUUID(),
      toolName: "pay",
      input: JSON.stringify({ bill }),
    });
    const model = replying(() => (bill ? call() : { type: "text", text: "Done." }));
    const settings = reliance(ledger, { tools, effects: ["pay"], ...options });
    const result = await generateText({ model, messages, stopWhen: stepCountIs(4), ...settings });
    const content = result.content.flatMap(({ type, approvalId }) =>
      type === "tool-approval-request" ? { type: "tool-approval-response", approvalId, approved: true } : [],
    );
    const added = result.responseMessages ?? result.response.messages;
    return [...messages, ...added, ...(content.length > 0 ? [{ role: "tool", content }] : [])];
  }
  return { ledger, paid, request, start: [{ role: "user", content: "Pay the bills." }] };
}

export function requests() {
  test.each([{ run: "job" }, { conversation: "chat" }])("each approved payment runs once, with %j", async (options) => {
    const { paid, request, start } = await handler(options);
    const second = await request(await request(start, "B-1"), "B-1");
    await request(second);
    await request(second);
    await request(await request(start, "B-1"));
    expect(paid).toEqual(["B-1", "B-1"]);
  });

  test.each([{ run: "job" }, { conversation: "chat" }])(
    "an approval does not outlive a rule, with %j",
    async (options) => {
      const { ledger, paid, request, start } = await handler(options);
      const approved = await request(start, "B-1");
      await ledger.revise("cap", { text: "Spend at most 100 euros." });
      expect(JSON.stringify(await request(approved))).toContain("changed after you decided");
      expect(paid).toEqual([]);
    },
  );

  test("judgeWith asks a model for JSON", async () => {
    const model = replying(() => ({ type: "text", text: '{"rules":["S1"]}' }));
    const schema = { type: "object" };
    expect(await judgeWith(model)({ prompt: "Well?", schema })).toEqual({ rules: ["S1"] });
    expect(model.doGenerateCalls[0].responseFormat).toMatchObject({ type: "json", schema });
  });
}
