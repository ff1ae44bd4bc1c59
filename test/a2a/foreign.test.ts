// Peers that are not made with the SDK, and answer as the protocol allows.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ClientFactory } from "@a2a-js/sdk/client";
import { expect, onTestFinished, test } from "vitest";
import { EXTENSION, sendTask } from "../../src/hosts/a2a/index.js";
import { given } from "../support/given.js";

const said = (text) => ({ messageId: "m", role: "ROLE_AGENT", parts: [{ text }] });
const taskIn = (state, message?, parts?) => ({
  id: "t",
  contextId: "c",
  status: { state: `TASK_STATE_${state}`, message: message && said(message) },
  artifacts: parts ? [{ artifactId: "a", parts }] : [],
});
const begun = (...task: Parameters<typeof taskIn>) => ({ result: { task: taskIn(...task) } });
const ANSWERED = { result: { message: said("40") } };
const busy = (status, wait) => ({
  status,
  headers: { "retry-after": wait },
  error: { code: -32000, message: "Busy." },
});

/** Gives these replies in turn. */
async function peer(replies, capabilities = {}) {
  const calls: { method: string; atMs: number }[] = [];
  const server = createServer(async (request, response) => {
    const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
    if (request.method !== "POST")
      return response.end(JSON.stringify({ name: "p", capabilities, supportedInterfaces }));
    const { id, method } = await json(request);
    calls.push({ method, atMs: Date.now() });
    const { status = 200, headers, ...body } = replies.shift();
    response.writeHead(status, headers).end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const [ledger, client] = [await given({}), await new ClientFactory().createFromUrl(url)];
  return { ledger, calls, send: (more = {}) => sendTask(ledger, client, { id: "job", task: "Add up.", ...more }) };
}

test.each([-32600, -32602, -32004, -32005, -32009])("a task refused with %i can be sent again", async (code) => {
  const { ledger, send } = await peer([{ error: { code, message: "No." } }, ANSWERED]);
  await expect(send()).rejects.toThrow("was not sent: No.");
  await expect(ledger.complete()).rejects.toThrow(/Failed.*job/);
  expect((await send()).answer.text).toBe("40");
  await ledger.complete();
});

test.each([-32603, -32006, -32050])("after the error %i the peer may be at work", async (code) => {
  const { send, calls } = await peer([{ error: { code, message: "Oops." } }]);
  await expect(send()).rejects.toMatchObject({ code: "in-doubt", message: expect.stringContaining("Oops.") });
  await expect(send()).rejects.toMatchObject({ code: "in-doubt" });
  expect(calls).toHaveLength(1);
});

test("a 503 may come after the task was taken, so it is sent again only once that is settled", async () => {
  const { ledger, send, calls } = await peer([busy(503, "0"), ANSWERED]);
  const doubt = { code: "in-doubt", advice: expect.stringContaining('Settle "job/a2a:send:1" as failed') };
  await expect(send()).rejects.toMatchObject(doubt);
  await expect(send()).rejects.toMatchObject(doubt);
  expect(calls).toHaveLength(1);
  await ledger.settle("job/a2a:send:1", { phase: "failed" });
  expect((await send()).answer.text).toBe("40");
  await ledger.complete();
});

const CSV = { raw: "MTUsMjU=", filename: "bills.csv", mediaType: "text/csv" };
const LINK = { url: "https://example.com/bills.pdf", filename: "bills.pdf" };

test.each([
  [[CSV], CSV],
  [[{ text: "15,25", filename: "bills.csv" }], { text: "15,25", filename: "bills.csv" }],
  [
    [LINK, { data: { sum: 40 } }, CSV],
    [{ sum: 40 }, LINK, CSV],
  ],
  [
    [{ ...CSV, raw: "QUFB".repeat(1_100_000) }, CSV],
    [{ filename: "bills.csv", mediaType: "text/csv", tooLarge: true, taskId: "t" }, CSV],
  ],
])("an answer's files are kept: %#", async (parts, data) => {
  const { send } = await peer([begun("COMPLETED", undefined, parts)]);
  await send();
  expect((await send()).answer.data).toEqual(data);
});

test.each([{ error: { code: -32007, message: "None." } }, { status: 401 }, busy(503, "3600")])(
  "an extended card that fails with %j blocks nothing",
  async (failure) => {
    const { send } = await peer([failure, ANSWERED], { extendedAgentCard: true });
    expect((await send()).answer.text).toBe("40");
  },
);

test.each([
  [undefined, { text: "It is 40." }],
  [[{ raw: "aGk=" }], { text: "It is 40." }],
  [[{ data: { sum: 40 } }], { text: "It is 40.", data: { sum: 40 } }],
  [[{ text: "15,25", filename: "bills.csv" }], { text: "15,25\nIt is 40." }],
  [[{ text: "15 + 25" }], { text: "15 + 25", provenance: { reason: "It is 40." } }],
])("the status message is kept beside the artifact %j", async (parts, answer) => {
  const { send } = await peer([begun("COMPLETED", "It is 40.", parts)]);
  await send();
  expect((await send()).answer).toMatchObject(answer);
});

test.each([
  ["a first message", [busy(429, "1"), ANSWERED], {}],
  ["an offer", [busy(503, "1"), ANSWERED], { extensions: [EXTENSION] }],
  ["a poll", [begun("WORKING"), busy(429, "1"), { result: taskIn("COMPLETED", "40") }], {}],
])("%s is repeated no sooner than Retry-After says", async (_, replies, capabilities) => {
  const { send, calls } = await peer(replies, capabilities);
  expect((await send()).answer.text).toBe("40");
  const [refused, repeated] = calls.slice(-2);
  expect(repeated.atMs - refused.atMs).toBeGreaterThanOrEqual(990);
});

test("a wait that is longer than the sender's patience is not begun", async () => {
  const { ledger, send, calls } = await peer([busy(429, new Date(Date.now() + 3_600_000).toUTCString())]);
  await expect(send()).rejects.toThrow("Busy.");
  expect([calls.length, ledger.status().inDoubt]).toEqual([1, []]);
});

test.each(["FAILED", "REJECTED", "CANCELED"])("a task that ends as %s holds up complete", async (state) => {
  const { ledger, send } = await peer([begun(state, "No bills."), ANSWERED]);
  await send();
  expect(ledger.status().failed).toMatchObject([{ id: "job", error: expect.stringContaining("No bills.") }]);
  await expect(ledger.complete()).rejects.toMatchObject({ code: "incomplete" });
  await send();
  await ledger.complete();
  expect(await ledger.verify()).toMatchObject({ ok: true });
});

async function answeredThenRefused(refusal) {
  const made = await peer([ANSWERED, refusal, ANSWERED]);
  await made.send();
  await made.ledger.record({ id: "rule", kind: "instruction", text: "Leave out tips." });
  await made.send().catch(() => {});
  await expect(made.ledger.complete()).rejects.toThrow(/Failed.*job/);
  return made;
}

test("retracting the handoff gives up the answer that a failed task was to replace", async () => {
  const { ledger } = await answeredThenRefused(begun("REJECTED"));
  await ledger.retract("job");
  await ledger.complete();
});

test.each([begun("REJECTED"), { error: { code: -32602, message: "No." } }])(
  "the same answer holds again when it comes after %j",
  async (refusal) => {
    const { ledger, send } = await answeredThenRefused(refusal);
    expect((await send()).answer).toMatchObject({ text: "40", status: "valid" });
    await ledger.complete();
  },
);

test("retracting the handoff gives up its failed task", async () => {
  const { ledger, send } = await peer([begun("FAILED")]);
  await send();
  await ledger.retract("job");
  expect((await ledger.complete()).failed).toEqual([]);
});
