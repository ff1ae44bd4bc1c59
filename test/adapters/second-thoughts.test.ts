// The adapters share all of this, so one framework will do.
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { session } from "../../src/hosts/frameworks/agent.js";
import { judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";
import { agentIn } from "./agent.js";

const correct = (was, now) => [["ledger_correct", { was, now }]];
const buy = (sku) => [["buy", { sku }]];
const BOUGHT = "c/turn-1/buy/1";
const withdraw = (reason) => [["ledger_withdraw", { id: BOUGHT, reason }]];
const LAMPS = [
  { sku: "B-11", colour: "blue", price: 30 },
  { sku: "R-12", colour: "red", price: 45 },
];

async function shop({ undo = "cancel", cancel = () => "Cancelled.", judge } = {}) {
  const { ledger, go } = await agentIn("ai");
  const bought = [];
  const tools = {
    search: () => LAMPS,
    get_order: () => "Der Laden hat die Bestellung storniert.",
    buy: ({ sku }) => `Order OR-${bought.push(sku)}`,
    cancel,
    exchange: () => "Exchanged.",
    deliver: () => "Arranged.",
  };
  for (const execute of Object.values(tools)) Object.assign(execute, { schema: z.looseObject({}) });
  const effects = { buy: undo ? { undo } : {}, cancel: {}, exchange: {}, deliver: {} };
  const chat = [];
  /** It gives what the tools told the model. */
  async function say(content, ...script) {
    chat.push({ role: "user", content });
    const requests = await go(script, { tools, effects, conversation: "c", run: undefined, chat: [...chat], judge });
    chat.push({ role: "assistant", content: "Done." });
    return requests.at(-1).results;
  }
  const order = (content) =>
    say(content, [["search", { query: "lamp" }]], buy("B-11"), [["deliver", { day: "Monday" }]]);
  const deliveries = () =>
    ledger.items({ kind: "effect" }).flatMap(({ id, input }) => (id.includes("deliver") ? input : []));
  return { ledger, bought, say, order, deliveries };
}

describe("the user turns down what the agent chose", () => {
  test.each([
    ["Buy the blue lamp, for Monday.", "blue", "listed"],
    ["Buy the cheapest lamp, for Monday.", "cheapest", "listed"],
    ["Buy a lamp, for Monday.", "the blue one", "listed"],
    ["Buy a lamp, for Monday.", "B-11", "stale"],
    ["Buy a lamp, for Monday.", BOUGHT, "stale"],
  ])("after %j, by %j, and with no judge the purchase is %s", async (request, was, state) => {
    const { ledger, bought, say, order, deliveries } = await shop();
    await order(request);
    await say("Not the blue one, the red one.", correct(was, "the red one"));
    const { stale, review } = ledger.status();
    expect([stale, review.some(({ id }) => id === BOUGHT)]).toEqual(state === "stale" ? [[BOUGHT], false] : [[], true]);
    await expect(ledger.complete()).rejects.toMatchObject({ code: "incomplete" });

    await say("Go on.", [["cancel", { order: "OR-1" }]], buy("R-12"), [["deliver", { day: "Monday" }]]);
    expect(bought).toEqual(["B-11", "R-12"]);
    expect(deliveries()).toHaveLength(2);
    const change = { id: review[0].rules[0], reason: "I checked." };
    await say("Is all well?", [["ledger_withdraw", change]], [["ledger_reaffirm", change]]);
    await ledger.complete();
  });

  test("but the model cannot do so in their name", async () => {
    const { ledger, say, order } = await shop();
    await order("Buy a lamp, for Monday.");
    expect(await say("Lovely.", correct(BOUGHT, "the red one"))).toEqual([expect.stringContaining("has not typed")]);
    expect(ledger.status().stale).toEqual([]);
  });
});

describe("a stale effect stays stale", () => {
  async function regretted(options) {
    const chat = await shop(options);
    await chat.order("Buy the blue lamp, for Monday.");
    await chat.say("Make it red.", correct(BOUGHT, "red"));
    return chat;
  }

  test.each([[{ error: "Too late" }], [{ success: false, note: "Too late" }], ["Error: Too late"]])(
    "when its undoing returns %j",
    async (output) => {
      const { ledger, say } = await regretted({ cancel: () => output });
      const [told, refusal] = await say("Go on.", [["cancel", { order: "OR-1" }]], withdraw("I used cancel."));
      expect(told).toContain("Too late");
      expect(refusal).toContain("Undo it with cancel first");
      expect(ledger.get(BOUGHT)).toMatchObject({ phase: "done", stale: true });
    },
  );

  test.each([
    [{ cancelled: false }, "done"],
    [{ ok: true, data: { isCanceled: false } }, "done"],
    [{ status: "refused" }, "done"],
    [{ success: true, message: "The bank declined it." }, "done"],
    [{ ok: true, status: "pending" }, "done"],
    [{ ok: true, undone: false }, "done"],
    [{ ok: true, id: "re_1", status: "succeeded" }, "compensated"],
    [{ code: "NOT_FOUND" }, "done"],
    [{ deletedCount: 0 }, "done"],
    [false, "done"],
    ["Sorry, this order cannot be cancelled.", "done"],
    ["The order wasn’t cancelled.", "done"],
    ["Order not found", "done"],
    [{ cancelled: true, refunded: false }, "compensated"],
    [{ refunded: false, status: "cancelled" }, "compensated"],
    [{ reason: "I cannot come", failure: null, failed: 0 }, "done"],
    ["Sorry to see you go. You will not be charged.", "done"],
    ["Cancelled OR-1.", "compensated"],
    [undefined, "compensated"],
  ])("or not, as its undoing says: after %j it is %s", async (output, phase) => {
    const { ledger, say } = await regretted({ cancel: () => output });
    await say("Go on.", [["cancel", { order: "OR-1", reason: "I cannot come" }]]);
    expect(ledger.get(BOUGHT).phase).toBe(phase);
  });

  test.each([
    ["an undoing that was refused", { undo: "", cancel: () => "It is too late." }, "cancel", { order: "OR-1" }],
    ["an unrelated call", {}, "deliver", { day: "Friday" }],
    ["an unrelated call, with no undo declared", { undo: "" }, "deliver", { day: "Friday", parcels: 1 }],
    ["the undoing of something else", {}, "cancel", { order: "OR-9" }],
    ["an undoing that failed", { undo: "", cancel: () => ({ error: "Too late" }) }, "cancel", { order: "OR-1" }],
  ])("when it is withdrawn on %s", async (what, options, tool, input) => {
    const { ledger, say } = await regretted(options);
    await say("Go on.", [[tool, input]], withdraw(`I used ${tool}.`));
    expect(ledger.get(`c/turn-3/${tool}/1`).phase).toBe(what.endsWith("failed") ? "failed" : "done");
    expect(ledger.get(BOUGHT)).toMatchObject({ phase: "done", stale: true });
  });

  test.each([
    ["Storniert, die Gebühr bleibt.", "compensated"],
    ["Das geht leider nicht mehr.", "done"],
  ])("or not, as a judge reads %j", async (output, phase) => {
    const { ledger, say } = await regretted({
      cancel: () => output,
      judge: judgeOf({ affected: /"buy"/, undone: /Storniert/ }),
    });
    await say("Go on.", [["cancel", { order: "OR-1" }]]);
    expect(ledger.get(BOUGHT).phase).toBe(phase);
  });

  test("until it is withdrawn on a call that has its reference", async () => {
    const { ledger, say } = await regretted();
    await say("Go on.", [["exchange", { order: "OR-1", sku: "R-12" }]], withdraw("I used exchange."));
    expect(ledger.get(BOUGHT).phase).toBe("compensated");
  });
});

test("two undoings in a row both run, where a judge has to read that the first worked", async () => {
  const { ledger, say } = await shop({ cancel: () => "Storniert, gern.", judge: judgeOf({ undone: /Storniert/ }) });
  await say("Buy both lamps.", buy("B-11"), buy("R-12"));
  await say("Cancel both.", [["cancel", { order: "OR-1" }]], [["cancel", { order: "OR-2" }]]);
  expect([1, 2].map((at) => ledger.get(`c/turn-1/buy/${at}`).phase)).toEqual(["compensated", "compensated"]);
});

test("an undoing is work too, and goes stale when the user goes back", async () => {
  const changes = [
    ["blue", "red"],
    ["red", "blue after all"],
  ];
  const judge = (question) =>
    judgeOf({ changes, affected: question.prompt.includes("after all") ? /"cancel"/ : /"buy"/ })(question);
  const { ledger, say, order } = await shop({ judge });
  await order("Buy the blue lamp.");
  await say("Make it red.", [["cancel", { order: "OR-1" }]]);
  await say("No, blue after all.");
  expect(ledger.status().stale).toEqual(["c/turn-2/cancel/1"]);
});

test("a judge can read in a lookup that the other side has undone an effect", async () => {
  const { ledger, say, order } = await shop({
    judge: judgeOf({ changes: [["blue", "red"]], affected: /"buy"/, undone: /storniert/ }),
  });
  await order("Buy the blue lamp.");
  await say("Make it red.", [["search", { query: "red" }]], withdraw("See search."));
  expect(ledger.get(BOUGHT).stale).toBe(true);
  await say("Go on.", [["get_order", { order: "OR-1" }]], withdraw("See get_order."));
  expect(ledger.get(BOUGHT).phase).toBe("compensated");
});

test.each([
  ["ledger_withdraw", "failed"],
  ["ledger_reaffirm", "done"],
])("%s settles a doubt that a result raised as %s, but only by the user's later words", async (tool, phase) => {
  const { ledger, say, order } = await shop({ judge: judgeOf({ doubted: /Order OR/ }) });
  await order("Buy the blue lamp.");
  const settling = (reason) => [[tool, { id: BOUGHT, reason }]];
  await say("Let me look.", settling("It is clear."), settling("Buy the blue lamp."));
  expect(ledger.get(BOUGHT).phase).toBe("in-doubt");
  await say("I have asked the shop.", settling("I have asked the shop."));
  expect(ledger.get(BOUGHT).phase).toBe(phase);
});

test("a corrected phrase stops a call that has all of it, and not one that has only another part", async () => {
  const { say, deliveries } = await shop();
  const [old, part] = [{ city: "Lisbon", day: "Monday" }, { city: "Lisbon" }];
  await say("Send it to Lisbon on Monday morning.", [["deliver", old]]);
  const change = correct("to Lisbon on Monday morning", "Tuesday");
  await say("Make it Tuesday.", change, [["deliver", old]], [["deliver", part]]);
  expect(deliveries()).toEqual([old, part]);
});

test("a call on corrected words is refused with both wordings", async () => {
  const { say } = await shop();
  await say("Deliver on Monday.");
  const [, told] = await say("Make it Tuesday.", correct("Monday", "Tuesday"), [["deliver", { day: "Monday" }]]);
  expect(told).toContain('deliver was not run: the user has changed "Monday" to "Tuesday".');
});

test("a user who goes back to the original day can have it again", async () => {
  const { say, deliveries } = await shop();
  await say("Deliver on Monday.");
  await say("Make it Tuesday.", correct("Monday", "Tuesday"));
  const both = ["Tuesday", "Monday"].map((day) => [["deliver", { day }]]);
  await say("The original day was right after all.", correct("Tuesday", "The original day"), ...both);
  expect(deliveries()).toEqual([{ day: "Monday" }]);
});

test("a turn fetches hardly more items in a long chat than in a short one", async () => {
  async function readsAfter(length: number) {
    const ledger = await opened();
    const said = { kind: "observation", text: "Hello.", data: { speaker: "user" }, scope: { conversation: "c" } };
    await ledger.apply(
      Array.from({ length }, (_, at) => ({ op: "record", id: `c/prompt-${at + 1}`, session: "chat:c", ...said })),
    );
    const get = vi.spyOn(Object.getPrototypeOf(ledger), "get");
    await session(ledger, { conversation: "c" }).brief([{ role: "user", content: "Goodbye." }]);
    const reads = get.mock.calls.length;
    get.mockRestore();
    expect(ledger.get(`c/prompt-${length + 1}`).text).toBe("Goodbye.");
    return reads;
  }
  // Finding the last message's number takes a few more.
  expect(await readsAfter(5000)).toBeLessThan((await readsAfter(500)) + 100);
});

test("all the messages that wait for an answer are read first, and older ones of a chat first seen halfway later", async () => {
  const ledger = await opened();
  const said = (content) => ({ role: "user", content });
  const old = ["a", "b", "c"].flatMap((text) => [said(text), { role: "assistant", content: `On ${text}.` }]);
  await session(ledger, { conversation: "c", judge: judgeOf() }).brief([
    ...old,
    ...["d", "e", "f", "g", "h"].map(said),
  ]);
  expect(ledger.unread().map(({ text }) => text)).toEqual(["a"]);
});
