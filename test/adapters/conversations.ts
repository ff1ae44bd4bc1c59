// What holds of a conversation, and of requests that are made afresh, in every framework.
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { isOnMessage, judgeOf } from "../agent/judge.js";
import { agentIn, pay } from "./agent.js";

const taking = (shape, execute) => Object.assign(execute, { schema: z.object(shape) });
const search = (date) => ["search", { date }];
const book = (fare) => ["book", { fare }];
const correct = (was, now) => ["ledger_correct", { was, now }];
/** The model has told the user that the replies on some words are out of date, and finds the rest of the work right. */
const dealtWith = (id) => ["ledger_withdraw", "ledger_reaffirm"].map((tool) => [[tool, { id, reason: "I checked." }]]);
const valueIn = (ledger) => ledger.items().find(({ id }) => id.includes(":value-")).id;
const [MONDAY, TUESDAY] = ["2027-03-01", "2027-03-02"];

async function travelAgent(framework, options = {}) {
  const { ledger, person, go } = await agentIn(framework);
  const world = { fares: { [MONDAY]: "F-100", [TUESDAY]: "F-200" }, booked: [], cancelled: [] };
  const tools = {
    search: taking({ date: z.string() }, ({ date }) => `Fare ${world.fares[date]} is open.`),
    book: taking({ fare: z.string() }, ({ fare }) => `Reference BK-${world.booked.push(fare)}`),
    cancel: taking({ reference: z.string() }, ({ reference }) => `Cancelled ${world.cancelled.push(reference)}`),
    order_meal: taking({ meal: z.string() }, () => "Ordered."),
  };
  const chats = new Map();
  /** One request, with an adapter of its own. It gives what the model was last sent. */
  async function say(text, script = [], { conversation = "trip", ...rest } = {}) {
    const chat = [...(chats.get(conversation) ?? []), { role: "user", content: text }];
    chats.set(conversation, [...chat, { role: "assistant", content: "Done." }]);
    const effects = { book: { undo: "cancel" }, order_meal: {} };
    const run = `${conversation}-${chat.length}`;
    return (await go(script, { tools, effects, conversation, run, chat, ...options, ...rest })).at(-1);
  }
  const booked = () =>
    say("Book a flight on Monday, vegan meal.", [
      [search(MONDAY)],
      [book("F-100")],
      [["order_meal", { meal: "vegan" }]],
    ]);
  return { ledger, person, world, say, booked };
}

export function conversationsIn(framework) {
  test("a change of day makes the booking stale and leaves the meal, and the model can put it right", async () => {
    const { ledger, world, say, booked } = await travelAgent(framework);
    await booked();
    const { brief, offered } = await say("Actually, make it Tuesday.", [[correct("Monday", "Tuesday")]]);
    expect(ledger.status().stale).toEqual(["trip-1/book/1"]);
    expect(brief).toMatch(/trip-1\/book\/1.*BK-1.*undo it with cancel/);
    expect(offered).toEqual(expect.arrayContaining(brief.match(/ledger_\w+/g)));
    await expect(ledger.complete()).rejects.toMatchObject({ code: "incomplete" });

    expect(ledger.status().review.map(({ id }) => id)).toContain("trip-1/order_meal/1");

    const putRight = [[["cancel", { reference: "BK-1" }]], [search(TUESDAY)], [book("F-200")]];
    await say("Go on.", [...putRight, ...dealtWith(valueIn(ledger))]);
    expect(world).toMatchObject({ booked: ["F-100", "F-200"], cancelled: ["BK-1"] });
    expect(ledger.get("trip-1/book/1").phase).toBe("compensated");
    await ledger.complete();
  });

  test("the user can go back to the first day, whose answer had been dropped", async () => {
    const { ledger, world, say, booked } = await travelAgent(framework);
    await booked();
    const rebook = (reference, date, fare) => [[["cancel", { reference }]], [search(date)], [book(fare)]];
    await say("Make it Tuesday.", [[correct("Monday", "Tuesday")], ...rebook("BK-1", TUESDAY, "F-200")]);
    await say("Monday after all.", [[correct("Tuesday", "Monday")], ...rebook("BK-2", MONDAY, "F-100")]);
    expect(world.booked).toEqual(["F-100", "F-200", "F-100"]);
    const outdated = ledger.status().agenda.map(({ id }) => ["ledger_withdraw", { id, reason: "I told the user." }]);
    await say("Is all well?", [outdated, ...dealtWith(valueIn(ledger))]);
    await ledger.complete();
  });

  test("only a call made since the correction can have undone a stale effect", async () => {
    const { ledger, say, booked } = await travelAgent(framework, { effects: ["book", "order_meal", "cancel"] });
    await booked();
    const withdraw = (reason) => [["ledger_withdraw", { id: "trip-1/book/1", reason }]];
    await say("Make it Tuesday.", [[correct("Monday", "Tuesday")], withdraw("I used order_meal.")]);
    expect(ledger.status().stale).toEqual(["trip-1/book/1"]);
    await say("Go on.", [[["cancel", { reference: "BK-1" }]], withdraw("I used cancel.")]);
    expect(ledger.get("trip-1/book/1").phase).toBe("compensated");
  });

  test("the same words in answer to another question are a new message, in a chat that is cut short", async () => {
    const { go, paid } = await agentIn(framework);
    const chat = ["Pay Ann?", "Done. Again?", "Done. Once more?"].flatMap((content) => [
      { role: "assistant", content },
      { role: "user", content: "Yes." },
    ]);
    for (const end of [2, 4, 6, 6])
      await go([[pay("Ann")]], { conversation: "c", run: undefined, chat: chat.slice(0, end).slice(-4) });
    expect(paid).toHaveLength(3);
  });

  test("nothing is booked on an answer that a correction has reopened", async () => {
    const { world, say } = await travelAgent(framework);
    await say("Find a flight on Monday.", [[search(MONDAY)]]);
    await say("No, Tuesday.", [[correct("Monday", "Tuesday")], [book("F-100")]]);
    expect(world.booked).toEqual([]);
  });

  test("nothing is done on a value that has been corrected", async () => {
    const { ledger, say } = await travelAgent(framework);
    await say("I want the vegan meal.");
    const meals = ["vegan", "kosher"].map((meal) => [["order_meal", { meal }]]);
    await say("Make that kosher.", [[correct("vegan", "kosher")], ...meals]);
    expect(ledger.items({ kind: "effect" }).map(({ input }) => input)).toEqual([{ meal: "kosher" }]);
  });

  test("a model that says nothing of a correction still brings about a proposal", async () => {
    const { ledger, person, say, booked } = await travelAgent(framework);
    await booked();
    const { brief } = await say("Actually, make it Tuesday.", [[search(TUESDAY)]]);
    expect(brief).toContain('seems to have changed "Monday"');
    const [{ id }, ...others] = ledger.status().proposals;
    expect([(await person.approve(id)).effects, others]).toEqual([["trip-1/book/1"], []]);
  });

  test("a judge reads each message once, and leaves listed none of the work", async () => {
    const judge = judgeOf({ changes: [["Monday", "Tuesday"]], affected: /"search"|"book"/ });
    const { ledger, say, booked } = await travelAgent(framework, { judge });
    await booked();
    expect((await say("Tuesday suits me better.", [[search(TUESDAY)]])).brief).toContain("undo it with cancel");
    await say("Thanks.");
    expect(judge.mock.calls.filter(([question]) => isOnMessage(question))).toHaveLength(3);
    expect(ledger.status()).toMatchObject({ stale: ["trip-1/book/1"], proposals: [], review: [], unread: [] });
  });

  test("a judge's doubt about prose stops a second try, and `outcome` has the last word", async () => {
    const { ledger, results } = await agentIn(framework);
    const judge = judgeOf({ doubted: /abgelehnt/ });
    const tools = { pay: vi.fn(() => ({ note: "Die Karte wurde abgelehnt." })) };
    await results([[pay("Ann")]], { tools, judge });
    expect(await results([[pay("Ann")]], { tools, judge })).toEqual([expect.stringContaining("may have happened")]);
    for (const phase of ["done", "failed", "in-doubt"]) {
      await results([[pay("Ann")]], {
        tools,
        judge,
        run: phase,
        effects: { pay: { outcome: ({ note }) => note && phase } },
      });
      expect(ledger.get(`${phase}/pay/1`).phase).toBe(phase);
    }
    expect([tools.pay.mock.calls.length, judge.mock.calls.length, ledger.status().unread]).toEqual([4, 1, []]);
  });

  test("the model can ask why, keep a stale effect, and cannot call it undone for nothing", async () => {
    const { ledger, say, booked } = await travelAgent(framework);
    await booked();
    const id = "trip-1/book/1";
    const { results } = await say("Tuesday, but keep the old ticket.", [
      [correct("Monday", "Tuesday")],
      [["ledger_why", { id }]],
      [["ledger_withdraw", { id, reason: "I used cancel." }]],
      [["ledger_reaffirm", { id, reason: "The user keeps it." }]],
    ]);
    expect(results[1]).toMatch(/is stale.*made on "Monday"/s);
    expect(results[2]).toContain("Undo it with cancel first");
    expect(ledger.get(id)).toMatchObject({ phase: "done", stale: false });
  });

  test("a new answer replaces the old, which nothing new may use, and lists what was made of that", async () => {
    const { ledger, world, say, booked } = await travelAgent(framework);
    await booked();
    world.fares[MONDAY] = "F-101";
    const { brief } = await say("One more seat, please.", [[search(MONDAY)], [book("F-100")], [book("F-101")]]);
    expect(world.booked).toEqual(["F-100", "F-101"]);
    expect(brief).not.toContain("F-100 is open");
    const { stale, review } = ledger.status();
    expect([stale, review.map(({ id }) => id)]).toEqual([[], expect.arrayContaining(["trip-1/book/1"])]);
    await say("Keep the first.", dealtWith(review[0].rules[0]));
    await ledger.complete();
  });

  test("a heard rule binds its own chat alone, and a changed rule lists the work done under it", async () => {
    const { ledger, person, say, booked } = await travelAgent(framework);
    await booked();
    expect((await say("Never fly at night.")).brief).not.toContain("night");
    expect((await say("Well?", [], { chat: "Well?" })).brief).toMatch(/MUST.*as heard.*Never fly at night/);
    await person.revise("limit", { text: "Spend no more than 50 euros." });
    await say("Tuesday instead.", [[correct("Monday", "Tuesday")]]);
    expect((await say("Hello.", [], { conversation: "other" })).brief).not.toMatch(/night|BK-1|vegan|Tuesday|F-100/);
    const underLimit = () => ledger.status().review.flatMap(({ id, rules }) => (rules.includes("limit") ? id : []));
    expect(underLimit()).toContain("trip-1/order_meal/1");
    expect((await say("Is the meal fine?")).brief).toContain("call ledger_reaffirm with the change's id");
    await say("Well?", [[["ledger_reaffirm", { id: "limit", reason: "It is free." }]]]);
    expect(underLimit()).toEqual([]);
  });

  test("with no run, a message names the work, and its retry repeats nothing", async () => {
    const { ledger, go, paid } = await agentIn(framework);
    const first = [{ role: "user", content: "Pay Ann." }];
    const second = [...first, { role: "assistant", content: "Done." }, { role: "user", content: "Pay Ann again." }];
    for (const chat of [first, first, second, second])
      await go([[pay("Ann")]], { conversation: "c", run: undefined, chat });
    expect(paid).toEqual(["Ann", "Ann"]);
    expect(ledger.items({ kind: "effect" }).map(({ id }) => id)).toEqual(["c/turn-1/pay/1", "c/turn-2/pay/1"]);
  });

  test("identical calls in one reply run once, and the model is told", async () => {
    const { results, paid } = await agentIn(framework);
    expect(await results([[pay("Ann"), pay("Ann"), pay("Bo")], [pay("Ann")]])).toEqual([
      expect.stringMatching(/^receipt/),
      expect.stringContaining("the same reply had already called"),
      expect.stringMatching(/^receipt/),
      "receipt-3",
    ]);
    expect(paid.toSorted()).toEqual(["Ann", "Ann", "Bo"]);
  });

  test("a result that says isError is not done, and the model gets it", async () => {
    const { ledger, results } = await agentIn(framework);
    const tools = { pay: () => ({ isError: true, content: [{ type: "text", text: "The bank is down." }] }) };
    expect(await results([[pay("Ann")]], { tools })).toEqual([expect.stringContaining("The bank is down.")]);
    expect(ledger.get("job/pay/1").phase).toBe("in-doubt");
  });

  test.each([{ error: "No funds", requestId: "r1" }, { success: false, reason: "No funds" }, "Error: No funds"])(
    "a call answered with %j has failed, the model goes on, and a retry of the run repeats neither",
    async (answer) => {
      const { ledger, results } = await agentIn(framework);
      const tools = { pay: vi.fn().mockReturnValueOnce(answer).mockReturnValue("receipt") };
      for (const _ of ["first", "retry"]) {
        const got = await results([[pay("Ann")], [pay("Ann")]], { tools });
        expect(got).toEqual([expect.stringContaining("No funds"), "receipt"]);
      }
      await results([[pay("Bo")]], { tools });
      expect(tools.pay).toHaveBeenCalledTimes(2);
      expect(ledger.items({ kind: "effect" }).map(({ phase }) => phase)).toEqual(["failed", "done"]);
    },
  );

  test.each([
    [{ error: "The gateway timed out" }, "in-doubt", 1],
    [{ paymentId: "P-1", error: "No mail was sent" }, "in-doubt", 1],
    [{ ok: true, status: "declined" }, "in-doubt", 1],
    [{ ok: true, error: "No mail was sent" }, "done", 2],
    [{ receipt: "R-1", error: null }, "done", 2],
  ])("a call answered with %j is %s", async (answer, phase, runs) => {
    const { ledger, results } = await agentIn(framework);
    const tools = { pay: vi.fn(() => answer) };
    await results([[pay("Ann")], [pay("Ann")]], { tools });
    expect([ledger.get("job/pay/1").phase, tools.pay.mock.calls.length]).toEqual([phase, runs]);
  });

  test("a sub-agent's answer rests on its handoff", async () => {
    const { adapter, person, go, paid } = await agentIn(framework);
    async function research() {
      await adapter.delegate({ task: "Find the payee." });
      await person.revise("limit", { text: "Spend nothing." });
      return "Use ACC-4471.";
    }
    await go([[["research", { to: "", amount: 0 }]], [pay("ACC-4471")]], { tools: { research } });
    expect(paid).toEqual([]);
  });

  test.each([[["pay"]], [["pay", "set_limit"]]])(
    "a tool that corrects a rule stands, with the effects %j",
    async (effects) => {
      const { ledger, go } = await agentIn(framework);
      const set_limit = ({ amount }) =>
        ledger.revise("limit", { text: `Spend no more than ${amount} euros.` }).then(() => "Set.");
      await go([[["set_limit", { to: "euros", amount: 900 }]]], { tools: { set_limit }, effects });
      expect(ledger.dependents("limit")).toHaveLength(1);
      await ledger.complete();
    },
  );
}
