import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { ingest } from "../../src/hosts/transcripts/index.js";
import { agentIn, pay } from "../adapters/agent.js";
import { agent, decisionOf } from "../hooks/agent.js";
import { opened } from "../support/given.js";
import { logOf } from "./log.js";

const titlesOf = (ledger, kind) => ledger.items({ kind }).map(({ title }) => title);
const promptsIn = (ledger) => ledger.items({ kind: "observation" }).filter(({ authority }) => authority === "user");

async function through({ send }, call, ending = { tool_response: { stdout: "ok" } }) {
  await send("PreToolUse", call);
  await send("error" in ending ? "PostToolUseFailure" : "PostToolUse", { ...call, ...ending });
  return { ...call, result: ending.error ?? "ok", is_error: "error" in ending };
}

test("a prompt, a rule, an edit and a push seen by the hooks and then by ingest are one item each", async () => {
  const host = await agent();
  const { ledger, prompt, write, call, bash, folder } = host;
  const request = "Fix the cart.\nrule: Never touch the vendor folder.";
  await prompt(request);
  write("src/cart.js", "1");
  const edit = await through(host, call("Write", { file_path: join(folder, "src/cart.js"), content: "1" }));
  await prompt("yes");
  const push = await through(host, bash("git push origin main"));
  await prompt("yes");
  const log = logOf([request, edit, "yes", push, "yes", "yes"]);
  await ingest(ledger, log);
  expect(titlesOf(ledger, "effect")).toEqual(["git push origin main"]);
  expect(titlesOf(ledger, "artifact")).toEqual(["Edit src/cart.js", "Wrote src/cart.js"]);
  expect(titlesOf(ledger, "instruction")).toEqual(["Never touch the vendor folder."]);
  expect(promptsIn(ledger).map(({ text }) => text)).toEqual([request, "yes", "yes", "yes"]);

  const { seq } = await ledger.redact(promptsIn(ledger)[0].id);
  await ingest(ledger, log);
  expect(ledger.seq).toBe(seq);
  await ingest(ledger, logOf([push], "another session"));
  expect(titlesOf(ledger, "effect")).toHaveLength(2);
});

test.each([undefined, "ok"])("a push that ingest saw first, with the result %j, is the hooks' too", async (result) => {
  const { ledger, send, bash, phases } = await agent();
  const push = bash("git push");
  await ingest(ledger, logOf(["Ship it.", { ...push, result }]));
  expect(await send("PreToolUse", push)).toEqual({});
  await send("PostToolUse", { ...push, tool_response: { stdout: "ok" } });
  expect(phases()).toEqual(["done"]);
});

test("calls that share an id are told apart by what they run, and then by their order", async () => {
  const host = await agent();
  const numberedOne = (command) => ({ ...host.bash(command), tool_use_id: "1" });
  const calls = [];
  for (const command of ["rm a", "git push", "npm publish", "git push"])
    calls.push(await through(host, numberedOne(command)));
  await ingest(host.ledger, logOf(calls));
  expect(titlesOf(host.ledger, "effect")).toEqual(["git push", "npm publish", "git push", "rm a"]);
});

test.each(["git push && npm test", "./deploy.sh && npm test"])("ingest does not lift the doubt on %s", async (line) => {
  const host = await agent();
  host.write(".reliance/hooks.json", '{"irreversible": ["./deploy.sh"]}');
  await ingest(host.ledger, logOf([await through(host, host.bash(line), { error: "Exit code 1" })]));
  expect(host.phases()).toEqual(["in-doubt"]);
  expect(decisionOf(await host.send("PreToolUse", host.bash("git push")))).toBe("ask");
});

test("an ingested call is not by the user who ingested it", async () => {
  const { ledger, bash } = await agent();
  await ingest(ledger, logOf([bash("git push")]));
  expect(ledger.items()).toMatchObject([{ authority: "agent", provenance: { actor: { name: "ingest" } } }]);
});

test("an adapter's items have titles, and its to-do list is not work to redo", async () => {
  const { go, ledger, person } = await agentIn("ai");
  const tools = { get_invoice: () => "INV-2041", write_todos: () => "Noted." };
  await person.record({ id: "ask", kind: "observation", authority: "user", text: "Pay acme." });
  const [, input] = pay("acme");
  await go([[["write_todos", input]], [["get_invoice", input]], [pay("acme")]], { tools });
  const [, , todos, invoice, payment] = ledger.items();
  expect([todos, invoice, payment].map(({ title }) => title)).toEqual([
    "write_todos returned: Noted.",
    "get_invoice returned: INV-2041",
    "pay: acme, 120",
  ]);
  expect((await person.retract("ask")).reopened).toEqual([invoice.id]);
});

test("one story gives the same items by adapter, hook and transcript", async () => {
  const request = "Ship the cart. Never skip the tests.";
  const push = { command: "git push origin main" };
  /** All but ids, scopes and where each came from. Only a transcript has results apart from their calls. */
  const contents = (ledger) => {
    const items = ledger.items().filter(({ session, authority }) => session && authority !== "tool");
    const grounds = ({ supports }) => supports.flat().map(({ id, inferred }) => [ledger.get(id).text, inferred.rule]);
    return items.map((item) => {
      const { kind, title, authority, heard, phase, input, underRules } = item;
      return { kind, title, authority, heard, phase, input, isWork: underRules !== undefined, grounds: grounds(item) };
    });
  };

  const host = await agent();
  await host.prompt(request);
  const call = await through(host, host.bash(push.command));
  const logged = await opened();
  await ingest(logged, logOf([request, call]));
  const { ledger, go } = await agentIn("ai");
  await ledger.retract("limit");
  const tools = { Bash: Object.assign(() => "ok", { schema: z.object({ command: z.string() }) }) };
  await go([[["Bash", push]]], { conversation: "c", chat: request, tools, effects: ["Bash"] });

  expect(contents(ledger).map(({ kind, grounds }) => [kind, grounds.length])).toEqual([
    ["observation", 0],
    ["instruction", 1],
    ["effect", 2],
  ]);
  expect(contents(host.ledger)).toEqual(contents(ledger));
  expect(contents(logged)).toEqual(contents(ledger));
});
