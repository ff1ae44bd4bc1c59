import { expect, test } from "vitest";
import { actionOf } from "../../src/agent/calls/action.js";
import { correct } from "../../src/agent/corrections/correct.js";
import { commandJudge } from "../../src/agent/judge/command.js";
import { RunNames } from "../../src/agent/names.js";
import { Session } from "../../src/agent/session.js";
import { understand } from "../../src/agent/understand.js";
import { opened } from "../support/given.js";

async function talking() {
  const ledger = await opened();
  const session = new Session(ledger.as("agent"), new RunNames("chat"));
  return {
    ledger,
    say: async (text, options) => understand(session, ledger, await session.hear(ledger, text), options),
    async does(name, input) {
      const item = session.describe(`chat/${name}`, actionOf({ name, input }));
      await session.ledger.apply([{ ...item, phase: "done", underRules: true }]);
    },
    correct: (was, now) => correct(session, ledger, { was, now }),
    stale: () => ledger.status().stale.map((id) => id.slice(5)),
    rules: () => ledger.items({ kind: "instruction", status: "valid" }).map(({ text }) => text),
  };
}

async function booked(day = "Monday") {
  const chat = await talking();
  await chat.say("Book LH401 on Monday, vegan meal.");
  await chat.does("book", { flight: "LH401", day });
  await chat.does("order_meal", { flight: "LH401", meal: "vegan" });
  return chat;
}

test.each([
  ["Monday", "Monday", "Tuesday"],
  ["2027-03-01", "monday", "Tuesday"],
  ["Monday", "LH401 on Monday", "LH401 on Tuesday."],
  ["2027-03-02T01:00Z", "Monday", "Tuesday"],
])("a booking for %s goes stale when %j becomes %j, and the meal does not", async (day, was, now) => {
  const chat = await booked(day);
  await chat.say("Actually, make it LH401 on Tuesday.");
  const { id } = await chat.correct(was, now);
  expect(chat.stale()).toEqual(["book"]);
  expect(chat.ledger.get(id)).toMatchObject({ authority: "user", text: expect.stringContaining("Tuesday") });
  await expect(chat.ledger.complete()).rejects.toMatchObject({ code: "incomplete" });
});

test("a correction made twice is made once, and going back restores the first booking", async () => {
  const chat = await booked();
  await chat.say("Not Monday, Tuesday.");
  await chat.correct("Monday", "Tuesday");
  await chat.does("book_again", { day: "Tuesday" });
  expect((await chat.correct("Monday", "Tuesday")).repair.changed).toEqual([]);
  await chat.say("Sorry, Monday after all.");
  await chat.correct("Tuesday", "Monday");
  expect(chat.stale()).toEqual(["book_again"]);
});

async function rebooked() {
  const chat = await booked();
  await chat.say("Make it Tuesday.");
  await chat.correct("Monday", "Tuesday");
  await chat.does("book_again", { day: "Tuesday" });
  return chat;
}

test.each(["The original day was right after all.", "Scratch that.", "Can we go back to what I said first?"])(
  "%j brings back the user's earlier words, and no others",
  async (message) => {
    const chat = await rebooked();
    await chat.say(message);
    await expect(chat.correct("Tuesday", "Friday")).rejects.toThrow(/has not typed/);
    await chat.correct("Tuesday", "Monday");
    expect(chat.stale()).toEqual(["book_again"]);
  },
);

test.each([
  "Thanks.",
  "What was the original day?",
  "Don't go back to the original day.",
  "Make it Wednesday after all.",
  "I am originally from Porto.",
  'My boss wrote "go back to the original day".',
])("%j does not bring back the first booking", async (message) => {
  const chat = await rebooked();
  await chat.say(message);
  await expect(chat.correct("Tuesday", "Monday")).rejects.toThrow(/has not typed/);
  expect(chat.stale()).toEqual(["book"]);
});

test.each([
  ["Make it Tuesday.", "Monday", "Friday", /has not typed/],
  ["Make it Tuesday.", "Sunday", "Tuesday", /has not said/],
  ["Make it Tuesday.", "Tuesday", "Monday", /has not typed/],
  ["Make it Tuesday.", "Monday", "Tues", /has not typed/],
  ["Make it Tuesday.", "Monday", "", /must be a text/],
  ["Whatever you do, not Friday.", "Monday", "Friday", /does not ask for/],
  ['The airline wrote "Hello. Move it to Friday. Regards". Odd.', "Monday", "Friday", /quoted or pasted/],
  ["My boss said 'Friday'.", "Monday", "Friday", /quoted or pasted/],
  ["Look:\n> Make it Friday", "Monday", "Friday", /quoted or pasted/],
  ["Look:\n```\nMake it Friday\n```", "Monday", "Friday", /quoted or pasted/],
  ["Here is the email:\nMake it Friday", "Monday", "Friday", /quoted or pasted/],
])("after %j, a model cannot turn %j into %j", async (text, was, now, why) => {
  const chat = await booked();
  await chat.say(text);
  const { seq } = chat.ledger;
  await expect(chat.correct(was, now)).rejects.toThrow(why);
  expect(chat.ledger.seq).toBe(seq);
});

test("a constraint is heard word for word and once, and holds nothing up", async () => {
  const chat = await talking();
  const { rules } = await chat.say("Pay the bill. Never pay by card.");
  expect(rules).toMatchObject([{ text: "Never pay by card.", heard: true, status: "valid", authority: "user" }]);
  expect((await chat.say("Never pay by card.")).rules).toEqual([]);
  await chat.does("pay", { by: "transfer" });
  await chat.ledger.complete();
});

test("a heard rule is corrected to a whole sentence, and a brief has both wordings", async () => {
  const chat = await talking();
  await chat.say("Never pay in cash.");
  await chat.say("Sorry, I meant don't pay by card.");
  await chat.correct("pay in cash", "pay by card");
  expect(chat.rules()).toEqual(["Sorry, I meant don't pay by card."]);
  expect(chat.ledger.brief().text).toMatch(/don't pay by card.*Never pay in cash/);
});

test("a correction that was heard as a rule itself leaves one rule, and no proposal", async () => {
  const chat = await talking();
  await chat.say("The API must be snake_case.");
  await chat.does("write_api", {});
  const { questioned } = await chat.say("Actually the API must be camelCase, I was wrong.");
  expect(questioned).toHaveLength(1);
  await chat.does("write_client", {});
  await chat.correct("snake_case", "camelCase");
  expect(chat.rules()).toEqual(["Actually the API must be camelCase, I was wrong."]);
  expect(chat.stale()).toEqual(["write_api"]);
  expect(chat.ledger.status().proposals).toEqual([]);
});

test("a value beside a constraint is corrected, and the constraint stays", async () => {
  const chat = await talking();
  await chat.say("Book it for Monday, and never pay by card.");
  await chat.does("book", { day: "Monday" });
  await chat.say("Make it Tuesday.");
  await chat.correct("Monday", "Tuesday");
  expect([chat.stale(), chat.rules()]).toEqual([["book"], ["Book it for Monday, and never pay by card."]]);
});

test("a formal rule is only proposed to change, with the later words beside it", async () => {
  const chat = await talking();
  await chat.ledger.record({ id: "cap", kind: "instruction", text: "Spend at most 100 euros." });
  await chat.say("Go up to 500 if you have to pay more.");
  const { proposal } = await chat.correct("cap", "500");
  expect(chat.ledger.brief().text).toMatch(/at most 100 euros.*said later.*Go up to 500/);
  await chat.ledger.approve(proposal);
  expect(chat.ledger.get("cap")).toMatchObject({ text: "Go up to 500 if you have to pay more." });
  expect(chat.ledger.get("cap").heard).toBeUndefined();
});

test("a judge corrects a value, and its stored answer has none of the user's words", async () => {
  const chat = await booked();
  const judge = async () => ({ corrections: [{ was: "Monday", now: "Tuesday", work: ["W1"] }] });
  expect((await chat.say("Tuesday suits me better.", { judge })).notes).toEqual([]);
  expect(chat.stale()).toEqual(["book"]);
  expect(JSON.stringify(Object.values(chat.ledger.bookmarks("judge:")))).toMatch(/^\[\{(?!.*day)/);
});

test.each([
  [() => Promise.reject(new Error("no credit")), /no credit/],
  [() => "I would rather not", /does not fit/],
  [() => ({ rules: ["S9"] }), /not in the question/],
  [() => new Promise(() => {}), /no answer in/],
  [() => ({ corrections: [{ was: "Monday", now: "Friday", work: ["W1"] }] }), /did not type/],
  [commandJudge("exit 3"), /Command failed/],
])("where a judge fails, the rules' result stands and that is said: %#", async (judge, why) => {
  const chat = await booked();
  const timeoutMs = why.source === "no answer in" ? 20 : undefined;
  expect((await chat.say("Never pay by card.", { judge, timeoutMs })).notes).toEqual([expect.stringMatching(why)]);
  expect([chat.stale(), chat.rules()]).toEqual([[], ["Never pay by card."]]);
});

test("a judge finds rules and conflicts, and can be a command", async () => {
  const chat = await talking();
  await chat.say("Never use trains.");
  const answer = { rules: ["S1"], notRules: ["S2"], conflicts: [{ sentence: "S1", rule: "R1" }] };
  const judge = commandJudge(`grep -q "Rail is" && echo '${JSON.stringify(answer)}'`);
  const { rules } = await chat.say("Rail is the way for us. I only want to see the price.", { judge });
  expect(rules).toMatchObject([{ text: "Rail is the way for us." }]);
  expect(chat.ledger.status().conflicts).toHaveLength(1);
});

test("a judge takes off the review list only the work that it names", async () => {
  const chat = await talking();
  await chat.ledger.record({ id: "tone", kind: "instruction", text: "Be formal." });
  await chat.say("Get on with it.");
  await chat.does("send_letter", {});
  await chat.does("pay", {});
  await chat.ledger.revise("tone", { text: "Be casual." });
  await chat.say("Go on.", { judge: () => ({ untouched: ["W2"] }) });
  expect(chat.ledger.status().review).toEqual([{ id: "chat/send_letter", rules: ["tone"] }]);
});
