// One chat under real traffic, and one user over several chats.
import { RemoveMessage } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import { describe, expect, test } from "vitest";
import { judgeOf } from "../agent/judge.js";
import { exported } from "../stores/places.js";
import { agentIn, pay } from "./agent.js";
import { DRIVERS } from "./frameworks.mjs";

/** The user and the agent in turn. */
const chatOf = (...texts) => texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
const [HELLO, ID] = [["Hello.", "Done."], "c/turn-2/pay/1"];

async function chatIn(framework, defaults = {}) {
  const agent = await agentIn(framework);
  await agent.person.retract("limit");
  const say = async (texts, script = [], options = {}) =>
    (await agent.go(script, { conversation: "c", run: undefined, chat: chatOf(...texts), ...defaults, ...options })).at(
      -1,
    );
  const rules = () => agent.ledger.items({ kind: "instruction", status: "valid" }).map(({ text }) => text);
  return { ...agent, say, rules };
}

describe.each(Object.keys(DRIVERS))("in %s", (framework) => {
  test("a quiet chat has no brief", async () => {
    const { say } = await chatIn(framework);
    expect((await say(["Never pay by card. Pay Ann."], [[pay("Ann")]])).brief).toBe("");
  });

  test("an edit withdraws its branch, and an identical call moves to it", async () => {
    const { ledger, say, paid, rules } = await chatIn(framework);
    await say([...HELLO, "Pay Ann and Bo. Never pay by card."], [[pay("Ann"), pay("Bo")]]);
    const { brief } = await say([...HELLO, "Pay Ann and Cy."], [[pay("Ann")], [pay("Cy")]]);
    const stale = ledger.status().stale.map((id) => ledger.get(id).input.to);
    expect([paid.toSorted(), stale, rules()]).toEqual([["Ann", "Bo", "Cy"], ["Bo"], []]);
    expect(brief).toMatch(/no longer hold.*"Bo"/s);
    expect(ledger.status()).toMatchObject({ agenda: [], review: [] });
  });

  test("a restart after 25 of 26 calls is told once, and goes on", async () => {
    const { results, paid } = await chatIn(framework);
    await results([Array.from({ length: 25 }, (_, at) => pay(`vendor-${at}`))]);
    const [told, made] = await results([[pay("last")], [pay("last")]]);
    expect([told.match(/vendor-\d+/g).length, made, paid.length]).toEqual([25, "receipt-26", 26]);
  });

  test("two chats that name their runs alike, at once, each get their own", async () => {
    const { ledger, say, paid } = await chatIn(framework, { run: "1" });
    for (const _ of ["first", "retry"])
      await Promise.all(["a", "b"].map((conversation) => say(["Pay Ann."], [[pay("Ann")]], { conversation })));
    expect(paid).toHaveLength(2);
    expect(ledger.items({ kind: "effect" }).map(({ id }) => id)).toEqual([
      "1/pay/1",
      expect.stringMatching(/^[ab]\/1\/pay\/1$/),
    ]);
  });

  test.each([{ conversation: "ann" }, { conversation: undefined, run: "ann" }])(
    "a step that a tool derives for %j, and one that fails there, reach no other brief",
    async (options) => {
      const { ledger, say } = await chatIn(framework);
      const look = async () => {
        await ledger.derive("lost", () => Promise.reject(new Error("No DE89."))).catch(() => {});
        return (await ledger.derive("profile", () => "IBAN DE8937")).data;
      };
      const { results } = await say(["Who am I?"], [[["look", pay("Ann")[1]]]], { tools: { look }, ...options });
      const others = [await say(["Hello."]), await say(["Hello."], [], { conversation: undefined, run: "bob" })];
      expect([results, others.map(({ brief }) => brief)]).toEqual([["IBAN DE8937"], ["", ""]]);
      expect(ledger.brief().text).not.toContain("DE8937");
    },
  );

  test("what a delegate does is the chat's: a correction reaches it, and it is forgotten with the user", async () => {
    const judge = judgeOf({ changes: [["Munich", "Berlin"]], affected: /"pay"/ });
    const { adapter, ledger, go, say } = await chatIn(framework, { judge, user: "ann" });
    async function clerk() {
      await adapter.delegate({ task: "Settle it." });
      await go([[pay("Munich")]], { run: "clerk" });
      return "Settled.";
    }
    const first = ["Send it to Munich.", "Done."];
    await say(first.slice(0, 1), [[["clerk", pay("it")[1]]]], { tools: { clerk } });
    await say([...first, "I moved to Berlin."]);
    expect(ledger.status().stale.map((id) => ledger.get(id).input.to)).toEqual(["Munich"]);
    await ledger.forget({ user: "ann" });
    expect(await ledger.search("Munich")).toEqual([]);
  });

  test("a user who is forgotten in the middle of a turn does not come back with the rest of it", async () => {
    const { ledger, say } = await chatIn(framework, { user: "ann" });
    const erase = () => ledger.forget({ user: "ann" }).then(() => "Quark is gone.");
    await say(["I am Quark. Delete me."], [[["erase", pay("Quark")[1]]]], { tools: { erase } });
    expect(ledger.items().filter(({ text }) => /Quark|Done/.test(text))).toEqual([]);
  });

  test("an effect, a handoff and a note that come after the forgetting, in the same turn, keep nothing", async () => {
    const { adapter, ledger, say, paid } = await chatIn(framework, { user: "ann" });
    const erase = () => ledger.forget({ user: "ann" }).then(() => "Gone.");
    async function tell({ to }) {
      await ledger.record({ id: "farewell", kind: "observation", text: `${to} has left.` });
      return adapter.delegate({ task: `Wave to ${to}.` });
    }
    const script = [[["erase", pay("me")[1]]], [pay("Quark")], [["tell", pay("Quark")[1]]]];
    for (const _ of ["first", "retry"]) await say(["I am Quark. Delete me."], script, { tools: { erase, tell } });
    expect([paid, (await exported(ledger)).includes("Quark")]).toEqual([["Quark"], false]);
  });

  test("what a tool records with no scope is its chat's, and what is shared already stays so", async () => {
    const { ledger, say } = await chatIn(framework);
    const fact = (id, text, more) => ({ id, kind: "observation", text, ...more });
    await ledger.put(fact("rate", "It is 4%."));
    const stop = ledger.subscribe(() => ledger.get("rate").version > 1 && ledger.put(fact("audit", "Rates moved.")));
    async function look() {
      await ledger.record(fact("iban", "Her IBAN is ANN-1."));
      await ledger.put({ id: "diet", kind: "instruction", text: "No ANN-2." });
      await ledger.effect({ id: "mail", text: "Mail ANN-3.", run: () => "Sent." });
      await ledger.put(fact("rate", "It is 5%."));
      await ledger.record(fact("hours", "We close at six.", { scope: {} }));
      return "Noted.";
    }
    const noting = (conversation) => say(["Hi."], [[["look", pay("Ann")[1]]]], { conversation, tools: { look } });
    const { brief } = await noting("ann");
    expect(brief.match(/ANN-\d/g).sort()).toEqual(["ANN-1", "ANN-2", "ANN-3"]);
    const others = await noting("bob");
    expect([others.results, others.brief.match(/ANN|5%|six|moved/g).sort()]).toEqual([
      ["Noted."],
      ["5%", "moved", "six"],
    ]);
    stop();
    await ledger.forget({ conversation: "ann" });
    expect(await exported(ledger)).not.toContain("ANN-");
  });

  test("what a tool records with no scope is its run's, but for a rule", async () => {
    const { ledger, say } = await chatIn(framework, { conversation: undefined });
    async function look() {
      await ledger.record({ id: "iban", kind: "observation", text: "Her IBAN is ANN-1." });
      await ledger.effect({ id: "mail", text: "Mail ANN-2.", run: () => "Sent." });
      await ledger.record({ id: "hours", kind: "observation", text: "We close at six.", scope: {} });
      await ledger.record({ id: "tone", kind: "instruction", text: "Be brief." });
      return "Noted.";
    }
    const noting = (run) => say(["Hi."], [[["look", pay("Ann")[1]]]], { run, tools: { look } });
    const told = (options) =>
      ledger
        .brief(options)
        .text.match(/ANN-\d|six|Be brief/g)
        .sort();
    for (const run of ["ann", "bob"]) expect((await noting(run)).results).toEqual(["Noted."]);
    expect(told({ session: "run:ann" })).toEqual(["ANN-1", "ANN-2", "Be brief", "six"]);
    expect([told({ session: "run:bob" }), told()]).toEqual(Array(2).fill(["Be brief", "six"]));
    await ledger.forget({ run: "ann" });
    expect(await exported(ledger)).not.toContain("ANN-");
  });

  test("a restart that delegates again reopens nothing", async () => {
    const { adapter, ledger, go, paid } = await chatIn(framework);
    const tools = { research: () => adapter.delegate({ task: "Read contracts/acme.md" }).then(() => "Use ACC-4471.") };
    const research = [["research", { to: "contracts/acme.md", amount: 0 }]];
    await go([research], { tools });
    await go([research, [pay("ACC-4471")]], { tools });
    expect([paid, ledger.agenda()]).toEqual([["ACC-4471"], []]);
  });

  test("a change in one of a user's chats reaches the work of another, and nobody else's", async () => {
    const judge = judgeOf({ changes: [["Munich", "Berlin"]], affected: /"pay"/ });
    const { ledger, say } = await chatIn(framework, { judge });
    for (const user of ["ann", "bo"])
      await say(["Send it to Munich."], [[pay("Munich")]], { user, conversation: `${user}-1` });
    const id = "ann-1/turn-1/pay/1";
    const { brief } = await say(["I moved to Berlin."], [], { user: "ann", conversation: "ann-2" });
    expect([ledger.status().stale, brief]).toEqual([[id], expect.stringContaining(id)]);
    expect(brief + judge.mock.calls.at(-1)[0].prompt).not.toContain("bo-1");
    await say(["Keep it."], [[["ledger_reaffirm", { id, reason: "They keep it." }]]], {
      user: "ann",
      conversation: "ann-3",
    });
    expect(ledger.status().stale).toEqual([]);
  });
});

describe("an edit", () => {
  test("takes back the corrections and liftings of what it replaces", async () => {
    const judge = judgeOf({
      changes: [["Monday", "Tuesday"]],
      rules: [["Never"], ["Cards are fine", "lifts", "Never"]],
      affected: /"pay"/,
    });
    const { ledger, say, rules } = await chatIn("agent", { judge });
    const first = "Pay on Monday. Never pay by card.";
    await say([first], [[pay("Monday")]]);
    await say([first, "Done.", "Make it Tuesday. Cards are fine."]);
    expect([ledger.status().stale.length, rules()]).toEqual([1, []]);
    await say([first, "Done.", "Thanks."]);
    expect([ledger.status().stale, rules()]).toEqual([[], ["Never pay by card."]]);
  });

  test("stops the request that is still working on the old words", async () => {
    const { say, paid } = await chatIn("agent");
    const meanwhile = async () => (await say([...HELLO, "Pay Bo."], [[pay("Bo")]])) && [pay("Ann")];
    expect((await say([...HELLO, "Pay Ann."], [meanwhile])).results).toEqual([expect.stringContaining("has replaced")]);
    expect(paid).toEqual(["Bo"]);
  });

  test("is not seen in a history whose middle was trimmed, or whose last message alone was masked", async () => {
    const { ledger, say } = await chatIn("agent");
    await say([...HELLO, "Pay [EMAIL]."], [[pay("Ann")]]);
    await say([...HELLO, "Pay ann@example.com.", "Done.", "Thanks."]);
    await say(["Hello.", "You are welcome.", "Bye."]);
    expect([ledger.get(ID).stale, ledger.get("c/prompt-4").text]).toEqual([false, "Bye."]);
  });
});

describe("where a request does not show that the user had an answer, an identical call is told of it once", () => {
  const ORDER = [...HELLO, "Pay Ann."];
  test.each([
    ["an edit of the first message", ["Hello, and pay Ann."], "run"],
    ["a resend after the client's own error", [...ORDER, "Something went wrong.", "Pay Ann."], undefined],
    ["the same in other words, with runs", [...ORDER, "Something went wrong.", "Try again."], "run"],
  ])("as after %s", async (_, texts, run) => {
    const { say, paid } = await chatIn("agent");
    const named = (number) => ({ run: run && `${run}-${number}` });
    await say(["Hello."], [], named(1));
    await say(ORDER, [[pay("Ann")]], named(2));
    const { results } = await say(texts, [[pay("Ann")]], named(3));
    expect([results, paid]).toEqual([[expect.stringMatching(/not run.*receipt-1/)], ["Ann"]]);
    // The user may want a second one after all, and the request that makes it can be retried.
    for (const script of [[[pay("Ann")], [pay("Ann")]], [[pay("Ann")]]]) await say(texts, script, named(3));
    expect(paid).toEqual(["Ann", "Ann"]);
  });

  const GREETING = { role: "assistant", content: "How can I help?" };
  test.each([
    ["an edit", [], [["Please pay Ann."]]],
    ["two edits", [], [["Please pay Ann."], ["Do pay Ann."]]],
    ["an edit, after a greeting", [GREETING], [["Please pay Ann."]]],
    ["a lost reply", [], [["Pay Ann.", "Something went wrong.", "Pay Ann."]]],
    [
      "two lost replies",
      [],
      [3, 5].map((end) => ["Pay Ann.", "Error.", "Pay Ann.", "Error.", "Pay Ann."].slice(0, end)),
    ],
  ])("as in a chat's first turn, after %s", async (_, opening, requests) => {
    const { say, paid } = await chatIn("agent");
    const send = (texts) => say([], [[pay("Ann")]], { chat: [...opening, ...chatOf(...texts)] });
    await send(["Pay Ann."]);
    for (const texts of requests)
      expect((await send(texts)).results).toEqual([expect.stringMatching(/not run.*receipt-1/)]);
    expect(paid).toEqual(["Ann"]);
  });

  test("and a model that may make another call hears of it in the brief", async () => {
    const { say } = await chatIn("agent");
    await say(["Pay Ann."], [[pay("Ann")]]);
    expect((await say(["Pay Anne."])).brief).toMatch(/may have edited.*"Ann".*receipt-1/s);
  });

  test("however many turns have come since the first", async () => {
    const { say } = await chatIn("agent");
    await say(["Pay Ann."], [[pay("Ann")]]);
    await say(["Pay Ann.", "Done.", "Thanks."]);
    expect((await say(["Pay Anne."])).brief).toMatch(/may have edited.*"Ann".*receipt-1/s);
  });
});

describe.each(["Pay Ann.", "Try again."])(
  "where the model failed after a result, and the user then says %j",
  (words) => {
    const failing = [[pay("Ann")], () => Promise.reject(new Error("Overloaded."))];

    test("a thread that LangGraph stores pays once, and again when that is asked for", async () => {
      const { say, paid } = await chatIn("langchain", { run: "thread", checkpointer: new MemorySaver() });
      await expect(say(["Pay Ann."], failing)).rejects.toThrow("Overloaded.");
      expect([(await say([words], [[pay("Ann")]])).results.at(-1), paid]).toEqual([
        expect.stringContaining("receipt-1"),
        ["Ann"],
      ]);
      await say(["Pay her once more."], [[pay("Ann")]]);
      expect(paid).toEqual(["Ann", "Ann"]);
    });

    test("so does a client that sends the result back", async () => {
      const { say, paid } = await chatIn("agent");
      await expect(say(["Pay Ann."], failing)).rejects.toThrow("Overloaded.");
      const call = { id: "1", function: { name: "pay", arguments: JSON.stringify(pay("Ann")[1]) } };
      const chat = [
        ...chatOf("Pay Ann."),
        { role: "assistant", tool_calls: [call] },
        { role: "tool", tool_call_id: "1", content: "receipt-1" },
        ...chatOf(words),
      ];
      await say([], [[pay("Ann")]], { chat });
      expect(paid).toEqual(["Ann"]);
    });
  },
);

test("a second user cannot take up another's conversation", async () => {
  const { ledger, say } = await chatIn("agent");
  await say(["Never ship to Quark Street."], [], { user: "ann" });
  const { seq } = ledger;
  await expect(say(["Hello."], [], { user: "bo" })).rejects.toMatchObject({ code: "conflict" });
  expect(ledger.seq).toBe(seq);
});

test("a chat that is longer than what is read of it keeps its rule out of the brief, and knows a retry and an edit", async () => {
  const { ledger, say, paid } = await chatIn("agent");
  const long = [
    "Never pay by card.",
    "Done.",
    ...Array.from({ length: 150 }, (_, at) => [`Note ${at}.`, "Done."]).flat(),
  ];
  await say([...long, "Pay Ann."], [[pay("Ann")]]);
  expect(ledger.get("c/prompt-152").text).toBe("Pay Ann.");
  await say([...long, "Pay Ann."], [[pay("Ann")]]);
  expect((await say([...long, "Pay Ann.", "Done.", "Pay Ann."], [[pay("Ann")]])).brief).toBe("");
  await say([...long, "Pay Ann.", "Done.", "Pay Bo."], [[pay("Bo")]]);
  expect([paid, ledger.status().stale]).toEqual([["Ann", "Ann", "Bo"], ["c/turn-153/pay/1"]]);
});

test("a window of nothing but repeats is refused, unless each message has a run", async () => {
  const { say, paid } = await chatIn("agent");
  const window = ["More.", "Done.", "More."];
  for (const texts of [["More."], window]) await say(texts, [[pay("Ann")]]);
  await expect(say(window, [[pay("Ann")]])).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("`run`"),
  });
  for (const run of ["3", "4", "4"]) await say(window, [[pay("Ann")]], { run });
  expect(paid).toHaveLength(4);
});

test("nothing stays of an effect that forgets its user, or of one that a delegate makes afterwards", async () => {
  const { adapter, ledger, say, paid, payTool } = await chatIn("agent", { user: "ann" });
  async function erase() {
    await ledger.put({ id: "name", kind: "observation", text: "Ann" });
    await ledger.forget({ user: "ann" });
    await ledger.put({ id: "name", kind: "observation", text: "Quark" });
    await adapter.delegate({ task: "Refund them." });
    const clerk = adapter.session(ledger.as("agent"), { run: "clerk", effects: ["pay"] });
    return clerk.call({ name: "pay", input: { to: "Quark" } }, (input) => `${payTool(input)} for Quark`);
  }
  const { results } = await say(["Delete me."], [[["erase", pay("Quark")[1]]]], {
    tools: { erase },
    effects: ["erase"],
  });
  expect([results, paid, (await exported(ledger)).includes("Quark")]).toEqual([
    ["receipt-1 for Quark"],
    ["Quark"],
    false,
  ]);
});

test("a repeat that was refused does not cost the user the next one", async () => {
  const { say, paid } = await chatIn("agent");
  const chat = [];
  for (let turn = 0; turn < 6; turn++) {
    const served = say([...chat, "More."].slice(-5), [[pay("Ann")]]);
    chat.push(
      "More.",
      await served.then(
        () => "Done.",
        () => "Sorry.",
      ),
    );
  }
  expect(paid).toHaveLength(chat.filter((text) => text === "Done.").length);
});

test("a lasting rule binds its user's later chats until one of them lifts it", async () => {
  const judge = judgeOf({ rules: [["I eat meat", "lifts", "vegetarian"]] });
  const { ledger, say, rules } = await chatIn("agent", { judge, user: "ann" });
  await say(["I'm vegetarian."], [[["ledger_rule", { words: "I'm vegetarian.", lasts: "always" }]]]);
  expect((await say(["Dinner?"], [[pay("Tofu")]], { conversation: "next" })).brief).toContain("I'm vegetarian.");
  for (const user of ["bo", undefined])
    expect((await say(["Dinner?"], [], { conversation: `${user}`, user })).brief).toBe("");
  await say(["I eat meat now."], [], { conversation: "later" });
  expect([rules(), ledger.status().review]).toEqual([[], []]);
  expect(judge.mock.calls.some(([{ prompt }]) => /^W\d.*Tofu/m.test(prompt))).toBe(true);
});

test("what was redacted or forgotten does not come back, and is not booked again", async () => {
  const { ledger, say, paid } = await chatIn("agent");
  const texts = [...HELLO, "Pay Ann, my PIN is zebra991."];
  await say(texts, [[pay("Ann")]]);
  await ledger.redact("c/prompt-2");
  await say(texts, [[pay("Ann")]]);
  await ledger.forget({ conversation: "c" });
  await say(texts, [[pay("Ann")]]);
  await say([texts[2], "Done.", "Thanks."]);
  expect([paid, (await exported(ledger)).includes("zebra991")]).toEqual([["Ann"], false]);
});

test("credentials are masked, and two messages that differ only in one are still two", async () => {
  const { ledger, say } = await chatIn("agent");
  const tools = { look: () => "DB_PASSWORD=correcthorse1" };
  for (const key of ["hunter2secret", "hunter2secret", "hunter3secret"])
    await say([`Pay with API_TOKEN=${key}`], [[["look", { to: "", amount: 0 }], pay("Ann")]], { tools });
  expect(ledger.items({ prefix: "c/prompt-", kind: "observation" })).toHaveLength(2);
  expect(await exported(ledger)).not.toMatch(/hunter\dsecret|correcthorse/);
});

test("`include` keeps a fact out of the brief", async () => {
  const { person, go } = await chatIn("ai");
  for (const id of ["near", "far"]) await person.record({ id, kind: "assumption", text: `It is ${id}.` });
  const [{ brief }] = await go([], { include: ({ id }) => id !== "far" });
  expect(brief.match(/It is \w+/g)).toEqual(["It is near"]);
});

test("a brief keeps to `maxTokens`, by the caller's count", async () => {
  const { person, go } = await chatIn("agent");
  for (let n = 0; n < 40; n++) await person.record({ id: `fact-${n}`, kind: "assumption", text: `Room ${n} is free.` });
  const [{ brief }] = await go([], { maxTokens: 600, countTokens: ({ length }) => length });
  expect([brief.length <= 600, brief]).toEqual([true, expect.stringContaining("Room 39")]);
});

test("a picture with no words is a message of its own", async () => {
  const { say, paid } = await chatIn("agent");
  const picture = (byte) => [{ type: "image", image: new Uint8Array(2e6).fill(byte) }];
  for (const texts of [[picture(1)], [picture(1)], [picture(1), "Done.", picture(2)]]) await say(texts, [[pay("Ann")]]);
  expect(paid).toHaveLength(2);
});

test("a thread that LangGraph stores takes the same order again, however much is summarised", async () => {
  const { say, paid } = await chatIn("langchain", { run: "thread", checkpointer: new MemorySaver() });
  const beforeModel = ({ messages }) => ({
    messages: messages.at(-1).type === "human" ? messages.slice(0, -2).map(({ id }) => new RemoveMessage({ id })) : [],
  });
  for (let n = 0; n < 4; n++) await say(["More."], [[pay("Ann")]], { before: [{ name: "trim", beforeModel }] });
  expect(paid).toHaveLength(4);
});

test("of two turns that decide on the same call in the same instant, one makes it", async () => {
  const { adapter, ledger, person, paid, payTool } = await chatIn("agent");
  const agents = [ledger, person].map((handle) => adapter.session(handle, { conversation: "c", effects: ["pay"] }));
  const said = ["Pay Ann.", "Hello?"].map((content) => ({ role: "user", content }));
  for (const [at, agent] of agents.entries()) await agent.brief(said.slice(0, at + 1));
  const calls = agents.map((agent) => agent.call({ name: "pay", input: { to: "Ann" } }, payTool, { shown: String }));
  expect([await Promise.all(calls), paid]).toEqual([["receipt-1", "receipt-1"], ["Ann"]]);
});
