import { expect, onTestFinished, test, vi } from "vitest";
import { Engine } from "../../src/core/engine/engine.js";
import { opened } from "../support/given.js";

async function withFarProposal() {
  const ledger = await opened(":memory:");
  const work = Array.from({ length: 300 }, (_, at) => ({ id: `${at}`, kind: "artifact", reliesOn: ["rule"] }));
  await ledger.apply(
    [{ id: "rule", kind: "instruction" }, ...work].map((it) => ({ op: "record", text: "Old.", ...it })),
  );
  await ledger.as("agent").propose([{ op: "revise", id: "rule", text: "New." }]);
  return ledger;
}

test("a proposal that reaches far is previewed once, when someone looks", async () => {
  const ledger = await withFarProposal();
  const propagate = vi.spyOn(Engine.prototype, "propagate");
  onTestFinished(() => propagate.mockRestore());
  const [proposal] = ledger.status().proposals;
  expect(propagate).not.toHaveBeenCalled();
  expect(proposal.whatIf.reopened).toHaveLength(300);
  expect(proposal.whatIf).toBe(proposal.whatIf);
  expect([proposal, proposal.items, proposal.whatIf.reopened].every(Object.isFrozen)).toBe(true);
  expect(JSON.parse(JSON.stringify(proposal))).not.toHaveProperty("refusal");
});

test("a preview that is looked at late is of the moment when it was asked for", async () => {
  const ledger = await withFarProposal();
  const [proposal] = ledger.status().proposals;
  const repair = await ledger.approve(proposal.id);
  expect(proposal.whatIf).toEqual(repair);
});
