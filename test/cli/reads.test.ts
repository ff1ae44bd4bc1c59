import { DirectedGraph } from "graphology";
import { parse } from "graphology-gexf";
import { expect, test } from "vitest";
import { asJson, LAUNCH, shellWith, timeless, words } from "./shell.js";

test("--json prints exactly what the library returns", async () => {
  const shell = await shellWith(LAUNCH);
  const { ledger } = shell;
  await ledger.revise("region", { text: "Ship to the US too." });
  const then = await ledger.at(1);
  const answers = {
    status: ledger.status(),
    agenda: ledger.agenda(),
    "get rollout": ledger.get("rollout"),
    "items --kind decision --status reopened --scope region=EU": ledger.items({ kind: "decision" }),
    "versions region": ledger.versions("region"),
    "why announcement": ledger.why("announcement"),
    "log region --after 1": await ledger.history("region", { after: 1 }),
    "search ship eu": await ledger.search("ship eu"),
    "graph region --depth 1": ledger.toGraph({ around: "region", depth: 1 }).export(),
    "get region --at 1": then.get("region"),
    "at 1 items --kind instruction": then.items({ kind: "instruction" }),
  };
  for (const [line, answer] of Object.entries(answers)) expect(shell.json(words(line)), line).toEqual(asJson(answer));
});

test("an unknown id gets the near one", async () => {
  const shell = await shellWith(LAUNCH);
  for (const verb of ["get", "log"]) {
    expect(shell.run([verb, "regoin"])).toMatchObject({ status: 1, stderr: expect.stringContaining('mean "region"') });
  }
});

test("status says what is in force, what is reopened, and what to do next", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.revise("region", { text: "US too." });
  expect(shell.ok(["status"])).toBe(`3 items at seq 2: 1 valid, 2 reopened.

In force (1)
  region  must  US too.

Reopened, in the order to take them (2)
  rollout       ready    Frankfurt first.
  announcement  waiting  We open in Frankfurt.

Next
  Look at rollout again, then revise, reaffirm or retract it: reliance why rollout
`);
});

test("why is a tree, with old and new wording, alternatives, and the evidence for inferred edges", async () => {
  const inferred = { rule: "value", evidence: "Frankfurt is in both" };
  const shell = await shellWith({ ...LAUNCH, team: [], db: [[{ id: "rollout", inferred }, "region"], ["team"]] });
  await shell.ledger.revise("region", { text: "US too.", reason: "sales" });
  await shell.ledger.retract("team", { reason: "they left" });
  expect(timeless(shell.ok(["why", "db"]))).toBe(`db  reopened
├─ either all of
│  ├─ rollout  reopened  Frankfurt first.
│  │  │ inferred by value: Frankfurt is in both
│  │  └─ region  changed (v1 → v2)
│  │       was: Ship to the EU only.
│  │       now: US too.
│  │       changed by user at seq 2, TIME: sales
│  └─ region  changed (v1 → v2)  (see above)
└─ or team  retracted
     retracted by user at seq 3, TIME: they left
`);
});

test("why shows where two long texts differ, and names a cycle", async () => {
  const same = "word ".repeat(500);
  const shell = await shellWith({ long: { text: `${same}before` }, a: [["long"], ["b"]], b: [["a"]] });
  await shell.ledger.revise("long", { text: `${same}after` });
  expect(shell.ok(["why", "a"])).toMatch(/was: ….*before\n.*now: ….*after\n[^$]*a {2}reopened {2}\(a cycle/);
});

test("why prints a chain 25,000 deep in linear size, down to the change", async () => {
  const chain = Array.from({ length: 25_000 }, (_, n) => [`n${n}`, n ? [[`n${n - 1}`]] : []]);
  const shell = await shellWith(Object.fromEntries(chain));
  await shell.ledger.revise("n0", { text: "Something else." });
  const output = shell.ok(["why", "n24999"]);
  expect(new Set(output.match(/\bn\d+\b/g)).size).toBe(25_000);
  expect(output).toContain("now: Something else.");
  expect(output.length).toBeLessThan(25_000 * 60);
});

test("why draws each of 500 stacked diamonds once", async () => {
  const items = { top0: [] };
  for (let n = 1; n <= 500; n++) {
    const below = [[`top${n - 1}`]];
    Object.assign(items, { [`left${n}`]: below, [`right${n}`]: below, [`top${n}`]: [[`left${n}`, `right${n}`]] });
  }
  const output = (await shellWith(items)).ok(["why", "top500"]);
  expect(new Set(output.match(/(top|left|right)\d+/g)).size).toBe(1501);
  expect(output.split("\n").length).toBeLessThan(2 * 2000);
});

const HOSTILE =
  '\x1b[2J\x9b\x07\r\nFORGED\u2028\u202e"] --> x; click n0 %%{init}%% <b>&lt; `$$ fa:fa-x direction LR \\';

test("an item's words cannot drive a terminal, or pass for a line of ours", async () => {
  const everything = { text: HOSTILE, data: HOSTILE, reason: HOSTILE, source: HOSTILE, scope: { [HOSTILE]: HOSTILE } };
  const inferred = { rule: HOSTILE, evidence: HOSTILE };
  const shell = await shellWith({
    [HOSTILE]: { kind: "instruction", ...everything },
    b: [[{ id: HOSTILE, inferred }]],
  });
  const agent = shell.ledger.as({ name: HOSTILE, authority: "agent" });
  await agent.dispute(HOSTILE, { reason: HOSTILE });
  await agent.propose([{ op: "revise", id: HOSTILE, text: HOSTILE }], { id: HOSTILE, reason: HOSTILE });
  await agent.record({ id: "sent", kind: "effect", text: HOSTILE, phase: "in-doubt", error: HOSTILE });
  await agent.budget(HOSTILE, 1);
  const lines = [["revise", HOSTILE, "--text", `${HOSTILE}!`], ["get", HOSTILE], ["versions", HOSTILE], [HOSTILE]];
  for (const args of [
    ...lines,
    ...["resume", "why b", "log", "items", "search forged", "brief"].map((line) => words(line)),
  ]) {
    const { stdout, stderr } = shell.run(args);
    expect(stdout + stderr).toContain("FORGED");
    expect(stdout + stderr, args[0]).not.toMatch(/(?!\n)\p{Cc}|[\u2028\u202e]/u);
    expect(stdout, args[0]).not.toMatch(/^\s*FORGED/m);
  }
});

test("an item's words cannot break out of a diagram", async () => {
  const inferred = { rule: '"| x', evidence: HOSTILE };
  const shell = await shellWith({
    [HOSTILE]: [],
    "a\0": [[{ id: HOSTILE, inferred }]],
    "a\\u0000": [],
    constructor: [],
  });
  const draw = (format) => shell.ok(["graph", "--format", format]);

  const mermaid = draw("mermaid").trimEnd().split("\n");
  const label = String.raw`"(?:[\w .,'…-]|: |#\d+;|<br>)*"`;
  expect(mermaid).toHaveLength(1 + 4 + 1 + 3);
  for (const line of mermaid.slice(1, 6)) {
    expect(line).toMatch(new RegExp(String.raw`^  n\d(\[${label}\]:::holds| -->\|${label}\| n\d)$`));
  }

  const quoted = /"(?:[^"\\\n]|\\.)*"/g;
  expect(draw("dot").replace(quoted, "S").split("\n").slice(2)).toEqual([
    ...Array(4).fill("  S [label=S, fillcolor=S];"),
    "  S -> S [label=S];",
    "}",
    "",
  ]);

  const gexf = draw("gexf");
  const graph = parse(DirectedGraph, gexf);
  expect(gexf).not.toMatch(/(?!\n)\p{Cc}/u);
  expect([graph.order, graph.size]).toEqual([4, 1]);
  expect(graph.mapEdges((_, edge) => edge)).toMatchObject([{ rule: '"| x', current: true, set: 0 }]);
});

test("why says who disputed an item, what superseded it, and when it expired", async () => {
  const shell = await shellWith({
    quote: { expiresAt: "2020-01-01" },
    old: [],
    odd: [],
    a: [["quote", "odd"]],
    b: [["old"]],
  });
  await shell.ledger.record({ id: "new", kind: "decision", text: "x", supersedes: ["old"] });
  await shell.ledger.as({ name: "checker", authority: "agent" }).dispute("odd", { reason: "It looks wrong." });
  await shell.ledger.recheck();
  expect(timeless(shell.ok(["why", "a"]) + shell.ok(["why", "b"]))).toBe(`a  uncertain
├─ quote  unverified
│    expired at TIME
└─ odd  disputed
     disputed by checker (agent) at seq 3, TIME: It looks wrong.
b  reopened
└─ old  superseded
     superseded in favour of new by user at seq 2, TIME
`);
});

test("status does not say that nothing is waiting while a dispute or an unconfirmed rule is", async () => {
  const shell = await shellWith({ load: [], guess: { kind: "instruction", unverified: true } });
  await shell.ledger.dispute("load");
  expect(shell.ok(["status"])).toMatch(/Next\n.*load, which is disputed.*\n.*reliance confirm guess/);
});

test("a proof says that the item has other support, and an old wording is never called valid", async () => {
  const shell = await shellWith({ a: { text: "Frankfurt" }, b: [], c: [["a"], ["b"]] });
  expect(shell.ok(words("why c"))).toContain("It has 1 other support set: reliance get c");
  await shell.ledger.revise("a", { text: "Paris" });
  expect(shell.ok(words("search frankfurt"))).toContain("outdated (the latest is valid)");
});

test.each(["why x", "log x", "at 9"])("the refusal of %s does not speak of writing", async (line) => {
  const { status, stderr } = (await shellWith(LAUNCH)).run(words(line));
  expect([status, /written/.test(stderr)]).toEqual([1, false]);
});

test("a diagram that is too large for Mermaid comes with a way to make it smaller", async () => {
  const shell = await shellWith({
    root: [],
    ...Object.fromEntries(Array.from({ length: 501 }, (_, n) => [n, [["root"]]])),
  });
  expect(shell.run(["graph"])).toMatchObject({ status: 0, stderr: expect.stringContaining("501 edges") });
  expect(shell.run(words("graph --limit 100")).stderr).toBe("");
});

test("the approval that `rules` suggests is safe to paste, whatever the proposal is called", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.propose([{ op: "retract", id: "region" }], { id: "uk; echo deal" });
  expect(shell.ok(["rules"])).toContain("reliance approve 'uk; echo deal'");
});

test("a long call is listed with the end of each path", async () => {
  const folder = "/home/someone/projects/a-shop-with-a-long-name/packages/web";
  const text = `move ${JSON.stringify({ from: `${folder}/src/cart.js`, to: `${folder}/lib/cart.js` })}`;
  const shell = await shellWith({ call: { text, data: { tool: "move" } } });
  expect(shell.ok(["items"])).toContain('move {"from":"…/src/cart.js","to":"…/lib/cart.js"}');
});
