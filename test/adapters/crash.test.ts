import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/given.js";
import { DRIVERS } from "./frameworks.mjs";

const PAYER = fileURLToPath(new URL("payer.mjs", import.meta.url));
// LangGraph's checkpoints need better-sqlite3, whose binary suits only the Node that installed it.
const { ADDON_NODE = process.execPath } = process.env;

/** A bank that pays whenever it is asked, whatever the key, so that only the ledger stands against a second payment. */
async function world(framework) {
  const folder = scratch();
  const bank = { payments: [], killsPayer: false, answers: true };
  let child = null;
  const server = createServer(({ method, url }, response) => {
    if (method === "POST") bank.payments.push(url);
    if (method === "POST" && bank.killsPayer) child.kill("SIGKILL");
    else response.end(method === "POST" || (bank.answers && bank.payments.includes(url)) ? "receipt-1" : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  async function start(more = {}) {
    const settings = {
      framework,
      db: join(folder, "ledger.db"),
      bank: `http://127.0.0.1:${server.address().port}`,
      ...more,
    };
    child = spawn(settings.checkpoints ? ADDON_NODE : process.execPath, [PAYER, JSON.stringify(settings)], {
      env: {},
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [printed, [code, signal]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    return code === 0 ? JSON.parse(printed) : signal;
  }
  return { folder, bank, start };
}

test.for(Object.keys(DRIVERS))(
  "%s: killed just after the payment tool returns, it does not pay again",
  async (framework) => {
    const { bank, start } = await world(framework);
    expect(await start({ dieAfterPaying: true })).toBe("SIGKILL");
    expect(await start()).toEqual(["receipt-1"]);
    expect(bank.payments).toHaveLength(1);
  },
);

test.for(Object.keys(DRIVERS))(
  "%s: killed before it hears from the bank, it waits for an answer",
  async (framework) => {
    const { bank, start } = await world(framework);
    bank.killsPayer = true;
    expect(await start()).toBe("SIGKILL");
    Object.assign(bank, { killsPayer: false, answers: false });
    // How each framework passes this refusal on is tested without a process.
    if (framework === "agent") expect(await start()).toEqual([expect.stringContaining("may have happened")]);
    bank.answers = true;
    expect(await start()).toEqual(["receipt-1"]);
    expect(bank.payments).toHaveLength(1);
  },
);

test("LangGraph, resumed from its SQLite checkpoint, runs the tool's step again and does not pay again", async () => {
  const { folder, bank, start } = await world("langchain");
  const checkpoints = join(folder, "checkpoints.db");
  bank.killsPayer = true;
  expect(await start({ checkpoints })).toBe("SIGKILL");
  bank.killsPayer = false;
  expect(await start({ checkpoints, resume: true })).toEqual(["receipt-1"]);
  expect(bank.payments).toHaveLength(1);
});
