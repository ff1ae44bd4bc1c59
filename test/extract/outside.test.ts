// Logs of hosts that have no reader of their own, and the two formats that any log can be converted to.
import { describe, expect, test } from "vitest";
import { extract, ingest, parseTranscript } from "../../src/hosts/transcripts/index.js";
import { opened } from "../support/given.js";
import { call, codex, jsonLines, outcomes, result, saidBy, transcriptOf, unreadIn, user } from "./runs.js";

const RULE = "Never reply at length.";

test.each([
  { ...user(RULE), injected: true },
  { ...user(RULE), display_kind: "internal_notification" },
  { ...user(RULE), metadata: { userVisible: false } },
  user([{ type: "text", text: RULE, synthetic: true }]),
  user(`<scratchpad>\nCovered.\n</scratchpad>\n<state_snapshot>\n${RULE}\n</state_snapshot>`),
  user(`${RULE}\n<state_snapshot>\nAll.\n</state_snapshot>`),
  user(`[ASYNC DELEGATION BATCH COMPLETE — d1]\n${RULE}`),
  user(`[IMPORTANT: Background process p1 exited (exit code 0).\nOutput:\n${RULE}]`),
  user(`Warning: apply_patch was requested via exec_command. ${RULE}`),
  user(`<vibe_warning>${RULE}</vibe_warning>`),
  user(`<memory-context>\n${RULE}\n</memory-context>`),
])("%j is not the user's word", (message) => {
  expect(saidBy("user", [message])).toEqual([]);
});

test.each([
  { ...user(RULE), injected: false, display_kind: "" },
  { ...user(RULE), display_kind: "steer" },
  user(`[VERY IMPORTANT]\n${RULE}`),
  user(`[IMPORTANT: read this] ${RULE}`),
  user(`<scratchpad>My notes.</scratchpad> ${RULE}`),
])("%j is the user's", (message) => {
  expect(saidBy("user", [message])).toEqual([expect.stringContaining(RULE)]);
});

test.each([
  ["<tool_error>bash failed\nReturn code: 2</tool_error>", "failed"],
  ["<user_cancellation>User cancelled the operation.</user_cancellation>", "refused"],
  ["<user_cancellation>Tool execution interrupted by user.</user_cancellation>", "running"],
  ["Tool execution not permitted.", "refused"],
  ["No.\n[Command finished with exit code 2]", "failed"],
  ["The log says: <tool_error>", "done"],
])("a call that returns %j is %s", (text, outcome) => {
  expect(outcomes([call("seed", {}), result(text)])).toEqual([`seed ${outcome}`]);
});

test.each([
  ["Browser Use rejected this action due to browser security policy.", "failed"],
  ["user rejected MCP tool call", "refused"],
  ["MCP tool call requires approval, but approval policy is never", "refused"],
  ["Error: no such tab", "failed"],
  ["Opened.", "done"],
])("an MCP tool of Codex's that returns %j, with no event, is %s", (text, outcome) => {
  const output = `Wall time: 2.4 seconds\nOutput:\n${JSON.stringify([{ type: "text", text }])}`;
  const lines = [
    codex.item({ type: "function_call", name: "js", arguments: "{}", call_id: "c" }),
    codex.item({ type: "function_call_output", call_id: "c", output }),
  ];
  expect(outcomes(jsonLines(lines))).toEqual([`js ${outcome}`]);
});

test("a file that the release misread records no effect a second time", async () => {
  const now = transcriptOf([
    call("seed", {}, "a"),
    result("<tool_error>No.</tool_error>", "a"),
    user("[ASYNC DELEGATION COMPLETE — d1]\nDone."),
    call("mail", {}, "b"),
    { ...result("Sent.", "b"), status: "error" },
    call("pay", {}, "c"),
  ]);
  const then = now.steps.map((step, at) => ({ ...step, ...[{}, { outcome: "done" }, { speaker: "user" }][at] }));
  const ledger = await opened();
  const { commands } = await extract({ ...now, steps: then });
  await ledger.apply(commands.map(({ session, unread, underRules, ...asReleased }) => asReleased));
  expect((await ingest(ledger, now)).repair.changed).toEqual([]);
});

describe("in Codex's log", () => {
  const said = (role, ...texts) => codex.item({ type: "message", role, content: texts.map((text) => ({ text })) });
  const older = (message) => codex.event({ type: "user_message", message });
  const newer = (text) => codex.event({ type: "item_completed", item: { type: "UserMessage", content: [{ text }] } });
  const reply = said("assistant", "Done.");

  test.each([older, newer])("only what an event marks as typed is the user's, as the file grows too", async (typed) => {
    const lines = [
      said("user", "Hello."),
      typed("Hello."),
      reply,
      said("user", RULE),
      said("user", "Go."),
      typed("Go."),
    ];
    expect([saidBy("user", jsonLines(lines)), saidBy("host", jsonLines(lines))]).toEqual([["Hello.", "Go."], [RULE]]);
    const ledger = await opened();
    for (const at of lines.keys()) await ingest(ledger, transcriptOf(jsonLines(lines.slice(0, at + 1))));
    expect(ledger.items().map(({ authority }) => authority)).toEqual(["user", "agent", "tool", "user"]);
  });

  test("a message is the user's with an image beside it, or from before events were logged", () => {
    const lines = [said("user", RULE), reply, said("user", "<image>", "</image>", "See."), newer("See."), reply];
    expect(saidBy("user", jsonLines(lines))).toEqual([RULE, expect.stringContaining("See.")]);
  });
});

test("a refusal names the ways in", () => {
  expect(() => parseTranscript('{"event":"start"}')).toThrow(/ATIF.*one chat to a line/);
});

describe("one chat to a line", () => {
  const system = { role: "system", content: "Be kind." };
  const chats = [
    { messages: [system, user("Never pay by card."), call("pay", { by: "cash" }), result("Paid.")] },
    { messages: [system, user("Pay the bill."), call("pay", { by: "card" }), result("Error: declined")] },
  ];

  test.each([jsonLines(chats), jsonLines(chats.map(({ messages }) => messages)), JSON.stringify(chats)])(
    "keeps each chat's rules and calls apart, and is recorded once",
    async (text) => {
      const ledger = await opened();
      await ingest(ledger, parseTranscript(text));
      const [[first, second], [rule]] = [ledger.items({ kind: "effect" }), ledger.items({ kind: "instruction" })];
      expect([first.phase, second.phase, second.provenance.source]).toEqual(["done", "failed", "transcript#1#2"]);
      expect([first, second].map(({ session }) => session === rule.session)).toEqual([true, false]);
      expect((await ingest(ledger, parseTranscript(text))).repair.changed).toEqual([]);
      const applied = await opened();
      await applied.apply((await extract(parseTranscript(text))).commands);
      expect(applied.items().map(({ id }) => id)).toEqual(ledger.items().map(({ id }) => id));
    },
  );

  test("shares transactions among chats, and still parts those that begin alike", async () => {
    const saying = (...texts) => ({ messages: [system, ...texts.map((text) => user(text))] });
    const apart = Array.from({ length: 20 }, (_, at) => saying(`Order ${at}.`));
    const ledger = await opened();
    await ingest(ledger, parseTranscript(jsonLines(apart)));
    expect([ledger.seq, ledger.sessions().length]).toEqual([2, 20]);
    await ingest(ledger, parseTranscript(jsonLines([saying("Order 0.", "Red."), saying("Order 0.", "Blue.")])));
    expect(ledger.sessions()).toHaveLength(21);
  });

  const refund = (...rest) => ({ messages: [user("Refund A-100."), call("refund", { order: "A-100" }), ...rest] });
  const [paid, declined, lost] = ["Refunded.", "Error: declined", "Error: timed out"].map((text) =>
    refund(result(text)),
  );
  const both = (...texts) => refund(call("mail", {}, "b"), result(texts[0]), result(texts[1], "b"));
  const phasesIn = (ledger) => ledger.items({ kind: "effect" }).map(({ phase }) => phase);

  test.each([
    [[paid, declined], "done failed"],
    [[declined, paid], "failed done"],
    [[lost, paid, declined, paid], "in-doubt done failed"],
    [[refund(), paid, declined], "done failed"],
    [[refund(user("Hello?")), paid, declined], "in-doubt done failed"],
    [[paid, refund(), refund(result("Refunded."), user("Thanks."))], "done"],
    [[both("Refunded.", "Sent."), both("Refunded.", "Error: no")], "done done failed"],
    [[both("Refunded.", "Sent."), both("Error: no", "Sent.")], "done done failed done"],
  ])("a call that is on record with another result is another call: %#", async (runs, phases) => {
    const [together, apart, applied] = [await opened(), await opened(), await opened()];
    const files = [...runs.map((run) => [apart, run]), [together, jsonLines(runs)]];
    for (const [ledger, file] of files) await ingest(ledger, transcriptOf(file));
    await applied.apply((await extract(transcriptOf(jsonLines(runs)))).commands);
    for (const ledger of [together, apart, applied]) {
      expect(phasesIn(ledger).join(" ")).toBe(phases);
      const { seq } = ledger;
      for (const run of runs.toReversed()) await ingest(ledger, transcriptOf(run));
      expect(ledger.seq).toBe(seq);
    }
  });

  test.each([
    [[paid], declined, ["done", "failed"]],
    [[declined], paid, ["failed", "done"]],
    [[refund(), chats[0]], paid, ["done", "done"]],
    [[paid, declined], declined, ["failed"]],
  ])("that holds beside what the release ingested, which stays as it is: %#", async (earlier, run, phases) => {
    const ledger = await opened();
    for (const each of earlier) {
      const { commands } = await extract(transcriptOf(each));
      const news = commands.filter(({ op, id }) => op !== "record" || !ledger.get(id));
      await ledger.apply(news.map(({ session, unread, underRules, ...asReleased }) => asReleased));
    }
    await ingest(ledger, transcriptOf(run));
    expect(phasesIn(ledger)).toEqual(phases);
  });

  test("names the lines that it cannot read", () => {
    const read = parseTranscript(`${jsonLines([...chats, { note: 1 }])}{"messages":[`);
    expect([read.chats.length, read.skipped]).toEqual([2, { unreadable: 1, unknown: 1 }]);
  });
});

describe("ATIF", () => {
  const trajectory = (steps, more?) => ({ schema_version: "ATIF-v1.7", agent: { name: "a" }, steps, ...more });
  const asks = (message, more?) => ({ source: "user", message, ...more });
  const acts = (calls, results, more?) => ({
    source: "agent",
    message: "",
    tool_calls: Object.entries(calls).map(([id, input]) => ({
      tool_call_id: id,
      function_name: "bash",
      arguments: input,
    })),
    observation: { results },
    ...more,
  });
  const [a, b] = [{ command: "./a" }, { command: "./b" }];

  test.each([
    [
      [{ source_call_id: "b", content: "Error: no" }, { source_call_id: "a" }],
      ["done", "failed"],
    ],
    [
      [{ content: "No.", extra: { tool_result_is_error: true } }, { content: "Yes." }],
      ["failed", "done"],
    ],
    [[{ source_call_id: "a", content: "Exit code: 2\nOutput:\nNo." }], ["failed", "open"]],
    [[{ content: "Error: one of them" }], ["running", "running"]],
  ])("gives the results %j to their calls", (results, [first, second]) => {
    expect(outcomes(JSON.stringify(trajectory([acts({ a, b }, results)])))).toEqual([`./a ${first}`, `./b ${second}`]);
  });

  test("takes only a person's steps for the user's, and puts a subagent after its call", () => {
    const child = trajectory([asks("Never test."), acts({ a: b }, [{ content: "Ok." }])], { trajectory_id: "t" });
    const refs = [{ trajectory_id: "t" }, { trajectory_path: "other.json" }];
    const steps = [
      asks(RULE),
      acts({ old: { command: "./old" } }, [], { is_copied_context: true }),
      acts({ a }, [{ source_call_id: "a", subagent_trajectory_ref: refs }]),
      {
        source: "system",
        message: "",
        observation: { results: [{ content: "In short." }] },
        extra: { context_management: { type: "compaction" } },
      },
    ];
    const read = transcriptOf(trajectory(steps, { subagent_trajectories: [child] }));
    expect(["user", "delegator", "summary"].map((who) => saidBy(who, read))).toEqual([
      [RULE],
      ["Never test."],
      ["In short."],
    ]);
    expect(read.steps.flatMap(({ input }) => input?.command ?? [])).toEqual(["./a", "./b"]);
    expect(unreadIn(read)).toEqual(["a subagent's trajectory that is in another file"]);
  });

  test("takes no rule from a harness, and no success from a terminal's screen", async () => {
    const keys = { a: { keystrokes: "./seed\n" }, b: { keystrokes: "git push\n" } };
    const run = trajectory([asks(RULE), acts(keys, [{ content: "The seeds are missing." }])], {
      agent: { name: "terminus-2" },
    });
    const ledger = await opened();
    await ingest(ledger, transcriptOf(run));
    expect(ledger.items({ kind: "instruction" })).toEqual([]);
    expect(ledger.items({ kind: "effect" })[1].phase).toBe("in-doubt");
    await expect(ledger.complete()).rejects.toThrow(/Read by no model/);
  });
});
