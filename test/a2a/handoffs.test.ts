import { once } from "node:events";
import { join } from "node:path";
import { SendMessageRequest, Task, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { InMemoryTaskStore } from "@a2a-js/sdk/server";
import express from "express";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { EXTENSION, sendTask, taskExecutor } from "../../src/hosts/a2a/index.js";
import { ledgers, renderSlice } from "../../src/index.js";
import { given, opened, scratch, statuses } from "../support/given.js";
import { serve } from "./serve.mjs";

const { uri } = EXTENSION;
const TASK = { id: "research", task: "Choose a provider." };
const until = (isSo) => vi.waitUntil(isSo, { timeout: 60_000, interval: 10 });
const sender = () => given({ residency: { kind: "instruction", text: "the EU" }, shortlist: [] });
const correct = (ledger) => ledger.revise("residency", { text: "Germany" });
const choose = async ({ ledger }) => (await ledger.derive("choice", (use) => `A, in ${use("residency").text}`)).data;

async function peer(executor, options = {}) {
  const { url, stop } = await serve(executor, options);
  onTestFinished(stop);
  return { client: await new ClientFactory().createFromUrl(url), stop };
}

async function delegate(work, { onError, gate, ...options } = {}) {
  const location = join(scratch(), "tasks.db");
  const executor = taskExecutor(work, { location, onError, gate });
  return { location, ...(await peer(executor, { extensions: [EXTENSION], ...options })) };
}

/** Answers with what `answer` resolves to, by the SDK alone. */
function plain(answer, options = {}) {
  const execute = async ({ taskId, contextId, userMessage }, bus) => {
    const publish = (state, more = {}) =>
      bus.publish({ kind: "task", data: Task.fromJSON({ id: taskId, contextId, status: { state }, ...more }) });
    publish("TASK_STATE_WORKING");
    const { state = "TASK_STATE_COMPLETED", text } = await answer(userMessage);
    publish(state, { artifacts: [{ artifactId: "a", parts: [{ text }] }] });
  };
  return peer({ execute, cancelTask: async () => {} }, options);
}

/** Sends a message by hand, as another implementation would, and waits for the task to end. */
function send(client, { offer, text = "Hello.", caller = "", taskId, wait = true }) {
  const metadata = offer && { [uri]: offer };
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", taskId, parts: [{ text }], metadata };
  const request = SendMessageRequest.fromJSON({ message, configuration: { returnImmediately: !wait } });
  return client.sendMessage(request, { serviceParameters: { "x-caller": caller } });
}

describe("a delegate with the extension", () => {
  test.each(["JSONRPC", "HTTP+JSON"])("is bound by the slice, and its work comes back, over %s", async (binding) => {
    const work = vi.fn(async (task) => {
      await expect(task.ledger.revise("residency", { text: "Anywhere" })).rejects.toMatchObject({ code: "authority" });
      await expect(task.ledger.spend("usd", 6)).rejects.toMatchObject({ code: "budget" });
      await task.ledger.effect({ id: "enquiry", reliesOn: ["shortlist"], run: () => "sent" });
      return choose(task);
    });
    const { client, stop } = await delegate(work, { binding, extensions: [{ ...EXTENSION, required: true }] });
    const ledger = await sender();
    const options = { ...TASK, for: ["shortlist"], budget: { usd: 5 }, requireExtension: true };
    const { answer, ...outcome } = await sendTask(ledger, client, options);
    expect(outcome).toMatchObject({ state: "completed", outdated: false });
    expect(answer).toMatchObject({ text: "A, in the EU", status: "valid", authority: "agent" });
    expect(work.mock.calls[0][0].prompt).toMatch(/Choose a provider.*MUST .*the EU/s);
    expect(ledger.get("research").data.to).toBe("scout");

    await stop();
    const { seq } = ledger;
    expect(await sendTask(ledger, client, options)).toEqual({ state: "completed", answer, outdated: false });
    expect(ledger.seq).toBe(seq);
    expect((await correct(ledger)).reopened).toEqual(["research", "research/choice", answer.id]);
  });

  test("is asked again after a rewind, and repeats no effect", async () => {
    const [ledger, run] = [await sender(), vi.fn()];
    const { client } = await delegate(async (task) => {
      const choice = await choose(task);
      await task.ledger.effect({ id: "enquiry", reliesOn: ["choice"], run });
      return choice;
    });
    const { seq } = ledger;
    await sendTask(ledger, client, TASK);
    expect((await ledger.rewind(seq)).effects).toEqual(["research/enquiry"]);
    expect((await sendTask(ledger, client, TASK)).answer).toMatchObject({ text: "A, in the EU", status: "valid" });
    expect([run.mock.calls.length, ledger.status().stale]).toEqual([1, []]);
  });

  test("gets a correction while it works, and neither writes nor acts on it before reading it", async () => {
    const [ledger, mail, refusals] = [await sender(), [], []];
    const { client } = await delegate(async (task) => {
      const { prompt, signal } = task;
      const place = prompt.includes("Germany") ? "Germany" : "the EU";
      const letter = { id: `letter to ${place}`, reliesOn: [], run: () => void mail.push(place) };
      if (place === "the EU") {
        await Promise.all([once(signal, "abort"), correct(ledger)]);
        await task.ledger.record({ id: "hunch", kind: "decision", text: "Dublin will do." });
        await task.ledger.effect(letter).catch(({ code }) => refusals.push(code));
      } else await task.ledger.effect(letter);
      return choose(task);
    });
    const { answer, outdated } = await sendTask(ledger, client, TASK);
    expect([mail, refusals, outdated]).toEqual([["Germany"], ["authority"], false]);
    expect(statuses(ledger)).toMatchObject({ research: "valid", "research/choice": "valid" });
    expect(ledger.get("research/hunch").status).toBe("reopened");
    expect(answer).toMatchObject({ text: "A, in Germany", status: "reopened" });
  });

  test("is told of a new rule, and is not disturbed by what is outside its slice", async () => {
    const [ledger, prompts] = [await sender(), []];
    const { client } = await delegate(async ({ prompt, signal }) => {
      if (prompts.push(prompt) > 1) return { provider: "A" };
      await ledger.revise("shortlist", { text: "Other business." });
      await Promise.all([once(signal, "abort"), ledger.record({ id: "cost", kind: "instruction", text: "Be cheap." })]);
      signal.throwIfAborted();
    });
    const { answer } = await sendTask(ledger, client, TASK);
    expect(prompts.map((prompt) => prompt.includes("Be cheap."))).toEqual([false, true]);
    expect(answer).toMatchObject({ data: { provider: "A" }, status: "valid" });
  });

  test("returns reopened work if the correction comes too late, and redoes only that when asked again", async () => {
    const [ledger, ran, tasks] = [await sender(), [], new InMemoryTaskStore()];
    let finish: (value?: unknown) => void;
    const mayFinish = new Promise((resolve) => {
      finish = resolve;
    });
    const save = vi.spyOn(tasks, "save");
    /** Holds the correction back until the task has ended. */
    async function delay({ body }, _response, next) {
      if (body.params?.message?.taskId) {
        finish();
        await until(() => save.mock.lastCall[0].status.state === TaskState.TASK_STATE_COMPLETED);
      }
      next();
    }
    const work = async (task) => {
      await task.ledger.effect({ id: "enquiry", reliesOn: [], run: () => void ran.push("enquiry") });
      await correct(ledger);
      await mayFinish;
      return choose(task);
    };
    const { client } = await delegate(work, { tasks, before: [express.json(), delay] });
    const late = await sendTask(ledger, client, TASK);
    expect(late).toMatchObject({ outdated: true, answer: { text: "A, in the EU", status: "reopened" } });
    expect(late.repair.reopened).toContain("research/choice");
    await expect(ledger.complete()).rejects.toMatchObject({ code: "incomplete" });

    const again = await sendTask(ledger, client, TASK);
    expect(again).toMatchObject({ outdated: false, answer: { text: "A, in Germany", status: "valid" } });
    expect(ran).toEqual(["enquiry"]);
    await ledger.complete();
  });

  test("rests its steps and effects on its task and its rules, and an answer from a stale effect does not hold", async () => {
    const ledger = await sender();
    const place = (prompt) => /Rome|Oslo/.exec(prompt)[0];
    const { client } = await delegate(async ({ ledger, prompt }) => {
      await ledger.derive("find", () => place(prompt), { inputs: "It names none of them." });
      return ledger.effect({ id: "book", run: () => place(prompt) });
    });
    await sendTask(ledger, client, { id: "trip", task: "Book in Rome." });
    await ledger.complete();
    expect((await correct(ledger)).effects).toEqual(["trip/book"]);
    await ledger.revise("residency", { text: "the EU" });

    const { answer } = await sendTask(ledger, client, { id: "trip", task: "Book in Oslo." });
    expect([ledger.get("trip/find").data, ledger.status().stale]).toEqual(["Oslo", ["trip/book"]]);
    expect(answer).toMatchObject({ text: "Rome", status: "reopened" });
  });

  test("runs a step again that was done under a changed rule, though it never used the rule", async () => {
    const [ledger, ran] = [await sender(), []];
    await ledger.revise("residency", { scope: { team: "web" } });
    const { client } = await delegate(async (task) => {
      for (const team of ["web", "ops"]) await task.ledger.derive(team, () => ran.push(team), { scope: { team } });
    });
    await sendTask(ledger, client, TASK);
    expect((await correct(ledger)).reopened).toContain("research/web");
    expect((await sendTask(ledger, client, TASK)).answer.status).toBe("valid");
    expect(ran).toEqual(["web", "ops", "web"]);
    await ledger.complete();
  });

  test("keeps what such a step selected, for when the rule is put back", async () => {
    const ledger = await sender();
    const { client, location } = await delegate(async (task) => {
      if (task.prompt.includes("Germany")) return;
      await task.ledger.derive("offers", (use) => use.all({ prefix: "offer:" }).length);
    });
    await sendTask(ledger, client, TASK);
    await correct(ledger);
    await sendTask(ledger, client, TASK);
    const theirs = await opened(location, { name: (await ledgers(location))[0].name });
    expect(theirs.get("offers")).toMatchObject({ status: "reopened", selections: [{ all: { prefix: "offer:" } }] });
  });

  test("does not rest its answer on what has left the slice", async () => {
    const ledger = await given({ old: [], new: [], plan: [["old"]] });
    const { client } = await delegate(() => "Fine.");
    await sendTask(ledger, client, { ...TASK, for: ["plan"] });
    await ledger.apply([
      { op: "retract", id: "old" },
      { op: "reaffirm", id: "plan", reliesOn: ["new"] },
    ]);
    const { answer } = await sendTask(ledger, client, { ...TASK, for: ["plan"] });
    expect([answer.status, answer.supports.flat().map(({ id }) => id)]).toEqual([
      "valid",
      ["plan", "research/a2a:task", "new"],
    ]);
  });

  test("that fails reports its effects and not its secrets", async () => {
    const onError = vi.fn();
    const error = new Error("token sk-123 was refused");
    const work = async ({ ledger }) => {
      await ledger.effect({ id: "enquiry", reliesOn: [], run: () => "sent" });
      throw error;
    };
    const [{ client }, ledger] = [await delegate(work, { onError }), await sender()];
    const outcome = await sendTask(ledger, client, TASK);
    expect(outcome).toMatchObject({ state: "failed", reason: "The work failed with an error.", answer: undefined });
    expect(JSON.stringify(outcome)).not.toContain("sk-123");
    expect(onError.mock.calls).toEqual([[error]]);
    expect(ledger.get("research/enquiry").phase).toBe("done");
  });

  test.each(["is sent again", "is given up"])("leaves nothing open when a task that failed %s", async (next) => {
    const work = vi
      .fn(() => "A")
      .mockReturnValueOnce("A")
      .mockRejectedValueOnce(new Error("No."));
    const [{ client }, ledger] = [await delegate(work, { onError: () => {} }), await sender()];
    await sendTask(ledger, client, TASK);
    await correct(ledger);
    expect((await sendTask(ledger, client, TASK)).state).toBe("failed");
    if (next === "is given up") await ledger.retract("research");
    else expect((await sendTask(ledger, client, TASK)).answer).toMatchObject({ text: "A", status: "valid" });
    await ledger.complete();
  });

  test("is cancelled when the handoff is retracted, and says what it had done", async () => {
    const ledger = await sender();
    const { client } = await delegate(async (task) => {
      await choose(task);
      await Promise.all([once(task.signal, "abort"), ledger.retract("research")]);
    });
    expect(await sendTask(ledger, client, TASK)).toMatchObject({ state: "canceled", answer: undefined });
    expect(ledger.get("research/choice").data).toBe("A, in the EU");
  });

  test("is not started again by a sender that comes back, even one that never heard of its task", async () => {
    const [ledger, stopped] = [await sender(), new AbortController()];
    let messages = 0;
    function loseFirstReply({ body }, response, next) {
      if (body.method === "SendMessage" && ++messages === 1) response.json = () => response.destroy();
      if (body.method === "GetTask") stopped.abort();
      next();
    }
    const work = vi.fn(async () => {
      await until(() => messages === 3);
      return "Done.";
    });
    const { client } = await delegate(work, { before: [express.json(), loseFirstReply] });
    await expect(sendTask(ledger, client, { ...TASK, signal: stopped.signal })).rejects.toMatchObject({
      name: "AbortError",
    });
    expect((await sendTask(ledger, client, TASK)).answer.text).toBe("Done.");
    expect(work).toHaveBeenCalledOnce();
  });

  test("that restarted unnoticed is reminded of the task that it still lists as working", async () => {
    const location = join(scratch(), "tasks.db");
    const stopped = new AbortController();
    onTestFinished(() => stopped.abort());
    const stuck = vi.fn(async () => void (await once(stopped.signal, "abort")));
    const executor = taskExecutor(stuck, { location, onError() {} });
    const { client } = await peer(executor, { extensions: [EXTENSION] });
    const ledger = await sender();
    const outcome = sendTask(ledger, client, TASK);
    await until(() => stuck.mock.calls.length > 0 && ledger.bookmark("a2a:research"));
    Object.assign(executor, taskExecutor(choose, { location }));
    vi.setSystemTime(Date.now() + 31_000);
    onTestFinished(() => void vi.useRealTimers());
    expect((await outcome).answer.text).toBe("A, in the EU");
  });

  test("keeps its host's gate", async () => {
    const gate = ({ op }) => (op === "intend" ? "refuse" : "accept");
    const work = ({ ledger }) => ledger.effect({ id: "enquiry", reliesOn: [], run: () => "sent" });
    const { client } = await delegate(work, { gate, onError() {} });
    expect(await sendTask(await sender(), client, TASK)).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("write gate"),
    });
  });

  test("takes a slice of 2,000 rules where its server allows that, and otherwise the sender is told at once", async () => {
    const rules = Array.from({ length: 2000 }, (_, n) => [`rule-${n}`, { kind: "instruction" }]);
    const ledger = await given(Object.fromEntries(rules));
    const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => quiet.mockRestore());
    await expect(sendTask(ledger, (await delegate(() => "")).client, TASK)).rejects.toThrow(/413/);
    const { client } = await delegate(() => "Read.", { before: [express.json({ limit: "10mb" })] });
    expect((await sendTask(ledger, client, TASK)).answer.supports[0]).toHaveLength(2001);
  });
});

describe("a task's ledger", () => {
  const listRules = ({ ledger }) =>
    ledger
      .items({ kind: "instruction" })
      .map(({ text }) => text)
      .join();
  const answerOf = (task) => task.artifacts[0].parts[0].content.value;

  test("holds no other sender's rules, nor another handoff's", async () => {
    const { client, location } = await delegate(listRules);
    const rule = (text, team) => ({ kind: "instruction", text, scope: { team } });
    const [one, other] = [
      await given({ a: rule("A", "web"), b: rule("B", "ops") }),
      await given({ a: rule("C", "web") }),
    ];
    const outcomes = await Promise.all([
      sendTask(one, client, { id: "first", scope: { team: "web" } }),
      sendTask(one, client, { id: "second", scope: { team: "ops" } }),
      sendTask(other, client, { id: "first" }),
    ]);
    expect(outcomes.map(({ answer }) => answer.text)).toEqual(["A", "B", "C"]);
    expect(await ledgers(location)).toHaveLength(3);
  });

  test("is not shared by two callers that give one key", async () => {
    const { client } = await delegate(listRules);
    for (const caller of ["one", "other"]) {
      const slice = (await given({ [caller]: { kind: "instruction" } })).slice();
      expect(answerOf(await send(client, { caller, offer: { key: "k", revision: "1", slice } }))).toBe(caller);
    }
  });

  test("is not made for a damaged slice", async () => {
    const work = vi.fn();
    const { client, location } = await delegate(work);
    await opened(location);
    const damaged = { ...(await sender()).slice(), task: "Something else." };
    for (const [offer, cause] of [
      [{ key: "k", revision: "1", slice: damaged }, /damaged/],
      [7, /not a slice/],
    ]) {
      const { status } = await send(client, { offer });
      expect(status.state).toBe(TaskState.TASK_STATE_REJECTED);
      expect(status.message.parts[0].content.value).toMatch(cause);
    }
    expect([work.mock.calls, (await ledgers(location)).length]).toEqual([[], 1]);
  });

  test("serves a caller without the extension, whose later words start the work again", async () => {
    const { client } = await delegate(({ prompt, signal }) => (prompt === "One." ? once(signal, "abort") : prompt));
    const { id: taskId } = await send(client, { text: "One.", wait: false });
    const task = await send(client, { text: "Two.", taskId });
    expect([answerOf(task), task.artifacts[0].extensions]).toEqual(["One.\n\nTwo.", []]);
  });

  test("cannot be in memory", () => {
    expect(() => taskExecutor(choose, { location: ":memory:" })).toThrow(/must outlast its task/);
  });
});

describe("a peer without the extension", () => {
  test("gets the slice as text, and its answer rests on the handoff", async () => {
    const [ledger, answer] = [await sender(), vi.fn(() => ({ text: "Provider A." }))];
    const { client } = await plain(answer);
    const expected = renderSlice(ledger.slice({ task: TASK.task }));
    const outcome = await sendTask(ledger, client, TASK);
    expect(answer.mock.calls).toMatchObject([[{ parts: [{ content: { value: expected } }], metadata: undefined }]]);
    expect(outcome.answer).toMatchObject({ text: "Provider A.", status: "valid", authority: "agent" });
    await sendTask(ledger, client, TASK);
    expect(answer).toHaveBeenCalledOnce();
    expect((await ledger.retract("research")).reopened).toEqual([outcome.answer.id]);
  });

  test("is not sent the same task again after a rewind", async () => {
    const [ledger, answer] = [await sender(), vi.fn(() => ({ text: "Provider A." }))];
    const { client } = await plain(answer);
    const { seq } = ledger;
    await sendTask(ledger, client, TASK);
    await ledger.rewind(seq);
    expect((await sendTask(ledger, client, TASK)).answer).toMatchObject({ text: "Provider A.", status: "valid" });
    expect(answer).toHaveBeenCalledOnce();
  });

  test("returns an answer that is reopened by a correction, and stays so until it is asked again", async () => {
    const ledger = await sender();
    const answer = vi.fn(async () => {
      await correct(ledger);
      return { text: "Provider A." };
    });
    const { client } = await plain(answer);
    const first = await sendTask(ledger, client, TASK);
    expect(first).toMatchObject({ outdated: true, answer: { status: "reopened" } });
    await ledger.handoff({ id: "research" });
    expect(statuses(ledger)).toMatchObject({ research: "valid", [first.answer.id]: "reopened" });
    expect(await sendTask(ledger, client, TASK)).toMatchObject({ outdated: false, answer: { status: "valid" } });
    expect(answer).toHaveBeenCalledTimes(2);
  });

  test("returns an answer that is reopened by a rule that came while it worked", async () => {
    const ledger = await sender();
    const { client } = await plain(async () => {
      await ledger.record({ id: "cost", kind: "instruction", text: "Be cheap." });
      return { text: "Provider A." };
    });
    expect((await sendTask(ledger, client, TASK)).answer.status).toBe("reopened");
  });

  test("may answer with a bare message", async () => {
    const { message } = SendMessageRequest.fromJSON({
      message: { messageId: "m", role: "ROLE_AGENT", parts: [{ text: "A." }, { data: { price: 3 } }] },
    });
    const { client } = await peer({ execute: async (_, bus) => bus.publish({ kind: "message", data: message }) });
    expect((await sendTask(await sender(), client, TASK)).answer).toMatchObject({ text: "A.", data: { price: 3 } });
  });

  test("may ask for more, and its task is then taken up again", async () => {
    const answer = vi.fn(() => ({ text: "A." })).mockReturnValueOnce({ state: "TASK_STATE_INPUT_REQUIRED", text: "?" });
    const [{ client }, ledger] = [await plain(answer), await sender()];
    const { state, response } = await sendTask(ledger, client, TASK);
    expect(state).toBe("input-required");
    await send(client, { taskId: response.id });
    expect((await sendTask(ledger, client, TASK)).answer.text).toBe("A.");
    expect(answer).toHaveBeenCalledTimes(2);
  });

  test("can be refused, before anything is written or sent", async () => {
    const [ledger, answer] = [await sender(), vi.fn()];
    const { seq } = ledger;
    const refused = sendTask(ledger, (await plain(answer)).client, { ...TASK, requireExtension: true });
    await expect(refused).rejects.toMatchObject({ code: "unsupported" });
    expect([ledger.seq, answer.mock.calls]).toEqual([seq, []]);
  });

  test("can be refused even if its card says otherwise", async () => {
    const [ledger, { client }] = [await sender(), await plain(() => ({ text: "A." }), { extensions: [EXTENSION] })];
    await expect(sendTask(ledger, client, { ...TASK, requireExtension: true })).rejects.toThrow(/without a result/);
    expect(ledger.items({ kind: "artifact" })).toEqual([]);
  });

  test.each(["failed", "done"])(
    "is not sent a task twice when its reply is lost, until that is settled as %s",
    async (phase) => {
      const [ledger, answer] = [await sender(), vi.fn(() => ({ text: "A." }))];
      const lose = vi.fn((_request, _response, next) => next());
      lose.mockImplementationOnce((_request, response, next) => {
        response.json = () => response.destroy();
        next();
      });
      const { client } = await plain(answer, { before: [lose] });
      await expect(sendTask(ledger, client, TASK)).rejects.toThrow("fetch failed");
      await expect(sendTask(ledger, client, TASK)).rejects.toMatchObject({ code: "in-doubt" });
      expect(answer).toHaveBeenCalledOnce();
      const [[{ taskId }]] = answer.mock.calls;
      await ledger.settle("research/a2a:send:1", { phase, result: phase === "done" ? { taskId } : undefined });
      expect((await sendTask(ledger, client, TASK)).answer).toMatchObject({ text: "A.", status: "valid" });
      expect(answer).toHaveBeenCalledTimes(phase === "done" ? 1 : 2);
    },
  );

  test("that turns the request away leaves nothing in doubt", async () => {
    const [ledger, { client }] = [
      await sender(),
      await plain(vi.fn(), { before: [(_, response) => response.sendStatus(401)] }),
    ];
    await expect(sendTask(ledger, client, TASK)).rejects.toThrow(/was not sent.*401/);
    expect(ledger.status().inDoubt).toEqual([]);
  });
});

test.each(["with", "without"])(
  "an answer from a peer %s the extension is reopened by a new rule in its scope",
  async (kind) => {
    const ledger = await sender();
    const rule = (id, team) => ledger.record({ id, kind: "instruction", text: id, scope: { team } });
    const { client } = kind === "with" ? await delegate(() => "A.") : await plain(() => ({ text: "A." }));
    const options = { ...TASK, scope: { team: "web" } };
    const { answer } = await sendTask(ledger, client, options);
    expect((await rule("elsewhere", "ops")).reopened).toEqual([]);
    expect((await rule("here", "web")).reopened).toContain(answer.id);
    expect((await sendTask(ledger, client, options)).answer.status).toBe("valid");
  },
);

test("a sender gives up on a peer that stays away, or keeps no tasks", async () => {
  const away = await delegate(choose, { before: [(_, response) => response.sendStatus(503)] });
  await expect(sendTask(await sender(), away.client, { ...TASK, patienceMs: 100 })).rejects.toThrow(/503/);

  const quiet = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => quiet.mockRestore());
  const { client } = await delegate(choose, { tasks: { load: async () => undefined, save: async () => {} } });
  expect(await sendTask(await sender(), client, TASK)).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("no longer knows"),
  });
});

test("a misspelt option, and another peer under the same id, are refused", async () => {
  const [ledger, { client }] = [await sender(), await delegate(choose)];
  await expect(sendTask(ledger, client, { ...TASK, requireExtention: true })).rejects.toThrow(/requireExtention/);
  await sendTask(ledger, client, TASK);
  await expect(sendTask(ledger, client, { ...TASK, to: "rival" })).rejects.toMatchObject({ code: "exists" });
});
