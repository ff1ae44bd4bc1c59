import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { given, scratch } from "../support/given.js";

// Each case is a script's variables, and then a step that writes to them. `VALUE` is what someone edits, and `id` names
// the step. `ask` stands for a model.

const INPUTS = {
  "a list of messages": ["const messages = [VALUE];", "messages.push(await ask(id)); return messages[0];"],
  "one that is replaced": ["let all = [VALUE];", "all = [...all, await ask(id)]; return all[0];"],
  "one that is also emptied": ["let all = [VALUE];", "if (id === 0) all = []; all.push(id); return all[0];"],
  "one in a request": [
    "const body = { messages: [VALUE] };",
    "body.messages.push(id); return [body].map((b) => b.messages[0]);",
  ],
  "one whose entries are timed": [
    "const all = [{ text: VALUE }];",
    "all.push({ at: Date.now() }); return all[0].text;",
  ],
  "a chat's history": [
    "class Chat { #all = [VALUE]; async say(text) { this.#all.push(text); return this.#all[0]; } } const chat = new Chat();",
    "return chat.say(id);",
  ],
  "a prompt that grows": ["let prompt = VALUE;", "prompt += id; return prompt.slice(0, 3);"],
  "a queue": ["const queue = [VALUE, VALUE, VALUE];", "return queue.shift();"],
  "a default": ["const config = { model: VALUE };", 'config.model ??= "small"; return config.model;'],
  "one that was missing": [
    'const config = VALUE === "one" ? {} : { model: VALUE };',
    'return (config.model ||= "small");',
  ],
  "one that is worked out": ["let model = VALUE;", "if (!model) model = String(id); return model;"],
  "a fallback": [
    "const bot = { model: VALUE };",
    'try { return await ask(bot.model); } catch { bot.model = "spare"; }',
  ],
  "a private one": [
    'class Bot { #model = VALUE; say() { const was = this.#model; if (!was) this.#model = "spare"; return was; } } const bot = new Bot();',
    "return bot.say();",
  ],
  "a row that is trimmed": ["const row = { text: VALUE + ' ' };", "row.text = row.text.trim(); return { ...row };"],
  "one that is translated": [
    "const row = { text: VALUE };",
    "const text = await ask(row.text); row.text = text; return text;",
  ],
  "a price": ["const row = { price: VALUE.length + 0.1 };", "row.price = Math.round(row.price); return row.price;"],
  "a total that is added to and returned": [
    "const order = { total: VALUE.length };",
    "order.total += await ask(0); return { ...order };",
  ],
  "one that is not named again": ["const order = { total: VALUE.length };", "return (order.total -= await ask(0));"],
  "a row that is added to": ["const row = { text: VALUE };", "return Object.assign(row, { ok: await ask(1) }).text;"],
  "one that loses a field": ["const row = { text: VALUE, raw: 1 };", "delete row.raw; return { ...row };"],
  "one whose column is worked out": [
    "const row = { text: VALUE };",
    'row[id + "!"] = await ask(row.text); return row.text;',
  ],
  "an instance that assigns to itself": [
    "class Bot { #text = VALUE; say(more) { Object.assign(this, more); return this.text(); } text() { return this.#text; } } const bot = new Bot();",
    "return bot.say({ id });",
  ],
  "a table with a default": [
    'const rates = new Map([["EUR", VALUE]]); const rate = (of) => { if (!rates.has(of)) rates.set(of, 1); return rates.get(of); };',
    'return rate("EUR");',
  ],
  "a field that is filled in if it is missing": [
    "const row = { country: VALUE };",
    "if (!row.country) row.country = await ask(id); return row.country;",
  ],
  "one that was missing before": [
    'const rows = { a: {}, b: {}, c: {} }; if (VALUE !== "one") for (const row of Object.values(rows)) row.country = VALUE;',
    "return (rows[id].country ??= await ask(id));",
  ],
  "a file that was loaded beforehand": [
    'const files = new Map([["p", VALUE]]); const load = (name) => { if (!files.has(name)) files.set(name, String(name)); return files.get(name); };',
    'return load("p");',
  ],
  "the same with a promise": [
    'const files = new Map(); const load = (name, read) => { if (!files.has(name)) files.set(name, read(name)); return files.get(name); }; await load("p", async () => VALUE);',
    'return load("p", ask);',
  ],
  "one under a key that is worked out": [
    "const cache = { A: ask(VALUE) };",
    "return (cache[id.toUpperCase()] ??= ask(id));",
  ],
  "a cache that was filled beforehand, under a key that is worked out": [
    "const cache = { A: VALUE };",
    "return (cache[id.toUpperCase()] ??= await ask(id));",
  ],
  "the same in a map whose entries are timed": [
    'const cache = new Map([["A", { text: VALUE }]]);',
    "const key = id.toUpperCase(); if (!cache.has(key)) cache.set(key, { text: id, at: Date.now() }); return cache.get(key).text;",
  ],
  "a cache that gains an entry which a step had missed": [
    'const cache = VALUE === "one" ? {} : { later: 1, B: VALUE };',
    "return (cache[id.toUpperCase()] ??= await ask(id));",
  ],
  "a cache that is read whole": [
    'const cache = VALUE === "one" ? { k: 1 } : { k: 1, more: VALUE };',
    'cache["K".toLowerCase()] ??= await ask(1); return Object.values(cache);',
  ],
  "a variable that is filled in if it is missing": ["let prompt = VALUE;", "return (prompt ??= await ask(id));"],
  "one that the clock would fill": ["const job = { since: VALUE };", "return (job.since ??= Date.now());"],
  "one that a method called now would": [
    "let mood = VALUE; const feed = { now: () => 1 };",
    "if (!mood) mood = feed.now(); return mood;",
  ],
  "the order of keys": [
    'const parts = VALUE === "one" ? { a: 1, b: 2 } : { b: 2, a: 1 };',
    "return Object.keys(parts);",
  ],
  "the same in a loop": [
    'const parts = VALUE === "one" ? { a: 1, b: 2 } : { b: 2, a: 1 };',
    "for (const key in parts) return key;",
  ],
};

const STATE = {
  "a sum": ["let spent = VALUE.length;", "spent = spent + 1; return spent;"],
  "a counter that is reset": ["let calls = VALUE.length;", "if (++calls > 9) calls = 0; return calls;"],
  "a budget": [
    "const usage = { tokens: VALUE.length };",
    'if (usage.tokens > 99) throw new Error("Spent."); usage.tokens += await ask(2); return id;',
  ],
  "a tally": [
    "const uses = { A: VALUE.length };",
    "const key = id.toUpperCase(); uses[key] = (uses[key] ?? 0) + 1; return uses[key];",
  ],
  "one that begins at nought": [
    'const uses = VALUE === "one" ? {} : { k: 7 }; const key = "k";',
    "if (!uses[key]) uses[key] = 0; uses[key]++; return id;",
  ],
  "a log of text": ["let text = VALUE;", "text += id; return 1;"],
  "the time of the last call": [
    "let last = VALUE.length;",
    "const now = Date.now(); const gap = now - last; last = now; return gap;",
  ],
  "a rate limit": [
    "const times = [VALUE.length];",
    "times.push(Date.now()); return times.filter((time) => time > 0).length;",
  ],
  "a session": [
    "const api = Object.assign(new (class {})(), { session: VALUE });",
    "let { session } = api; if (!session) api.session = session = await ask(1); if (id === 0) api.session = null; return session;",
  ],
  "a cache that was saved": [
    'const cache = VALUE === "one" ? {} : { A: "a", B: "b", C: "c", later: 1 };',
    "const key = id.toUpperCase(); cache[key] = cache[key] ?? String(id); return cache[key];",
  ],
  "one whose entries are compared": [
    'const cache = VALUE === "one" ? {} : { A: "a", B: "b", C: "c" };',
    'const key = id.toUpperCase(); if (!cache[key]) cache[key] = String(id); return cache[key] === "a";',
  ],
  "a limiter's queue": [
    "const waiting = [];",
    "waiting.push(id); await ask(1); return waiting.shift() && waiting.includes(0);",
  ],
  "a log that is saved": [
    'const usage = { log: [VALUE] }; const save = process.getBuiltinModule("fs").writeFileSync;',
    'usage.log.push(id); save(process.platform === "win32" ? "NUL" : "/dev/null", JSON.stringify(usage)); return 1;',
  ],
  "a cache that has what the steps left in it": [
    'const cache = new Map(VALUE === "one" ? [] : [["k", 1]]);',
    'let found = cache.get("k"); if (!found) { found = await ask(1); cache.set("k", found); } return found;',
  ],
  "an instance's log": [
    "class Bot { sent = []; say(text) { this.sent.push(text); return text; } } const bot = new Bot(); bot.say(VALUE);",
    "return [bot].map((each) => each.say(id));",
  ],
};

const AsyncFunction = (async () => {}).constructor;
const ask = async (text) => text;

/** Runs a script's steps, `times` over in one process, and gives their results and the ids of those that ran. */
async function play(ledger, [variables, body], value, { times = 1, together = false, ids = ["a", "b", "c"] } = {}) {
  const ran = [];
  const step = await new AsyncFunction(
    "ledger, VALUE, ask, ran",
    `${variables} return (id) => ledger.derive(id, async () => { ran.push(id); ${body} });`,
  )(ledger, value, ask, ran);
  let items = [];
  for (let time = 0; time < times; time++) {
    items = together ? await Promise.all(ids.map(step)) : [];
    if (!together) for (const id of ids) items.push(await step(id));
  }
  return { ran, results: items.map(({ data }) => data) };
}

describe.each([false, true])("a place that steps write to, and read (all at once: %s)", (together) => {
  test.each(Object.entries(INPUTS))("%s counts as the script made it", async (_, script) => {
    const ledger = await given();
    expect((await play(ledger, script, "one", { times: 2, together })).ran).toEqual(["a", "b", "c"]);
    expect((await play(ledger, script, "one", { together })).ran).toEqual([]);
    expect(await play(ledger, script, "three", { together })).toEqual(await play(await given(), script, "three"));
  });

  test.each(Object.entries(STATE))("%s reruns nothing", async (_, script) => {
    const ledger = await given();
    expect((await play(ledger, script, "one", { times: 2, together })).ran).toEqual(["a", "b", "c"]);
    expect((await play(ledger, script, "three", { together })).ran).toEqual([]);
  });
});

test.each([
  ...Object.keys(STATE),
  "a default",
  "one that was missing",
  "one that is worked out",
  "a fallback",
  "a table with a default",
])("%s does not stop a script that resumes", async (name) => {
  const [ledger, script] = [await given(), STATE[name] ?? INPUTS[name]];
  await play(ledger, script, "one", { ids: ["a"] });
  expect((await play(ledger, script, "one")).ran).toEqual(["b", "c"]);
});

test("a cache that the script edits between two calls counts", async () => {
  const ledger = await given();
  const cache = { A: { text: "old" } };
  const look = (id) =>
    ledger.derive(id, async () => {
      cache[id.toUpperCase()] ??= await ask({ text: id });
      return cache[id.toUpperCase()].text;
    });
  expect([(await look("a")).data, (await look("b")).data]).toEqual(["old", "b"]);
  cache.A.text = "new";
  expect((await look("a")).data).toBe("new");
});

test.each([
  ["a list's", "const rows = [VALUE, 2, 3].values();"],
  ["a generator", "const rows = (async function* () { yield* [VALUE, 2, 3]; })();"],
])("a step that closes over an iterator always runs: %s", async (_, variables) => {
  const ledger = await given();
  for (const value of ["one", "one", "three"])
    expect((await play(ledger, [variables, "return (await rows.next()).value;"], value)).results).toEqual([
      value,
      2,
      3,
    ]);
});

describe.each([
  ["a set", "const seen = new Set();", "if (seen.has(url)) return null; seen.add(url);"],
  [
    "a set, by a key that is worked out",
    "const seen = new Set();",
    "if (seen.has(url.trim())) return null; seen.add(url.trim());",
  ],
  [
    "a set that is logged too",
    "const seen = new Set(); const log = () => {};",
    "if (seen.has(url)) return null; log(url); seen.add(url);",
  ],
  ["a list", "const seen = [];", "if (seen.includes(url)) return null; seen.push(url);"],
  ["an object", "const seen = {};", "if (seen[url.trim()]) return null; seen[url.trim()] = true;"],
  ["a map of times", "const seen = new Map();", "if (seen.has(url)) return null; seen.set(url, Date.now());"],
  [
    "a set, by its size",
    "const seen = new Set();",
    "const { size } = seen; seen.add(url); if (seen.size === size) return null;",
  ],
  [
    "a map whose entries are only tested",
    "const seen = new Map();",
    "if (seen.get(url)) return null; seen.set(url, await String(id));",
  ],
  [
    "an object of such entries",
    "const seen = {};",
    "const old = seen[url.trim()]; if (old !== undefined) return null; seen[url.trim()] = await String(id);",
  ],
  [
    "a map that says who was first",
    "const seen = new Map();",
    "const first = seen.get(url); if (first) return first.id; seen.set(url, { id, at: Date.now() });",
  ],
  [
    "a helper that says so",
    "const seen = new Map(); const firstAt = (key, name) => { if (!seen.has(key)) seen.set(key, name); return seen.get(key); };",
    "if (firstAt(url, id) !== id) return null;",
  ],
  ["an object that keeps the first", "const first = {};", "if ((first[url] ??= id) !== id) return null;"],
  ["counts", "const counts = {};", "counts[url] = (counts[url] ?? 0) + 1; if (counts[url] > 1) return null;"],
  ["counts that are read as they rise", "const counts = {};", "counts[url] ??= 0; if (counts[url]++) return null;"],
  [
    "counts in a map",
    "const counts = new Map();",
    "counts.set(url, (counts.get(url) ?? 0) + 1); if (counts.get(url) > 1) return null;",
  ],
  ["a map", "const seen = new Map();", "if (seen.has(url)) return null; seen.set(url, id);"],
  [
    "a set of what is still wanted",
    'const wanted = new Set("xyz");',
    "if (!wanted.has(url)) return null; wanted.delete(url);",
  ],
])("steps that drop repeats with %s", (_, variables, check) => {
  const script = (ledger, urls) =>
    new AsyncFunction(
      "ledger, urls",
      `${variables} const kept = [];
      for (const [id, url] of Object.entries(urls)) kept.push((await ledger.derive(id, async () => { ${check} return true; })).data);
      return kept;`,
    )(ledger, urls);

  test.each([
    [
      { a: "x", b: "x" },
      { a: "y", b: "x" },
    ],
    [
      { a: "x", b: "y" },
      { a: "y", b: "y" },
    ],
    [{ a: "x", b: "x" }, { b: "x" }],
  ])("after %j, give for %j what a run from nothing gives", async (first, second) => {
    const ledger = await given();
    await script(ledger, first);
    const { seq } = ledger;
    await script(ledger, first);
    expect(ledger.seq).toBe(seq);
    expect(await script(ledger, second)).toEqual(await script(await given(), second));
  });

  test("are refused where a reused step has left no mark", async () => {
    const ledger = await given();
    await script(ledger, { a: "x" });
    await expect(script(ledger, { a: "x", b: "x" })).rejects.toThrow('"a" fills when it runs');
  });
});

test.each([
  "if (!warned.has(text)) { warned.add(text); log(text); }",
  "if (warned.has(text)) return; log(text); warned.add(text);",
  "if (!told[text]) { told[text] = true; log(text); }",
])("a warning that is given once does not stop a script that resumes: %s", async (body) => {
  const ledger = await given();
  const script = new AsyncFunction(
    "ledger, ids, log",
    `const [warned, told, ran] = [new Set(), {}, []]; const warn = (text) => { ${body} };
    for (const id of ids) await ledger.derive(id, () => { warn("Slow."); ran.push(id); return id; });
    return ran;`,
  );
  expect([await script(ledger, "a", () => {}), await script(ledger, "ab", () => {})]).toEqual([["a"], ["b"]]);
});

test.each([
  ["a queue", "const rows = [1, 2, 3];", "rows.shift()"],
  ["a position", "const rows = [1, 2, 3]; let at = 0;", "rows[at++]"],
  [
    "an iterator of the script's own",
    "const all = [1, 2, 3]; let at = 0; const rows = { next() { const row = all[at]; at += 1; return row; } };",
    "rows.next()",
  ],
])("a step that takes the next row of %s is not given that of a reused one", async (_, variables, next) => {
  const ledger = await given();
  const script = new AsyncFunction(
    "ledger, ids",
    `${variables} for (const id of ids) await ledger.derive(id, () => ${next});`,
  );
  await script(ledger, "a");
  await expect(script(ledger, "ab")).rejects.toThrow('"a" fills when it runs');
});

test("what the script changes between steps counts, and what the steps changed does not", async () => {
  const ledger = await given();
  const script = async (questions, fallsBack) => {
    const [ran, messages, bot] = [[], ["Be brief."], { model: "small" }];
    for (const [at, question] of questions.entries()) {
      if (question === "large") bot.model = question;
      else messages.push(question);
      await ledger.derive(`turn:${at}`, () => {
        ran.push(at);
        if (fallsBack) bot.model = "spare";
        return messages.push(`${bot.model} answers ${messages.at(-1)}`);
      });
    }
    return ran;
  };
  expect(await script(["a", "b", "c"], true)).toEqual([0, 1, 2]);
  expect(await script(["a", "b", "c"], true)).toEqual([]);
  expect(await script(["x", "b", "c"], true)).toEqual([0, 1, 2]);
  // Each of these must run its last step, which would not find the answers of the reused ones among the messages.
  for (const last of ["y", "large"])
    await expect(script(["x", "b", last], true)).rejects.toThrow('"turn:2" reads messages');
});

test("each call of a function has its own variable, though the steps of others are running", async () => {
  const ledger = await given();
  const tidy = async (id, text, waitMs) => {
    await new Promise((go) => setTimeout(go, waitMs));
    const item = await ledger.derive(id, async () => {
      await new Promise((go) => setTimeout(go, 30));
      text = text.trim();
      return text;
    });
    return item.data;
  };
  for (const last of ["old", "new"]) {
    expect(await Promise.all([tidy("a", ` ${last === "old"} `, 0), tidy("b", ` ${last} `, 10)])).toEqual([
      `${last === "old"}`,
      last,
    ]);
  }
  expect(await Promise.all([tidy("a", " false ", 0), tidy("b", " newer ", 10)])).toEqual(["false", "newer"]);
});

test("a module that a step loads counts by its file and those that it imports, and is not run to find out", async () => {
  const ledger = await given();
  const run = async (word, comment) => {
    const folder = scratch();
    writeFileSync(join(folder, "word.cjs"), `// ${comment}\nmodule.exports = "${word}";`);
    writeFileSync(join(folder, "say.cjs"), 'require("./job.cjs").loads++; exports.say = () => require("./word.cjs");');
    writeFileSync(
      join(folder, "job.cjs"),
      'exports.loads = 0; exports.run = (ledger) => ledger.derive("a", () => require("./say.cjs").say() + require("os").EOL);',
    );
    const job = createRequire(import.meta.url)(join(folder, "job.cjs"));
    const { data, changed, unseen } = await job.run(ledger);
    return { word: data.trim(), changed, unseen, loads: job.loads };
  };
  expect(await run("old", "One.")).toEqual({ word: "old", unseen: ["import(os)"], loads: 1 });
  expect(await run("old", "Two.")).toMatchObject({ word: "old", loads: 0 });
  expect(await run("new", "Two.")).toMatchObject({ word: "new", changed: ["import(./say.cjs)"] });
});

describe("a step that needs what another leaves in a variable", () => {
  /** Each has a first step that leaves something, and a second that reads it. */
  const SCRIPTS = {
    "a running summary": [
      'let summary = "";',
      "summary = await ask(summary + FIRST); return summary;",
      "summary = await ask(summary + SECOND); return summary;",
    ],
    "a chat": [
      "const all = [];",
      "all.push(await ask(all + FIRST)); return all.at(-1);",
      "all.push(await ask(all + SECOND)); return all.at(-1);",
    ],
    "a field": ["const row = {};", "row.gist = await ask(FIRST);", "return row.gist + SECOND;"],
    "a variable": ["let gist;", "gist = await ask(FIRST);", "return gist + SECOND;"],
    "a table of results": [
      'const results = {}; const key = "k";',
      "results[key] = await ask(FIRST);",
      "return Object.values(results) + SECOND;",
    ],
    "a list of results": ["const results = [];", "results.push(await ask(FIRST));", "return results + SECOND;"],
    "a variable that is filled without waiting": [
      "let gist;",
      "if (!gist) gist = String(FIRST);",
      "return gist + SECOND;",
    ],
    "a list that is": ["const all = [];", "all.push(FIRST);", "return all + SECOND;"],
    "settings that are loaded once": [
      "let all = null;",
      "all ??= { gist: await ask(FIRST) };",
      "return all?.gist + SECOND;",
    ],
    "a tally": [
      "const stats = { code: 0 };",
      "stats.code += FIRST.charCodeAt(0);",
      "return String.fromCharCode(stats.code) + SECOND;",
    ],
    "a set of results": ["const all = new Set();", "all.add(await ask(FIRST));", "return [...all] + SECOND;"],
  };
  const run = (ledger, [variables, first, second], FIRST, SECOND, between = "") =>
    new AsyncFunction(
      "ledger, ask, FIRST, SECOND",
      `${variables} const first = await ledger.derive("first", async () => { ${first} }); ${between}
      return (await ledger.derive("second", async () => { ${second} })).data;`,
    )(ledger, ask, FIRST, SECOND);

  test.each(Object.entries(SCRIPTS))(
    "%s: it follows that step, and is refused if that one was reused",
    async (_, script) => {
      const ledger = await given();
      expect([await run(ledger, script, "a", "b"), await run(ledger, script, "x", "b")]).toEqual(["ab", "xb"]);
      await expect(run(ledger, script, "x", "y")).rejects.toThrow(/"second" reads \w+.*"first" fills when it runs/);
      await expect(ledger.complete()).rejects.toThrow("second");
    },
  );

  test("a step that goes on from another is not reused once that one is left out", async () => {
    const ledger = await given();
    const script = (ids) =>
      new AsyncFunction(
        "ledger, ask, ids",
        `let summary = "", last;
        for (const id of ids) last = await ledger.derive(id, async () => (summary = await ask(summary + id)));
        return last.data;`,
      )(ledger, ask, ids);
    expect([await script("abc"), await script("abc"), await script("c")]).toEqual(["abc", "abc", "c"]);
  });

  test.each([
    ["a total", "let sum = 0;", "sum += 1;"],
    ["a list", "const sum = [];", "sum.push(id);"],
  ])(
    "%s that a reused step has not added to is refused, though another step has run since",
    async (_, variables, add) => {
      const ledger = await given();
      const script = (ids) =>
        new AsyncFunction(
          "ledger, ids",
          `${variables} for (const id of ids) await ledger.derive(id, () => { ${add} });
        return ledger.derive("report", () => String(sum));`,
        )(ledger, ids);
      await script("a");
      await expect(script("ab")).rejects.toThrow('"report" reads sum, which the step "a" fills');
    },
  );

  test("a variable that each turn of a loop has for itself carries nothing", async () => {
    const ledger = await given();
    for (const ids of ["a", "ab"]) {
      for (const id of ids) {
        let draft = "";
        const improve = async () => {
          draft = await ask(draft + id);
          return draft;
        };
        expect((await ledger.derive(id, improve)).data).toBe(id);
      }
    }
  });

  test("it runs if the script has put the value there, or the other step left none", async () => {
    const ledger = await given();
    const stored = ["const row = {};", "return (row.gist = await ask(FIRST));", "return row.gist + SECOND;"];
    for (const second of "bc")
      expect(await run(ledger, stored, "a", second, "row.gist = first.data;")).toBe(`a${second}`);
    const idle = ["const errors = [];", "if (!FIRST) errors.push(await ask(1));", "return errors + SECOND;"];
    for (const second of "bc") expect(await run(ledger, idle, "a", second)).toBe(second);
  });
});
