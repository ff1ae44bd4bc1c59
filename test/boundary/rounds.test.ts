import { expect, test } from "vitest";
import { given, opened, statuses } from "../support/given.js";

const rule = (text, more = {}) => ({ kind: "instruction", text, ...more });
const ids = ({ items }) => items.map(({ id }) => id);

/** A delegate whose first result, `list`, has been merged. */
async function afterOneRound(options = {}) {
  const parent = await given({ eu: rule("EU only."), price: [] });
  const child = await opened();
  await child.accept(await parent.handoff({ id: "job", to: "scout", task: "Research", for: ["price"] }));
  await child.record({ id: "list", kind: "artifact", text: "Drfat", reliesOn: ["price"] });
  await parent.merge(child.result(), options);
  return { parent, child };
}

test("a renewal keeps the options that it leaves out", async () => {
  const parent = await given({ price: [] });
  const request = { task: "Research", for: ["price"], scope: { region: ["EU"] }, budget: { usd: 2 } };
  await parent.handoff({ id: "job", to: "scout", ...request });
  expect(await parent.handoff({ id: "job" })).toMatchObject(request);
  expect(await parent.handoff({ id: "job", for: [] })).toMatchObject({ ...request, for: [] });
  expect(parent.get("job").data.to).toBe("scout");
});

test("a renewed slice that holds the delegate's own work is accepted, and the work stays its own", async () => {
  const { parent, child } = await afterOneRound();
  await child.record({ id: "own", ...rule("Use a table.") });
  await child.effect({ id: "mail", reliesOn: ["list"], run: () => "sent" });
  await parent.merge(child.result());
  await parent.record({ id: "pick", kind: "decision", text: "The first.", reliesOn: ["list"] });
  const slice = await parent.handoff({ id: "job", for: ["pick", "list"] });
  expect(ids(slice)).toEqual(["eu", "price", "list", "own", "mail", "pick"]);
  await child.accept(slice);
  expect(await child.revise("list", { text: "Second" })).toMatchObject({ changed: [{ id: "list", version: 2 }] });
  await child.accept(slice);
  expect(child.get("list").text).toBe("Second");
  expect(await parent.merge(child.result())).toMatchObject({ reopened: ["pick", "job"] });
});

test("the sender's correction of the delegate's work reaches the delegate", async () => {
  const { parent, child } = await afterOneRound();
  await child.record({ id: "summary", kind: "artifact", text: "Short", reliesOn: ["list"] });
  await parent.revise("list", { text: "Corrected" });
  expect(await child.accept(parent.slice({ for: ["list"] }))).toMatchObject({ reopened: ["summary"] });
  await child.reaffirm("summary");
  await parent.merge(child.result());
  expect(parent.get("list")).toMatchObject({ text: "Corrected", version: 2 });
  expect(parent.agenda()).toEqual([]);
});

test("a later merge keeps the prefix, so that nothing arrives twice", async () => {
  const { parent, child } = await afterOneRound({ prefix: "a/" });
  await child.revise("list", { text: "Second" });
  await parent.merge(child.result());
  expect([parent.get("list"), parent.get("a/list").text]).toEqual([undefined, "Second"]);
});

test("a typo that the delegate mends reopens nothing", async () => {
  const { parent, child } = await afterOneRound();
  await parent.record({ id: "pick", kind: "decision", text: "The first.", reliesOn: ["list"] });
  await child.revise("list", { text: "Draft", material: false });
  expect(await parent.merge(child.result())).toMatchObject({ reopened: [] });
  expect(parent.get("list").text).toBe("Draft");
});

test.each([
  [{ op: "revise", text: "Corrected" }, { text: "Corrected" }],
  [{ op: "retract" }, { status: "retracted" }],
  [{ op: "dispute", authority: "agent" }, { status: "disputed" }],
])("the sender's %j outlasts a delegate that only pins its work afresh", async (command, expected) => {
  const { parent, child } = await afterOneRound();
  await parent.revise("price", { text: "Higher" });
  await parent.apply([{ ...command, id: "list" }]);
  await child.accept(parent.slice({ for: ["price"] }));
  await child.reaffirm("list");
  await parent.merge(child.result());
  expect(parent.get("list")).toMatchObject(expected);
});

test("an effect that the sender settled does not fall back into doubt", async () => {
  const { parent, child } = await afterOneRound();
  const { fence } = await child.intend({ id: "pay" });
  await parent.merge(child.result());
  await parent.settle("pay", { phase: "done" });
  await child.settle("pay", { phase: "in-doubt", fence });
  await parent.merge(child.result());
  expect(parent.get("pay").phase).toBe("done");
});

test("a dispute that the delegate drops is cleared, unless the sender shares it", async () => {
  const { parent, child } = await afterOneRound();
  for (const id of ["eu", "price"]) await child.dispute(id);
  await parent.merge(child.result());
  await parent.as("agent").dispute("eu", { reason: "I wonder too." });
  for (const id of ["eu", "price"]) await child.confirm(id);
  await parent.merge(child.result());
  expect(statuses(parent)).toMatchObject({ eu: "disputed", price: "valid" });
});

test("a correction answers a dispute, on both sides", async () => {
  const { parent, child } = await afterOneRound();
  await child.dispute("price");
  await parent.revise("price", { text: "Higher" });
  await parent.merge(child.result());
  await child.accept(parent.slice({ for: ["price"] }));
  expect([parent.get("price").status, child.get("price").status]).toEqual(["valid", "valid"]);
});

test("a newer slice names the work that a changed rule will reopen, and an edge to the rule brings it back", async () => {
  const { parent, child } = await afterOneRound();
  await parent.revise("eu", { text: "Germany only." });
  expect(await child.accept(await parent.handoff({ id: "job" }))).toMatchObject({ reopened: [], review: ["list"] });
  await child.reaffirm("list", { reliesOn: ["price", "eu"] });
  expect(await parent.merge(child.result())).toMatchObject({ restored: ["list"] });
});

test("work keeps the rules that it was written under, and is reviewed for those that came after", async () => {
  const parent = await given({ eu: rule("EU forms.", { scope: { region: "EU" } }) });
  const child = await opened();
  await child.accept(parent.slice({ scope: { region: "EU" } }));
  await child.record({ id: "list", kind: "artifact", text: "Draft" });
  await parent.record({ id: "audit", ...rule("Audited only.") });
  await child.accept(parent.slice({ scope: { region: "US" } }));
  expect(await parent.merge(child.result())).toMatchObject({ review: ["list"] });
  expect(await parent.revise("eu", { text: "Other forms." })).toMatchObject({ reopened: ["list"] });
});

test("a merge takes hold before a later write, and before closing", async () => {
  const { parent, child } = await afterOneRound();
  await child.record({ id: "more", kind: "artifact", text: "More" });
  await Promise.all([parent.merge(child.result()), parent.retract("more"), parent.close()]);
});

test("a stale effect is sliced onward with all that it came with", async () => {
  const parent = await given({ a: [], b: [], mail: { kind: "effect", supports: [["a"], ["b"]] } });
  await parent.revise("a", { text: "Changed" });
  await parent.retract("b");
  const child = await opened();
  await child.accept(parent.slice({ for: ["mail"] }));
  expect(ids(child.slice({ for: ["mail"] }))).toEqual(["a", "b", "mail"]);
});

test("the usual mix-ups are named", async () => {
  const { parent, child } = await afterOneRound();
  await expect(child.accept(child.result())).rejects.toThrow("it is a result");
  await expect(parent.merge(parent.slice())).rejects.toThrow("it is a slice");
  await expect(child.merge(child.result())).rejects.toThrow("came from this ledger");
  await expect(child.accept(JSON.stringify(parent.slice()))).rejects.toThrow("Parse the JSON");
  await expect(child.accept(Promise.resolve(parent.slice()))).rejects.toThrow("Await it");
});
