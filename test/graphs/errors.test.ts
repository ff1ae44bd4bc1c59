import { expect, test } from "vitest";
import { opened } from "../support/given.js";

test("a refusal keeps its problem, its advice and its outcome apart", async () => {
  const ledger = await opened();
  await ledger.record({ id: "Mr. Smith", kind: "decision", text: "Hire" });
  await expect(ledger.record({ id: "Mr. Smith", kind: "decision", text: "Wait" })).rejects.toMatchObject({
    problem: '"Mr. Smith" exists and differs.',
    advice: "Use revise or put to change it.",
    outcome: "Nothing was written.",
    message: '"Mr. Smith" exists and differs. Use revise or put to change it. Nothing was written.',
  });
});
