// What a person or a model waits for at each interface, on a ledger of 100 items and on one of 100,000.
// A tenth of each ledger is reopened, and the item that is asked about is in a project of ten that is not.
// A verb is a whole process, timed by its CPU. A tool is a round trip of the official client over stdio, and a request
// one over HTTP. Each tool and request follows a write, so none is answered from what was kept. Medians of three.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { processTimed, withFolder } from "./support/processes.mjs";
import { duration, printTable, ratio } from "./support/table.mjs";
import { inTurns, median, timed } from "./support/timing.mjs";

const BIN = join(import.meta.dirname, "../dist/bin/reliance.js");
let edits = 0;
const fresh = () => `edit-${edits++}`;

async function ledgerOf(folder, size) {
  const db = join(folder, `${size}.db`);
  const graph = generatedGraph([10, size / 10, size - size / 10 - 10]);
  const [id, fallen] = graph.roots.map((root) => graph.ids[root]);
  const ledger = await open(db, { actor: "agent" });
  await load(ledger, graph, 10_000);
  await ledger.revise(fallen, { text: "Changed." });
  await ledger.search("changed");
  await ledger.close();
  return { db, id };
}

function command({ db, id }) {
  const verb = (line) => () => processTimed([BIN, ...line().split(" "), "--db", db]).ms;
  const lines = [`get ${id}`, `why ${id}`, `log ${id}`, `graph ${id} --depth 1`, "search changed", "status", "resume"];
  const fixed = [...lines, "rules", "brief", "agenda", "items"].map((line) => [line.split(" ")[0], verb(() => line)]);
  return { calls: { revise: verb(() => `revise ${id} --text ${fresh()}`), ...Object.fromEntries(fixed) } };
}

async function mcp({ db, id }) {
  const client = new Client({ name: "bench", version: "1.0.0" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp", "--db", db] }));
  async function call(name, args) {
    const { isError, structuredContent } = await client.callTool({ name, arguments: args });
    if (isError && name !== "complete") throw new Error(structuredContent.message);
  }
  const tool = (name, args) => async () => {
    await call("revise", { id, text: fresh() });
    return timed(() => call(name, args?.() ?? {}));
  };
  const args = {
    record: () => ({ kind: "decision", text: fresh(), reliesOn: [id] }),
    revise: () => ({ id, text: fresh() }),
    intend: () => ({ id: fresh(), reliesOn: [id] }),
    handoff: () => ({ id: fresh(), task: "Check it.", for: [id] }),
    why: () => ({ id }),
    search: () => ({ words: "changed" }),
  };
  const names = [...Object.keys(args), "brief", "resume", "complete"];
  return {
    calls: Object.fromEntries(names.map((name) => [name, tool(name, args[name])])),
    close: () => client.close(),
  };
}

async function inspector({ db, id }) {
  const child = spawn(process.execPath, [BIN, "ui", "--db", db], { env: {} });
  const { origin, search } = new URL((await once(createInterface(child.stdout), "line"))[0]);
  async function ask(name, input) {
    const [url, body] = [`${origin}/api/${name}${search}`, JSON.stringify(input)];
    const response = await (input.commands ? fetch(url, { method: "POST", body }) : fetch(`${url}&input=${body}`));
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  const { seq } = await ask("summary", {});
  const edit = () => ({ commands: [{ op: "revise", id, text: fresh(), authority: "agent" }], seen: seq + writes });
  let writes = 0;
  const write = () => ask("apply", edit()).then(() => writes++);
  const request = (name, input) => () => write().then(() => timed(() => ask(name, input?.() ?? {})));
  const calls = {
    apply: () => timed(write),
    preview: request("preview", edit),
    summary: request("summary"),
    list: request("list", () => ({ offset: 0 })),
    detail: request("detail", () => ({ id })),
    picture: request("picture", () => ({ around: id, reach: 8 })),
    run: request("run"),
    search: request("search", () => ({ words: "changed" })),
  };
  return { calls, close: () => child.kill() };
}

await withFolder(async (folder) => {
  const ledgers = [await ledgerOf(folder, 100), await ledgerOf(folder, 100_000)];
  for (const [heading, start] of Object.entries({ Verb: command, "MCP tool": mcp, "Page's request": inspector })) {
    const sides = await Promise.all(ledgers.map(start));
    const rows = [];
    for (const name of Object.keys(sides[0].calls)) {
      const runs = sides.map(({ calls }) => calls[name]);
      const [small, large] = (await inTurns(3, runs)).map(median);
      rows.push({
        [heading]: name,
        "100 items": duration(small),
        "100,000": duration(large),
        Ratio: ratio(large / small),
      });
    }
    for (const { close } of sides) await close?.();
    printTable(rows);
  }
});
