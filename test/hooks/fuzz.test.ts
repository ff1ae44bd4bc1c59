import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { parseEvent } from "../../src/coding/hooks/event.js";
import { answer } from "../../src/coding/hooks/hook.js";
import { RelianceError } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { agent, contextOf } from "./agent.js";

const RUNS = Number(process.env.HOOK_RUNS ?? 40);
const NAMES = [
  "SessionStart",
  "SubagentStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
];
const PIECES = [
  ...["git push", "npm publish", "cat ", "sed -i ", "cd ", "sh -c ", "eval ", "a.txt", "..", "/", "<<EOF", "EOF", "#"],
  ...["rule: ", "rule r: ", "rule goal: ", "```", "<x>", "*** Update File: ", "## Rules", "- [file:", "__proto__"],
  ...[" ", "\n", "\r", "'", '"', "\\", "$(", "`", ";", "&&", ">", "\0", "\ud800", "\u2028", "x".repeat(1100)],
];

const words = fc.array(fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...PIECES) }, fc.string({ unit: "binary" })));
const text = words.map((pieces) => pieces.join(""));
const mostly = (arbitrary) => fc.oneof({ weight: 20, arbitrary }, fc.jsonValue(), fc.constant(undefined));
const path = fc.oneof(fc.constant("a.txt"), text);
const events = fc.record({
  hook_event_name: mostly(fc.constantFrom(...NAMES, "constructor")),
  session_id: mostly(fc.constantFrom("s1", "s2")),
  transcript_path: mostly(fc.constantFrom(null, "", "\0")),
  prompt: mostly(text),
  tool_name: mostly(fc.constantFrom("Bash", "Bash", "Read", "Edit", "apply_patch", "mcp__a__b")),
  tool_input: mostly(
    fc.record({
      command: fc.oneof(
        text,
        words,
        text.map((rest) => `git push;${rest}`),
      ),
      file_path: path,
    }),
  ),
  tool_use_id: mostly(fc.constantFrom("t1", "t2", "t3")),
  tool_response: fc.oneof(text, fc.jsonValue()),
  stop_hook_active: mostly(fc.boolean()),
  turn_id: fc.constantFrom(undefined, "t"),
});

/** What both hosts accept for an event. Only an unmet criterion may block, and only once. */
function validAnswer({ hook_event_name: name, stop_hook_active, turn_id }) {
  const said = z.string().min(1).max(10_000);
  const hookEventName = z.literal(name);
  const permissionDecision = z.literal(turn_id ? "deny" : "ask");
  const specific =
    name === "PreToolUse"
      ? z.strictObject({ hookEventName, permissionDecision, permissionDecisionReason: said })
      : z.strictObject({ hookEventName, additionalContext: said });
  if (name !== "Stop") return z.strictObject({ systemMessage: said, hookSpecificOutput: specific }).partial();
  return z.strictObject(stop_hook_active ? {} : { decision: z.literal("block"), reason: said });
}

test("any run of events gets valid answers or clear refusals, and leaves the rules readable", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(fc.tuple(events, fc.nat(3)), { minLength: 10 }), async (run) => {
    const { ledger, folder, write, send } = await agent();
    await ledger.record({ id: "goal", kind: "criterion", text: "Finish." });
    await ledger.record({ id: "first", kind: "instruction", text: "The first rule." });
    for (const [fields, content] of run) {
      write("a.txt", String(content));
      try {
        const event = parseEvent({ ...fields, cwd: folder });
        const said = event && (await answer(event));
        if (event) validAnswer(event).parse(said);
        seen.add(said?.decision ?? said?.hookSpecificOutput?.hookEventName);
      } catch (error) {
        // Only the event's own shape may be refused.
        if (!(error instanceof RelianceError && /^In the \S+ event, /.test(error.message))) throw error;
        seen.add("refusal");
      }
    }
    expect(contextOf(await send("SessionStart"))).toContain("The first rule.");
    await ledger.close();
  });
  await fc.assert(property, { seed: 6, numRuns: RUNS });
  expect([...seen]).toEqual(expect.arrayContaining(["block", "refusal", "PreToolUse", "UserPromptSubmit"]));
});

test("any bytes get an answer or one line of explanation, and never the exit code that blocks", () => {
  const { run } = cli();
  const json = fc.oneof(events, fc.jsonValue()).map((value) => JSON.stringify(value));
  const cut = fc.tuple(json, fc.nat(200)).map(([whole, length]) => whole.slice(0, length));
  const property = fc.property(fc.oneof(json, cut, fc.uint8Array()), (input) => {
    const { status, stdout, stderr } = run(["hook"], { input });
    // What looks like a call gets 0 even when it is refused.
    expect(stderr).toMatch(
      status === 0 ? /^$|^reliance: the hook failed\. .+\n$/ : /^reliance: the hook failed\. .+\n$/,
    );
    expect([0, 1]).toContain(status);
    if (stdout) validAnswer(JSON.parse(input)).parse(JSON.parse(stdout));
  });
  fc.assert(property, { seed: 6, numRuns: RUNS / 4 });
});

test.each(["'", '"', "\\", " ", "\n", "a;", "$(", "sh -c ", "<<a\n", "A=1 ", "```\n", "<a ", "rule ", "cd a;"])(
  "a megabyte of %j does not hang",
  async (piece) => {
    const { send, bash, prompt, phases } = await agent();
    const long = piece.repeat(1e6 / piece.length);
    await prompt(`rule x${long}.`);
    await send("PreToolUse", bash(`git push;${long}.`));
    expect(phases()).toEqual(["in-doubt"]);
  },
);
