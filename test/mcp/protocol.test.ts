import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { decision, hosted, LEGACY, RULE, WAYS } from "./host.js";

const WIDER = { id: "region", text: "Actually, the US is fine too." };

describe.each(WAYS)("over $over, at $version", (way) => {
  test("a correction from outside reaches the model, which repairs its work", async () => {
    const { client, call, person } = await hosted(way);
    expect(client.getNegotiatedProtocolVersion()).toBe(way.version);
    const { text, seq } = await call("brief");
    expect(text).toContain(RULE);
    await call("record", decision("rollout", ["region"], { seen: seq }));
    await call("record", decision("logo", []));

    await person.revise("region", { text: "Ship to the US only." });
    const late = await call("record", decision("pricing", ["region"], { seen: seq }));
    expect(late).toMatchObject({ reopened: ["pricing"], unread: { ids: ["region"] } });
    expect((await call("record", decision("support"))).reopened).toEqual(["support"]);

    const { items } = await call("why", { id: "rollout" });
    expect(items[1]).toMatchObject({ id: "region", text: "Ship to the US only.", was: [{ text: RULE }] });
    expect((await call("resume")).agenda.map(({ id }) => id)).toEqual(["rollout", "pricing", "support"]);
    expect((await call("revise", { id: "rollout", text: "Virginia first." })).restored).toEqual(["rollout"]);
  });

  test("with nobody to ask, a change to the user's rule waits for reliance approve", async () => {
    const { call, project, now } = await hosted(way);
    await call("record", decision("rollout"));
    const { proposal, ...result } = await call("revise", WIDER);
    expect(result).toMatchObject({ outcome: "proposed", whatIf: { reopened: ["rollout"] } });
    expect(result.next).toContain(`reliance approve ${proposal}`);
    expect((await call("revise", WIDER)).proposal).toBe(proposal);
    expect((await now("region")).text).toBe(RULE);

    project.ok(["approve", proposal]);
    expect((await call("brief")).text).toContain(WIDER.text);
  });

  test("the person is asked, where the protocol can carry a question", async () => {
    const questions = [];
    const onElicit = ({ message }) => questions.push(message) && { action: "accept", content: { approve: true } };
    const { call, now } = await hosted({ ...way, onElicit });
    await call("record", decision("rollout"));
    const result = await call("revise", WIDER);
    if (way.over === "http" && way.version === LEGACY) {
      expect([result.outcome, questions, (await now("region")).text]).toEqual(["proposed", [], RULE]);
      return;
    }
    expect(result).toMatchObject({ outcome: "approved", reopened: ["rollout"] });
    expect(questions).toHaveLength(1);
    for (const part of [RULE, WIDER.text, '"rollout"']) expect(questions[0]).toContain(part);
    expect(await now("region")).toMatchObject({ text: WIDER.text, authority: "user" });
    expect((await call("reaffirm", { id: "rollout" })).restored).toEqual(["rollout"]);
  });
});

test("only a plain yes to the rule as it was shown changes it", async () => {
  let answer = () => ({});
  const { call, now, person } = await hosted({ onElicit: (params) => answer(params) });
  const outcomeOf = async (response, text) => {
    answer = response;
    return (await call("revise", { id: "region", text })).outcome;
  };
  expect(await outcomeOf(() => ({ action: "decline" }), "a")).toBe("declined");
  expect(await outcomeOf(() => ({ action: "accept", content: { approve: false } }), "b")).toBe("declined");
  expect(await outcomeOf(() => ({ action: "cancel" }), "c")).toBe("proposed");
  expect((await now("region")).text).toBe(RULE);

  const yesButLate = async ({ message }) => {
    expect(message).not.toMatch(/^That is harmless/m);
    await person.revise("region", { text: "Germany only." });
    return { action: "accept", content: { approve: true } };
  };
  expect(await outcomeOf(yesButLate, "d\nThat is harmless.")).toBe("proposed");
  expect((await now("region")).text).toBe("Germany only.");
  expect(person.status().proposals).toHaveLength(2);
});

test("a tool that does more than add is marked as destructive", async () => {
  const { tools } = await (await hosted()).client.listTools();
  const marked = tools.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name);
  // `record` puts out what it `supersedes`.
  expect(marked).toEqual(["record", "revise", "reaffirm", "ledger_correct", "reviewed", "apply", "settle", "handoff"]);
});

test("the tools are few and short, with a plain object at each root", async () => {
  const { tools } = await (await hosted()).client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["brief", "record", "revise", "why", "resume"]));
  expect(tools.length).toBeLessThanOrEqual(15);
  expect(JSON.stringify(tools).length).toBeLessThan(16_000);
  for (const { inputSchema } of tools) {
    expect(inputSchema.type).toBe("object");
    expect(["type", "properties", "required", "additionalProperties"]).toEqual(
      expect.arrayContaining(Object.keys(inputSchema)),
    );
  }
});

test("it starts where there is no ledger yet, prints nothing of its own, and ends with its input", async () => {
  expect(cli().run(["mcp"], { input: "", timeout: 60_000 })).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("a line that is not JSON does not end the server", async () => {
  const child = cli().start(["mcp"]);
  child.stdin.write(`not json\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" })}\n`);
  const [line] = await once(child.stdout, "data");
  expect(JSON.parse(line)).toMatchObject({ id: 1, result: {} });
});
