import { describe, expect, test } from "vitest";
import { given } from "../support/given.js";
import { refusal } from "./support.js";

const RULES = { cap: { kind: "instruction" }, old: { kind: "instruction" }, other: [] };
const COMMANDS = [
  { op: "revise", id: "cap", text: "500." },
  { op: "record", id: "new", kind: "instruction", text: "New.", supersedes: ["old"] },
] as const;

describe.each(["ifSeq", "seen"])("with %s", (guard) => {
  test.each([
    ["revised", (ledger) => ledger.revise("order", { text: "9000", unverified: true })],
    ["disputed", (ledger) => ledger.dispute("order")],
    ["retracted", (ledger) => ledger.retract("order")],
  ])("confirming what was %s since is a conflict", async (_, change) => {
    const ledger = await given({ order: { unverified: true } });
    const { seq } = ledger;
    await change(ledger);
    await expect(ledger.confirm("order", { [guard]: seq })).rejects.toEqual(refusal("conflict", '"order"'));
    await ledger.confirm("order", { [guard]: ledger.seq });
    expect(ledger.get("order").status).toBe("valid");
  });

  test.each([
    ["cap", (ledger) => ledger.revise("cap", { text: "None." })],
    ["old", (ledger) => ledger.revise("old", { text: "Dearer." })],
    ["new", (ledger) => ledger.record({ id: "new", kind: "instruction", text: "New." })],
  ])("approving is a conflict once %s has changed, and the proposal says so", async (id, change) => {
    const ledger = await given(RULES);
    const proposal = await ledger.as("agent").propose(COMMANDS);
    await change(ledger);
    expect(ledger.status().proposals[0].changed).toEqual([id]);
    await expect(ledger.approve(proposal.id, { [guard]: proposal.seq })).rejects.toEqual(refusal("conflict", id));
    await ledger.approve(proposal.id, { [guard]: ledger.seq });
  });

  test("a change to something else is no conflict", async () => {
    const ledger = await given(RULES);
    const proposal = await ledger.as("agent").propose(COMMANDS);
    await ledger.revise("other", { text: "Other." });
    expect(ledger.status().proposals[0].changed).toEqual([]);
    await ledger.approve(proposal.id, { [guard]: proposal.seq });
    expect(ledger.get("old").status).toBe("superseded");
  });
});

test("apply and whatIf are guarded by their seen too, and a call that gives none is not", async () => {
  const ledger = await given({ order: { unverified: true } });
  const [{ seq: seen }, commands] = [ledger, [{ op: "confirm", id: "order" }] as const];
  await ledger.dispute("order");
  expect(() => ledger.whatIf(commands, { seen })).toThrow(refusal("conflict"));
  await expect(ledger.apply(commands, { seen })).rejects.toEqual(refusal("conflict"));
  await ledger.apply(commands);
});

test("a proposal counts what changed before it was made, if its author had not seen that", async () => {
  const ledger = await given(RULES);
  const { seq: seen } = ledger;
  await ledger.retract("old");
  await ledger.revise("cap", { pinned: true });
  await ledger.as("agent").propose(COMMANDS, { seen });
  expect(ledger.status().proposals[0].changed).toEqual(["old"]);
});
