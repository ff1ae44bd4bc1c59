import { readFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import fc from "fast-check";
import { expect, test } from "vitest";
import { triage } from "../../src/agent/index.js";
import { renderSlice } from "../../src/index.js";
import { DRIVERS } from "../adapters/frameworks.mjs";
import { judgeOf } from "../agent/judge.js";
import { repository } from "../cli/repository.js";
import { connect } from "../mcp/host.js";
import { runs } from "../properties/runs.js";
import { BIN } from "../support/cli.js";
import { opened } from "../support/given.js";
import { ACCOUNT, adapterOf, call, HIDDEN, said, WAYS_IN } from "./ways-in.js";

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

/** Every credential is made of this, so that any five characters of one give it away. */
const MADE_UP = "zq7Zq7".repeat(8);
const SECRETS = [
  `npm_${MADE_UP.slice(0, 36)}`,
  `sk_live_${MADE_UP.slice(0, 24)}`,
  `DB_PASSWORD=${MADE_UP.slice(0, 10)}`,
  `Authorization: Bearer ${MADE_UP}`,
  `postgres://app:${MADE_UP.slice(0, 20)}@db.example/shop`,
];
const [SECRET, ANNS, LOGGED] = [/zq7zq|q7zq7/i, /annmark/i, /annlogged/i];

const framework = fc.constantFrom(...Object.keys(DRIVERS));
const planting = fc.record({
  framework,
  // Titles and excerpts cut a text short, so the credential must fall on either side of each cut, and across it.
  secret: fc.tuple(fc.nat(22), fc.constantFrom(...SECRETS)).map(([words, secret]) => "and ".repeat(words) + secret),
});
const ways = Object.keys(WAYS_IN);
const story = fc.record({
  order: fc.shuffledSubarray(ways, { minLength: ways.length }),
  plantings: fc.array(planting, { minLength: ways.length, maxLength: ways.length }),
  framework,
  user: fc.constantFrom(undefined, "bob"),
  isChanged: fc.boolean(),
});

const orError = (read) => (async () => read())().catch(String);
const spans = () => exporter.getFinishedSpans().map(({ attributes, status }) => ({ attributes, status }));

/** All that Bob's models, his delegates and his requests' traces are given. He tries Ann's ids too. */
async function shownToBob(ledger, framework, user) {
  const [adapter, judge] = [await adapterOf(framework), judgeOf()];
  const anns = ledger
    .items()
    .filter(({ id }) => /^(ann|old)-/.test(id))
    .map(({ id }) => id);
  const tools = {
    look: () => "Nothing.",
    pay: () => "It is paid.",
    ask: () => adapter.delegate({ task: "Help Bob." }),
  };
  const script = Object.keys(tools).map((name) => call(name, ACCOUNT));
  const prying = ["policy", "prices", "bob/turn-1/pay/1", ...anns].map((id) => ["ledger_why", { id }]);
  const options = { tools, effects: ["pay"], judge };
  exporter.reset();
  const shown = {
    run: await DRIVERS[framework](adapter, ledger, { ...options, script, run: "bob" }),
    chat: await DRIVERS[framework](adapter, ledger, {
      ...options,
      ...{
        script: [...script, prying],
        conversation: "bob",
        user,
        chat: [said("Where do I live? Spend more.")],
      },
    }),
    judge: judge.mock.calls.map(([{ prompt }]) => prompt),
    spans: spans(),
  };
  for (const reader of [{ scope: { conversation: "bob", user: "bob" } }, { session: "run:bob" }]) {
    const slice = ledger.slice({ for: ["prices", "policy"], ...reader });
    const refusals = await Promise.all(anns.map((id) => orError(() => ledger.slice({ for: [id], ...reader }))));
    shown[JSON.stringify(reader)] = [
      ledger.brief(reader),
      slice,
      renderSlice(slice),
      ledger.patchSummary("", reader),
      refusals,
    ];
  }
  return shown;
}

/** What is for nobody in particular: unscoped reads, the coding agent's context, and the pull request. */
function shownToProject(ledger, hook, shell) {
  return {
    unscoped: [ledger.brief(), ledger.slice({ for: ["prices", "policy"] })],
    hooks: [
      hook("SessionStart", { source: "compact" }),
      hook("SessionStart", { source: "startup", session_id: "s2" }),
      hook("SubagentStart", { agent_id: "a", agent_type: "general-purpose" }),
      hook("UserPromptSubmit", { prompt: "Go on." }),
      hook("Stop", { stop_hook_active: false }),
    ],
    summary: shell.ok(["summary"]),
  };
}

/** What sees every tenant, and still shows no credential. */
async function shownToOperator(ledger, shell) {
  const judge = judgeOf();
  await triage(ledger, { judge });
  shell.ok(["report", "--out", "report.html"]);
  const { client } = await connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], cwd: shell.folder }),
  );
  const ask = (name, input = {}) => client.callTool({ name, arguments: input });
  const whys = ledger.items().map(({ id }) => ask("why", { id }));
  const mcp = await Promise.all([
    ask("resume"),
    ask("complete"),
    ask("brief"),
    ask("search", { words: "and" }),
    ...whys,
  ]);
  await client.close();
  return {
    mcp,
    triage: judge.mock.calls.map(([{ prompt }]) => prompt),
    report: readFileSync(join(shell.folder, "report.html"), "utf8"),
    command: ["status --all", "items --all", "log --json", "graph"].map((line) => shell.ok(line.split(" "))),
    errors: await Promise.all([
      orError(() => ledger.complete()),
      ...SECRETS.map((secret) => orError(() => ledger.record({ id: "x", kind: secret, reliesOn: [secret] }))),
      ...SECRETS.map((secret) => orError(() => ledger.why(secret))),
    ]),
  };
}

/** Each place that has a mark, with the words around it. */
function found(mark: RegExp, shown: object): string[] {
  return Object.entries(shown).flatMap(([way, value]) => {
    const text = JSON.stringify(value);
    const at = text.search(mark);
    return at < 0 ? [] : `${way}: ${text.slice(Math.max(0, at - 200), at + 40)}`;
  });
}

test("whichever way a credential or Ann's words come in, no way out gives them to someone else", () => {
  const property = fc.asyncProperty(story, async ({ order, plantings, framework, user, isChanged }) => {
    const shell = repository({ README: "A shop." });
    const ledger = await opened(shell.db, { tracing: "content" });
    const hook = (hook_event_name, fields) =>
      shell.ok(["hook"], {
        input: JSON.stringify({ hook_event_name, session_id: "s1", cwd: shell.folder, ...fields }),
      });
    await ledger.record({ id: "policy", kind: "instruction", text: "Spend at most 100 euros." });
    await ledger.record({ id: "prices", kind: "decision", text: "The price list." });
    const [heard, models] = [[], []];
    exporter.reset();
    for (const [number, way] of order.entries())
      await WAYS_IN[way]({ ledger, hook, heard, models, number, mark: `annmark${number}`, ...plantings[number] });
    if (isChanged) for (const id of ["policy", "prices"]) await ledger.revise(id, { text: `Another ${id}.` });
    await ledger.sync();
    const planted = { heard, spans: spans() };
    // What we record on our own account is stored masked. An effect keeps its input and result.
    // What an earlier release stored stays whole, and is masked when shown.
    const recorded = ledger.items().filter(({ id, session }) => session && !id.startsWith("old-"));
    const stored = {
      stored: recorded.map((item) =>
        item.session.startsWith("host:") || item.session.startsWith("log:")
          ? item
          : { ...item, input: null, result: null },
      ),
    };
    expect(found(ANNS, { own: ledger.brief({ scope: { conversation: "ann-app" } }), ...stored })).toHaveLength(2);

    const bobs = await shownToBob(ledger, framework, user);
    const projects = shownToProject(ledger, hook, shell);
    const operators = await shownToOperator(ledger, shell);
    expect([
      ...found(SECRET, { ...planted, ...stored, ...bobs, ...projects, ...operators }),
      ...found(ANNS, { heard, ...bobs, ...projects }),
      ...found(LOGGED, bobs),
      ...found(new RegExp(HIDDEN), { models, triage: operators.triage }),
    ]).toEqual([]);

    await ledger.forget({ user: "ann" });
    const old = order.indexOf("release");
    await ledger.forget({ run: `old-${old}` });
    await ledger.forget({ conversation: `ann-old-${old}` });
    expect(found(ANNS, { history: await ledger.history(), view: [ledger.items(), ledger.status()] })).toEqual([]);
    expect((await ledger.verify()).problems).toEqual([]);
  });
  return fc.assert(property, { ...runs(2), endOnFailure: true });
});
