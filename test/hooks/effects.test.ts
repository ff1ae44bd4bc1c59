import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, decisionOf } from "./agent.js";

test("a call is in doubt until it reports, and then done", async () => {
  const { ledger, send, bash, phases } = await agent();
  const push = bash("git push");
  expect(await send("PreToolUse", push)).toEqual({});
  expect(phases()).toEqual(["in-doubt"]);
  await send("PostToolUse", { ...push, tool_response: { stdout: "", stderr: "main -> main" } });
  expect(ledger.items()).toMatchObject([
    { text: "git push", phase: "done", result: "main -> main", authority: "agent" },
  ]);
  expect(await send("PreToolUse", bash("git push"))).toEqual({});
});

test("after a crash the person is asked, until the earlier call is settled", async () => {
  const { ledger, send, bash, start, phases } = await agent();
  await send("PreToolUse", bash("npm publish"));
  expect(await start("resume")).toMatch(/May have happened.*\n.*npm publish/);
  const said = await send("PreToolUse", { ...bash("git push"), session_id: "s2" });
  expect(decisionOf(said)).toBe("ask");
  expect(said.hookSpecificOutput.permissionDecisionReason).toContain("npm publish");
  expect(await send("PreToolUse", bash("git status"))).toEqual({});
  await ledger.settle(ledger.status().inDoubt[0], { phase: "done" });
  expect(await send("PreToolUse", bash("git push"))).toEqual({});
  expect(phases()).toEqual(["done", "in-doubt"]);
});

test("a call that the person allowed is recorded when it reports", async () => {
  const { send, bash, use, phases } = await agent();
  await send("PreToolUse", bash("npm publish"));
  await use("Bash", { command: "git push" });
  expect(phases()).toEqual(["in-doubt", "done"]);
});

test("a call with no id, or with one used before, is still its own effect", async () => {
  const { send, bash, phases } = await agent();
  for (const tool_use_id of [undefined, undefined, "1", "1"]) {
    for (const name of ["PreToolUse", "PostToolUse"]) await send(name, { ...bash("git push"), tool_use_id });
  }
  expect(phases()).toEqual(["done", "done", "done", "done"]);
});

test("Codex, which cannot ask, is told to refuse", async () => {
  const { send, bash } = await agent();
  await send("PreToolUse", { ...bash("git push"), turn_id: "t" });
  expect(decisionOf(await send("PreToolUse", { ...bash("git push"), turn_id: "t" }))).toBe("deny");
});

test.each([
  ["cd app && git push", { error: "Exit code 1\n! [rejected]" }, "failed"],
  ["git push && npm test", { error: "Exit code 1" }, "in-doubt"],
  ["git push", { error: "Exit code 1\nThe remote end hung up unexpectedly" }, "in-doubt"],
  ["git push", { error: "Exit code 137" }, "in-doubt"],
  ["git push", { error: "", is_interrupt: true }, "in-doubt"],
  ["git push", { tool_response: { stdout: "", interrupted: true } }, "in-doubt"],
  ["git push", { tool_response: { stdout: "", backgroundTaskId: "b1" } }, "in-doubt"],
  ["git push", { tool_response: "Exit code: 1\nOutput:\nrejected" }, "failed"],
  ["git push", { tool_response: { stdout: "Exit code 1" } }, "done"],
])("%s that ends with %j is %s", async (command, ending, phase) => {
  const { send, bash, phases } = await agent();
  const call = bash(command);
  await send("PreToolUse", call);
  await send("error" in ending ? "PostToolUseFailure" : "PostToolUse", { ...call, ...ending });
  expect(phases()).toEqual([phase]);
});

test.each([
  ["reject", undefined],
  ["accept", "ask"],
])("a call whose permission was %s leaves the next with the decision %s", async (decision, next) => {
  const { send, bash, transcript } = await agent();
  const push = bash("git push");
  await send("PreToolUse", push);
  const content = [{ type: "tool_result", tool_use_id: push.tool_use_id, is_error: true }];
  writeFileSync(transcript, JSON.stringify({ message: { content }, permissionDecision: { decision } }));
  expect(decisionOf(await send("PreToolUse", bash("git push")))).toBe(next);
});

test("a project adds to the list and takes from it, and a broken list leaves the defaults", async () => {
  const { ledger, write, use, send, bash } = await agent();
  const irreversible = ["./deploy.sh", "git reset --hard", "mcp__pay__*", "!git push"];
  write(".reliance/hooks.json", `\ufeff${JSON.stringify({ irreversible })}\r\n`);
  for (const command of ["./deploy.sh prod", "git reset HEAD", "git reset HEAD --hard", "git push", "npm publish"]) {
    await use("Bash", { command });
  }
  await use("mcp__pay__charge", { cents: 5 });
  const texts = ledger.items().map(({ text }) => text);
  expect(texts).toEqual(["./deploy.sh prod", "git reset HEAD --hard", "npm publish", 'mcp__pay__charge {"cents":5}']);
  write(".reliance/hooks.json", '{"irreversable": []}');
  expect((await send("PreToolUse", bash("git push"))).systemMessage).toContain('Did you mean "irreversible"?');
  expect(ledger.status().inDoubt).toHaveLength(1);
});

test("edits and effects get suggested supports, so a correction finds them and leaves the rest", async () => {
  const { ledger, prompt, edit, use, write, start } = await agent();
  await prompt("rule tabs: Indent with tabs.");
  await prompt("Add the endpoint.\nrule region: Serve Europe only.");
  await prompt("Unrelated.", { session_id: "another" });
  await edit("api.ts", "export const zone = 1;");
  await use("Bash", { command: "git push" });
  const [edited, written] = ledger.items({ kind: "artifact" });
  const [push] = ledger.items({ kind: "effect" });
  const request = ledger.get("region").provenance.source;
  const reasons = ({ supports }) => Object.fromEntries(supports[0].map(({ id, inferred }) => [id, inferred.rule]));
  expect(reasons(edited)).toEqual({ [request]: "request" });
  expect(reasons(written)).toEqual({ region: "constraint" });
  expect(reasons(push)).toEqual({ [request]: "request", region: "constraint", [edited.id]: "tree" });

  write("api.ts", "reformatted");
  await start();
  expect(ledger.status()).toMatchObject({ agenda: [], stale: [] });
  expect(await ledger.revise("tabs", { text: "Spaces." })).toMatchObject({ reopened: [], effects: [] });
  expect(await ledger.revise("region", { text: "US too." })).toMatchObject({
    reopened: ["written:api.ts"],
    effects: [push.id],
  });
});

test("the question gives the command that settles the call, ready to paste", async () => {
  const { send, bash, ledger } = await agent();
  await send("PreToolUse", bash("git push"));
  const { permissionDecisionReason } = (await send("PreToolUse", bash("git push"))).hookSpecificOutput;
  expect(permissionDecisionReason).toContain(`reliance settle ${ledger.status().inDoubt[0]} done`);
});
