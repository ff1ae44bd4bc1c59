import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Document } from "@langchain/core/documents";
import { SimpleChatModel } from "@langchain/core/language_models/chat_models";
import { ChatPromptTemplate, PromptTemplate } from "@langchain/core/prompts";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { Agent, OpenAIChatCompletionsModel } from "@openai/agents";
import { defaultSettingsMiddleware, Output, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import * as z3 from "zod/v3";
import { given, opened } from "../support/given.js";
import { refusal } from "./support.js";

/** Asks for a step once for each value, and gives the causes of each run after the first, or `null` for a reuse. */
async function reruns(make, ...values) {
  const ledger = await given();
  const causes = [];
  for (const value of values) {
    const { seq } = ledger;
    const { changed } = await ledger.derive("step", await make(value));
    const events = (await ledger.history(undefined, { after: seq })).flatMap((each) => each.events);
    causes.push(events.some(({ type }) => type === "leased") ? changed : null);
  }
  return causes.slice(1);
}

const setEnv = (name, value) => {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
};
/** Takes a value whole, as a package would. */
const keep = (value) => [value].length;
const evaluated = (source) => new Function(`return ${source}`)();

class Client {
  #model;
  calls = 0;
  constructor(model, unread) {
    this.#model = model;
    this.unread = unread;
  }
  #name() {
    return this.#model;
  }
  get label() {
    return `${this.#name()}!`;
  }
  ask() {
    this.calls++;
    return this.#name();
  }
}

class OwnModel extends SimpleChatModel {
  calls = 0;
  _llmType() {
    return "own";
  }
  async _call() {
    this.calls++;
    return this.effort;
  }
}

// Each case is a step made from a value, and the name that `why` gives when that value differs.
const COUNTED = {
  "a constant": [(PROMPT) => () => PROMPT, "PROMPT"],
  "a format": [
    (value, money = new Intl.NumberFormat("en", { minimumIntegerDigits: value.length })) =>
      () =>
        money.format(5),
    "money",
  ],
  "what a logger of its own collects": [
    (note) => () => {
      const lines = [];
      const log = (line) => lines.push(line);
      log(note);
      return lines;
    },
    "note",
  ],
  "a setting": [
    (model, config = { model }) =>
      () =>
        config.model,
    "config.model",
  ],
  "a destructured setting": [
    (model, config = { llm: { model } }) =>
      () => {
        const {
          llm: { model: name },
        } = config;
        return name;
      },
    "config.llm.model",
  ],
  "a document": [
    (text, docs = { a: text }, id = "a") =>
      () =>
        docs[id],
    "docs[id]",
  ],
  "an entry of a map": [
    (text, docs = new Map([["a", text]]), id = "a") =>
      () =>
        docs.get(id),
    "docs.get(id)",
  ],
  "a list that is searched": [
    (text, rows = [{ text }]) =>
      () =>
        rows.find((row) => row.text),
    "rows",
  ],
  "a key that is worked out": [
    (text, docs = { a: text }) =>
      () =>
        docs["A".toLowerCase()],
    "docs",
  ],
  "a key into a cache": [
    (id, cache = {}) =>
      () =>
        (cache[id] ??= 1),
    "id",
  ],
  "a set": [
    (text, set = new Set([text])) =>
      () => [...set],
    "set",
  ],
  "a date": [
    (text, day = new Date(text.length)) =>
      () =>
        day.getTime(),
    "day",
  ],
  "a pattern": [
    (text, pattern = new RegExp(text)) =>
      () =>
        pattern.test("one"),
    "pattern",
  ],
  bytes: [
    (text, bytes = Buffer.from(text)) =>
      () =>
        bytes.toString(),
    "bytes",
  ],
  "a URL": [
    (text, url = new URL(`https://example.com/${text}`)) =>
      () =>
        url.pathname,
    "url",
  ],
  "a value in a ring": [
    (text, ring = { text }) => {
      ring.self = ring;
      return () => Object.keys(ring);
    },
    "ring",
  ],
  "a variable of the environment": [
    (text) => {
      setEnv("MODEL", text);
      return () => process.env.MODEL;
    },
    "process.env.MODEL",
  ],
  "one that a helper names": [
    (text, env = (name) => process.env[name]) => {
      setEnv("MODEL", text);
      return () => env("MODEL");
    },
    "process.env[…]",
  ],
  "a helper's code": [
    (text, helper = evaluated(`() => "${text}"`)) =>
      () =>
        helper(),
    "helper",
  ],
  "a helper's constant": [
    (PROMPT, helper = () => PROMPT) =>
      () =>
        helper(),
    "PROMPT",
  ],
  "a setting that a helper is handed": [
    (model, config = { model }, ask = ({ model }) => model) =>
      () =>
        ask(config),
    "config.model",
  ],
  "an argument among the rest": [
    (text, ask = (...all) => all) =>
      () =>
        ask(1, text),
    "text",
  ],
  "a helper that is passed on": [
    (text, helper = () => text) =>
      () =>
        [1].map(helper),
    "text",
  ],
  "a helper that calls itself": [
    (text, walk = (n) => (n ? walk(n - 1) : text)) =>
      () =>
        walk(2),
    "text",
  ],
  "a bound helper": [
    (text, helper = ((a) => a).bind(null, text)) =>
      () =>
        helper(),
    "helper",
  ],
  "a helper that a package wrapped": [
    (text, made = tool(() => text, { name: "t", description: "d" })) =>
      () =>
        made.invoke("x"),
    "text",
  ],
  "a private field": [
    (model, client = new Client(model)) =>
      () =>
        client.ask(),
    "client.#model",
  ],
  "a getter": [
    (model, client = new Client(model)) =>
      () =>
        client.label,
    "client.#model",
  ],
  "an instance that is passed on": [
    (model, client = new Client(model)) =>
      () =>
        [client].map((each) => each.ask()),
    "client",
  ],
  "a static field": [
    (text, Config = Object.assign(class {}, { text })) =>
      () =>
        Config.text,
    "Config.text",
  ],
  "a base class": [
    (
      text,
      Base = class {
        get() {
          return text;
        }
      },
      Kind = class extends Base {},
    ) =>
      () =>
        new Kind().get(),
    "text",
  ],
  "a field that only a setter writes": [
    (
      text,
      bot = {
        text,
        set(next) {
          this.text = next;
        },
        say() {
          return this.text;
        },
      },
    ) =>
      () =>
        [bot].map((each) => each.say()),
    "bot",
  ],
  "a row that is marked as seen": [
    (text, rows = [{ text }]) =>
      () => {
        let all = "";
        for (let at = 0; at < rows.length; at++) {
          rows[at].seen = true;
          all += rows[at].text;
        }
        return all;
      },
    "rows",
  ],
  "an earlier entry of the results": [
    (text, results = { a: text }, from = "a", to = "b") =>
      () =>
        (results[to] = results[from]),
    "results[from]",
  ],
  "a page that is called password": [
    (text, pages = { password: `Reset it ${text}.` }) =>
      () =>
        pages.password,
    "pages.password",
  ],
  "work in the condition of a log": [
    (text, fill = (list) => list.push(text)) =>
      () => {
        const list = [];
        if (!fill(list)) console.log("Empty.");
        return list;
      },
    "text",
  ],
  "work whose outcome is only logged": [
    (text, logger = { info() {} }) =>
      () => {
        const outcome = keep(text);
        logger.info(outcome);
        return 1;
      },
    "text",
  ],
  "the same, by an object that has a built-in's name": [
    (text, performance = { review: keep }, logger = { info() {} }) =>
      () => {
        const outcome = performance.review(text);
        logger.info(outcome);
        return 1;
      },
    "text",
  ],
  "a word that is called a token": [(token) => () => token, "token"],
  "a schema's description": [
    (text, schema = z.object({ a: z.string().describe(text) })) =>
      () =>
        schema.parse({ a: "" }),
    "schema",
  ],
  "a schema's default": [
    (text, schema = z.string().default(text)) =>
      () =>
        schema.parse(undefined),
    "schema",
  ],
  "a schema of Zod 3": [
    (text, schema = z3.object({ a: z3.string().default(text) })) =>
      () =>
        schema.parse({}),
    "schema",
  ],
  "a model of the AI SDK": [
    (modelId, model = new MockLanguageModelV3({ modelId })) =>
      () =>
        keep([model]),
    "model",
  ],
  "an output of the AI SDK": [
    (text, output = Output.object({ schema: z.object({ [text]: z.string() }) })) =>
      async () =>
        keep([await sleep(1), output]),
    "what it closes over",
  ],
  "a model of LangChain's": [
    (name, model = Object.assign(new FakeListChatModel({ responses: ["a"] }), { model: name })) =>
      async () =>
        (await model.invoke("x")).text,
    "model",
  ],
  "a value that a template was given beforehand": [
    async (text) => {
      const template = await PromptTemplate.fromTemplate("{a} {b}").partial({ a: text });
      return () => template.format({ b: "" });
    },
    "template",
  ],
  "a list of LangChain's documents": [
    (pageContent, docs = [new Document({ pageContent })]) =>
      () =>
        docs.map((doc) => doc.pageContent),
    "docs",
  ],
  "a plain field of a package's object": [
    (text, entry = Object.assign(new EventEmitter(), { text })) =>
      () =>
        entry.text,
    "entry.text",
  ],
  "a model of the user's own class": [
    (effort, model = Object.assign(new OwnModel({}), { effort })) =>
      async () =>
        (await model.invoke("x")).text,
    "model",
  ],
  "a model's default settings": [
    (text, settings = { temperature: text.length }) => {
      const model = wrapLanguageModel({
        model: new MockLanguageModelV3(),
        middleware: defaultSettingsMiddleware({ settings }),
      });
      return () => keep([model]);
    },
    "model",
  ],
  "a chain's template": [
    (
      text,
      chain = ChatPromptTemplate.fromMessages([["user", text]]).pipe(new FakeListChatModel({ responses: ["a"] })),
    ) =>
      async () =>
        (await chain.invoke({})).text,
    "chain",
  ],
  "an agent's instructions": [
    (instructions, agent = new Agent({ name: "a", instructions })) =>
      () =>
        keep([agent]),
    "agent",
  ],
  "an agent's model": [
    (name, agent = new Agent({ name: "a", model: new OpenAIChatCompletionsModel({}, name) })) =>
      () =>
        keep([agent]),
    "agent",
  ],
  "a promise": [
    (text, prompt = sleep(20, text)) =>
      () =>
        prompt,
    "what it closes over",
  ],
  "the step's own code": [(text) => evaluated(`() => "${text}"`), "its code"],
  "the raw text of a template": [
    (text) => evaluated(`() => String.raw\`${text === "one" ? "\\x41" : "A"}\``),
    "its code",
  ],
};

const IGNORED = {
  "a comment, layout and quotes": (text) =>
    evaluated(text === "one" ? `(a) => { return ["x", a.name] }` : `b=>{/* ${text} */return ['x',(b.name),];}`),
  "a line of logging": (text) =>
    evaluated(`() => { ${text === "one" ? "" : "if (Math.PI < 2) console.log(1);"} return 1; }`),
  "an unread setting":
    (unread, config = { model: "m", unread }) =>
    () =>
      config.model,
  "one that a helper is handed":
    (unread, config = { model: "m", unread }, ask = (given) => given.model) =>
    () =>
      ask(config),
  "another document":
    (b, docs = { a: "A", b }, id = "a") =>
    () =>
      docs[id],
  "another entry of a map":
    (b, docs = new Map(Object.entries({ a: "A", b })), id = "a") =>
    () =>
      docs.get(id),
  "a document's position":
    (text, docs = [...text, "A"], at = text.length) =>
    () =>
      docs[at],
  "the order of keys":
    (text, config = text === "one" ? { a: 1, b: 2 } : { b: 2, a: 1 }) =>
    () =>
      Object.keys(config).sort(),
  "a counter":
    (text, calls = text.length) =>
    () =>
      ++calls,
  "a helper's counter":
    (text, stats = { calls: text.length, model: "m" }, ask = () => stats.calls++ && keep({ ...stats })) =>
    () =>
      ask(),
  "a log":
    (text, lines = [text]) =>
    () =>
      lines.push("ran") && lines.length,
  "a log that a helper is handed":
    (text, lines = [text], note = (list) => list.push(1)) =>
    () =>
      note(lines) && lines.length,
  "a cache":
    (
      text,
      cache = new Map(
        text === "one"
          ? []
          : [
              ["k", keep("v")],
              [text, 2],
            ],
      ),
    ) =>
    () => {
      if (!cache.has("k")) cache.set("k", keep("v"));
      return [cache.get("k"), cache.size];
    },
  "a lazy value":
    (text, client = text === "one" ? undefined : new Client(text), get = () => (client ??= new Client("m"))) =>
    () =>
      keep(get()),
  "a value that is only logged":
    (total, logger = { info() {} }) =>
    () => {
      logger.info(`of ${total}`);
      return 1;
    },
  "one that a logged figure is worked out from":
    (text, startedAt = text.length, logger = { info() {} }) =>
    () => {
      const tookMs = Date.now() - startedAt;
      const took = (tookMs / 1000).toFixed(1);
      logger.info(took);
      return 1;
    },
  "one that a helper only logs":
    (
      total,
      say = (line) => {
        if (line === 0) console.log(line);
      },
    ) =>
    () => {
      say(`of ${total}`);
      return 1;
    },
  "a client's state":
    (text, client = Object.assign(new Client("m", text), { calls: text.length })) =>
    () =>
      client.ask(),
  "a package's instance":
    (text, bus = new EventEmitter().setMaxListeners(text.length)) =>
    () =>
      bus.emit("x"),
  "a model's state":
    (text, model = Object.assign(new FakeListChatModel({ responses: ["a"] }), { apiKey: text, i: 0 })) =>
    async () =>
      (await model.invoke("x")).text,
  "a key": (apiKey) => () => keep([apiKey]),
  "a key in the settings":
    (text, config = { model: "m", accessToken: text }) =>
    () =>
      keep({ ...config }),
  "a key in the environment": (text) => {
    setEnv("GITHUB_TOKEN", text);
    return () => keep([process.env.GITHUB_TOKEN]);
  },
  "a key in a header": (text) => () => keep({ authorization: `Bearer ${text}` }),
  "a database's password":
    (text, url = `postgres://app:${text}@localhost/db`) =>
    () =>
      keep([url]),
  "the whole environment": (text) => {
    setEnv("OTHER", text);
    return () => keep({ ...process.env });
  },
  "a default that is made up each time":
    (_, schema = z.number().default(() => Math.random())) =>
    () =>
      keep([schema]),
  "a date that has been stored":
    (text, receipt = { at: text === "one" ? new Date(0) : new Date(0).toJSON() }) =>
    () =>
      keep([receipt]),
};

describe("what a step closes over", () => {
  test.each(Object.entries(COUNTED))("%s counts, and is named", async (_, [make, name]) => {
    expect(await reruns(make, "one", "one", "three")).toEqual([null, expect.arrayContaining([name])]);
  });

  test.each(Object.entries(IGNORED))("%s reruns nothing", async (_, make) => {
    expect(await reruns(make, "one", "three")).toEqual([null]);
  });

  test("a method's `this` counts, in an arrow function too", async () => {
    const ledger = await given();
    class Job {
      runs = 0;
      field = () => `${this.prompt} ${++this.runs}`;
      constructor(prompt) {
        this.prompt = prompt;
      }
      withTools() {
        const tools = { ask: () => this.prompt };
        return ledger.derive("tools", () => tools.ask());
      }
      async run() {
        await sleep(1);
        const inline = ["a"].map((id) => ledger.derive(id, () => `${this.prompt} ${++this.runs}`));
        const items = await Promise.all([...inline, ledger.derive("b", this.field)]);
        return items.map(({ data }) => data);
      }
    }
    expect(await new Job("old").run()).toEqual(["old 1", "old 2"]);
    expect(await Object.assign(new Job("old"), { runs: 7 }).run()).toEqual(["old 1", "old 2"]);
    expect(await new Job("new").run()).toEqual(["new 1", "new 2"]);
    for (const prompt of ["old", "new"]) expect((await new Job(prompt).withTools()).data).toBe(prompt);
    await expect(ledger.derive("c", new Job("lost").field)).rejects.toEqual(refusal("invalid", "`inputs`"));
  });

  test("data of any depth is read without recursion, and shared parts once", async () => {
    const deep = (text) => Array.from({ length: 20_000 }).reduce((next) => ({ left: next, right: next }), { text });
    expect(
      await reruns(
        (text, list = deep(text)) =>
          () =>
            keep([list]),
        "one",
        "one",
        "two",
      ),
    ).toEqual([null, ["list"]]);
  });

  test("a large table that the steps of one run share is seen to change, in any cell", async () => {
    const rows = Array.from({ length: 100 }, (_, id) => ({ id, tags: ["a"], at: new Date(0) }));
    const edits = [
      () => rows[7].id++,
      () => rows[8].tags.push("b"),
      () => rows[9].at.setTime(1),
      () => Object.assign(rows[10], { more: 1 }),
      () => delete rows[10].more,
      () => rows.pop(),
    ];
    const ledger = await given();
    for (const [at, edit] of edits.entries()) {
      const ask = () => ledger.derive(`step:${at}`, () => JSON.stringify(rows));
      await ask();
      edit();
      expect((await ask()).data).toBe(JSON.stringify(rows));
    }
  });

  test("a promise that waits for the step itself does not hold it up", async () => {
    const ledger = await given();
    const ask = () => {
      const gate = {};
      gate.opened = new Promise((open) => Object.assign(gate, { open }));
      return ledger.derive("a", () => [gate].map(({ open, opened }) => open(1) ?? opened)[0], { leaseMs: 100 });
    };
    expect([(await ask()).data, (await ask()).data]).toEqual([1, 1]);
  });

  test("`inputs` count in place of the closure, and `trackCode: false` turns the code off too", async () => {
    const [ledger, untracked] = [await given(), await opened(":memory:", { trackCode: false })];
    for (const text of ["old", "new"]) {
      expect((await ledger.derive("closure", () => text, { inputs: 1 })).data).toBe("old");
      expect((await ledger.derive("code", evaluated(`() => "${text}"`), { inputs: 1 })).data).toBe(text);
      expect((await untracked.derive("code", evaluated(`() => "${text}"`))).data).toBe("old");
    }
  });

  test("a step's schema counts only if it changed what the step returned", async () => {
    const ledger = await given();
    for (const vat of [21, 19]) {
      const schema = z.object({ vat: z.number().default(vat) });
      expect((await ledger.derive("shaped", () => ({}), { schema })).data).toEqual({ vat });
      expect((await ledger.derive("whole", () => ({ vat: 7 }), { schema })).changed).toBeUndefined();
    }
  });

  test("a step is told what changed, lists what is not seen, and stores no value", async () => {
    const ledger = await given();
    const bus = new EventEmitter();
    const ask = (PROMPT) => ledger.derive("a", (_, { why }) => [bus.emit(PROMPT), why[0]?.changed ?? null]);
    await ask("A private matter.");
    expect(await ask("Another.")).toMatchObject({
      data: [false, ["PROMPT"]],
      changed: ["PROMPT"],
      unseen: ["bus.emit"],
    });
    expect(JSON.stringify(await ledger.history())).not.toContain("private");
  });

  test("a name that reruns steps on three runs in a row is told of once, until a run reuses them", async () => {
    const ledger = await given();
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const script = (startedAt) => Promise.all(["a", "b"].map((id) => ledger.derive(id, () => startedAt)));
    for (const time of [1, 2, 3]) await script(time);
    expect([ledger.status().warnings, warn.mock.calls]).toEqual([[], []]);
    await script(4);
    const message = expect.stringContaining('"a", "b" ran 3 times in a row because startedAt changed');
    expect([ledger.status().warnings, warn.mock.calls.length]).toEqual([[{ id: "a", message }], 1]);
    await script(4);
    expect(ledger.status().warnings).toEqual([]);
  });
});

describe("items that a step reads without `use`", () => {
  const READS = {
    "closed over": (ledger, city = ledger.get("city")) => ledger.derive("letter", () => city.text),
    "closed over, with inputs": (ledger, city = ledger.get("city")) =>
      ledger.derive("letter", () => city.text, { inputs: 1 }),
    "in a helper's list": (
      ledger,
      all = ledger.items({ prefix: "city" }),
      first = () => all.map(({ text }) => text)[0],
    ) => ledger.derive("letter", () => first()),
    "from a promise": (ledger, city = sleep(5, ledger.get("city"))) =>
      ledger.derive("letter", async () => (await city).text),
    "by get": (ledger) => ledger.derive("letter", () => ledger.get("city").text),
    "by items": (ledger) => ledger.derive("letter", () => ledger.items({ prefix: "city" })[0].text),
    "in use.brief": (ledger) => ledger.derive("letter", (use) => /Rome|Oslo/.exec(use.brief().text)[0]),
    "in the ledger's brief": (ledger) => ledger.derive("letter", () => /Rome|Oslo/.exec(ledger.brief().text)[0]),
  };

  test.each(Object.entries(READS))("one that is %s is relied on", async (_, letter) => {
    const ledger = await given({ city: { kind: "assumption", text: "Rome" } });
    await letter(ledger);
    await ledger.revise("city", { pinned: false, title: "The city" });
    const { seq } = ledger;
    await letter(ledger);
    expect(ledger.seq).toBe(seq);
    expect((await ledger.revise("city", { text: "Oslo" })).reopened).toEqual(["letter"]);
    expect(await letter(ledger)).toMatchObject({ data: "Oslo", status: "valid" });
  });

  test("one that has fallen is refused before the step runs, and one that rests on the step makes no ring", async () => {
    const ledger = await given({ base: [], plan: [["base"]] });
    const plan = ledger.get("plan");
    await ledger.retract("base");
    await expect(ledger.derive("a", () => plan.text)).rejects.toEqual(refusal("unsupported", '"plan"'));
    const first = await ledger.derive("b", () => 1);
    const second = await ledger.derive("c", () => first.data);
    expect((await ledger.derive("b", () => first.data + second.data)).status).toBe("valid");
  });

  test("an absence counts, unless the step ends it itself or reads it untracked", async () => {
    const ledger = await given();
    await ledger.derive("tracked", () => ledger.get("veto") ?? null);
    await ledger.derive("untracked", () => ledger.untracked().get("veto") ?? null);
    const own = await ledger.derive("own", async () => {
      if (!ledger.get("note")) await ledger.record({ id: "note", kind: "observation", text: "Seen." });
    });
    expect(own.status).toBe("valid");
    expect((await ledger.record({ id: "veto", kind: "observation", text: "No." })).reopened).toEqual(["tracked"]);
  });

  test("a brief leaves out the results of later steps, so that one run of the script is enough", async () => {
    const ledger = await given();
    const script = async (prompt) => {
      await ledger.derive("first", (use) => `${prompt} ${use.brief().text.includes("later")}`);
      await ledger.derive("later", () => prompt);
    };
    for (const prompt of ["a", "b"]) await script(prompt);
    expect([ledger.get("first").data, (await ledger.complete()).agenda]).toEqual(["b false", []]);
  });
});
