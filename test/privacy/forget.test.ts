import { expect, test } from "vitest";
import { shellWith, words } from "../cli/shell.js";
import { onDurableStores } from "../stores/places.js";
import { opened } from "../support/given.js";

const MESSAGE = "My account is qzxw-iban 12, please book.";
const whole = async (ledger) => JSON.stringify(await ledger.history());

function chat(conversation: string, user: string, mark: string) {
  const own = { scope: { conversation, user }, session: `chat:${conversation}` };
  const said = `${conversation}/prompt-1`;
  return [
    {
      id: said,
      kind: "observation",
      text: MESSAGE.replace("qzxw", mark),
      data: { speaker: "user" },
      unread: true,
      ...own,
    },
    { id: `rule-${conversation}`, kind: "instruction", text: `Call me ${mark}.`, ...own, scope: { user } },
    { id: `${conversation}/book/1`, kind: "effect", text: "book", input: { mark }, reliesOn: [said], ...own },
  ].map((item) => ({ op: "record", ...item }));
}

onDurableStores((fresh) => {
  test("one call forgets a user, with all that repeats them, and nothing else", async () => {
    const location = await fresh();
    const [ledger, other] = [await opened(location), await opened(location)];
    const shared = (id, text, reliesOn = []) => ({ op: "record", id, kind: "artifact", text, reliesOn });
    await ledger.apply([
      shared("policy", "Book with an account number."),
      ...chat("c1", "ann", "qzxw"),
      ...chat("c2", "ann", "qzxw"),
      ...chat("c10", "bob", "other"),
      shared("copy", `She wrote: ${MESSAGE}`),
      shared("digest", "A booking for QZXW", ["c1/prompt-1"]),
      shared("report", "One more for qzxw", ["digest"]),
      shared("tally", "1 account", ["c1/prompt-1", "policy"]),
    ]);
    const agent = ledger.as("agent");
    const { id } = await agent.propose([{ op: "revise", id: "policy", text: "Ask qzxw." }], { source: "c1/prompt-1" });
    await ledger.decline(id, { reason: "Not for qzxw." });
    await agent.propose([{ op: "revise", id: "rule-c2", text: "Call me Dr qzxw." }]);
    const failing = () => Promise.reject(new Error("No qzxw."));
    await agent.derive("score", { scope: { user: "ann" } }, failing).catch(() => {});
    await other.sync();

    const [before, dry] = [ledger.seq, await ledger.forget({ user: "ann", dryRun: true })];
    await expect(agent.forget({ user: "ann" })).rejects.toMatchObject({ code: "authority" });
    await expect(ledger.forget({ user: undefined })).rejects.toMatchObject({ code: "invalid" });
    expect(await whole(ledger)).toMatch(/qzxw/);
    expect(await ledger.forget({ user: "ann" })).toEqual({ ...dry, seq: before + 1 });

    await other.sync();
    expect((await whole(ledger)) + JSON.stringify([other.items(), other.status()])).not.toMatch(/qzxw/i);
    const kept = ledger.items().flatMap(({ id, redacted }) => (redacted ? [] : id));
    expect(kept).toEqual(["policy", "c10/prompt-1", "rule-c10", "c10/book/1", "tally"]);
    expect([dry.resting, ledger.status().unread, ledger.get("c1/book/1").phase]).toEqual([
      ["tally"],
      ["c10/prompt-1"],
      "done",
    ]);
    expect([(await ledger.verify()).problems, (await other.verify()).problems]).toEqual([[], []]);
  });
});

test("everyone's rule keeps its words and is listed, and a conflict outlasts the forgetting of one side", async () => {
  const ledger = await opened();
  await ledger.apply([
    ...chat("c1", "ann", "qzxw"),
    { op: "record", id: "policy", kind: "instruction", text: "Book only by account.", source: "c1/prompt-1" },
    {
      op: "record",
      id: "c1/prompt-2",
      kind: "observation",
      text: "I want to close my account",
      data: { speaker: "user" },
      scope: { conversation: "c1" },
    },
    { op: "record", id: "faq", kind: "artifact", text: "People say: I want to close my account." },
    { op: "record", id: "joint", kind: "observation", text: "Account 77.", scope: { conversation: ["c1", "c2"] } },
    { op: "record", id: "hers", kind: "observation", about: "price", text: "10", scope: { conversation: "c1" } },
    { op: "record", id: "ours", kind: "observation", about: "price", text: "12" },
  ]);
  const { seq, resting } = await ledger.forget({ conversation: "c1" });
  expect([resting, ledger.get("policy").text]).toEqual([["policy", "faq", "joint"], "Book only by account."]);
  expect([ledger, await ledger.at(seq - 1)].map((view) => view.get("ours").status)).toEqual(["disputed", "disputed"]);
  expect((await ledger.verify()).problems).toEqual([]);
});

test("reasons that repeat a person go from shared items, whose own words and other reasons stay", async () => {
  const ledger = await opened();
  const shared = (id, kind, more = {}) => ({ op: "record", id, kind, text: `The ${id}.`, ...more });
  await ledger.apply([shared("policy", "instruction"), shared("plan", "decision"), shared("price", "assumption")]);
  await ledger.apply([
    ...chat("c1", "ann", "qzxw"),
    shared("heard", "instruction", { text: "Always bill qzxw-iban.", heard: true, source: "c1/prompt-1" }),
  ]);
  await ledger.dispute("policy", { reason: "qzxw objects.", source: "c1/prompt-1" });
  await ledger.dispute("policy", { reason: "Legal is not sure." });
  await ledger.reviewed("policy", { reason: `It suits one who says: ${MESSAGE}` });
  await ledger.revise("price", { text: "Less.", reason: `She said: ${MESSAGE}` });
  const { seq } = await ledger.dispute("plan", { reason: "Her account is qzxw-iban, she says." });
  await ledger.confirm("plan");
  await ledger.as("agent").record({ id: "later", kind: "decision", text: "Later." });
  await ledger.rewind(seq);

  expect((await ledger.forget({ conversation: "c1" })).forgotten).toContain("heard");
  await ledger.forget({ user: "ann" });
  expect((await whole(ledger)) + JSON.stringify([ledger.items(), ledger.versions("price")])).not.toContain("qzxw");
  expect(ledger.get("policy").disputes.map(({ reason }) => reason)).toEqual([undefined, "Legal is not sure."]);
  expect(["policy", "plan", "price"].map((id) => ledger.get(id))).toMatchObject([
    { text: "The policy." },
    { text: "The plan.", status: "disputed" },
    { text: "Less." },
  ]);
  expect((await ledger.verify()).problems).toEqual([]);
});

test("an old conflict outlasts the forgetting of an item that has since lost its subject", async () => {
  const ledger = await opened();
  const { seq } = await ledger.apply([
    { op: "record", id: "hers", kind: "observation", about: "price", text: "10", scope: { conversation: "c1" } },
    { op: "record", id: "ours", kind: "observation", about: "price", text: "12" },
  ]);
  await ledger.revise("hers", { about: null });
  await ledger.forget({ conversation: "c1" });
  expect([ledger, await ledger.at(seq)].map((view) => view.get("ours").status)).toEqual(["valid", "disputed"]);
});

test("a retry does not bring back the task of a handoff that was forgotten", async () => {
  const ledger = await opened();
  const request = { id: "h", task: "Check qzxw.", scope: { conversation: "c1" } };
  await ledger.handoff(request);
  await ledger.forget({ conversation: "c1" });
  expect((await ledger.handoff(request)).task).toBe(request.task);
  expect(await whole(ledger)).not.toContain("qzxw");
});

test("the command forgets a conversation, and asks first", async () => {
  const { run, ok, ledger, now } = await shellWith();
  await ledger.apply([...chat("c1", "ann", "qzxw"), ...chat("c2", "ann", "other")]);
  expect(run(words("forget --conversation c1")).stderr).toContain("--yes");
  expect(ok(words("forget --conversation c1 --dry-run"))).toContain("Would forget what 3 items said.");
  expect(ok(words("forget --conversation c1 --yes"))).toContain("Forgot what 3 items said.");
  expect(ok(words("forget --conversation nobody"))).toBe("Nothing here is theirs.\n");
  expect((await whole(await now())).match(/qzxw|other-iban/g)).toEqual(["other-iban"]);
});

test("nobody is told to keep a forgotten person's rule, or to redo their steps", async () => {
  const { ok, ledger, now } = await shellWith();
  const scope = { user: "ann" };
  await ledger.apply([...chat("c1", "ann", "qzxw"), { op: "record", id: "rates", kind: "observation", text: "5%" }]);
  await ledger.derive("offer", (use) => use("rates").text, { scope });
  await ledger.derive("score", () => Promise.reject(new Error("No qzxw.")), { scope }).catch(() => {});
  await ledger.revise("rates", { text: "6%" });
  expect(ok(["status"])).toMatch(/In force.*rule-c1.*offer.*score/s);
  await ledger.forget(scope);
  expect(ok(["status"]) + ok(["rules"])).not.toMatch(/In force|rule-c1|offer|score/);
  await (await now()).complete();
  expect((await ledger.derive("offer", (use) => use("rates").text, { scope })).status).toBe("valid");
});
