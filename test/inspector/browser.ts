import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { cli } from "../support/cli.js";
import { opened } from "../support/given.js";
import { available } from "../support/needs.js";

export const DEMO = readFileSync(new URL("../../fixtures/demo.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** A ledger, in a file unless `location` names a server. It is one that this process writes to while the built command reads it. */
export async function project(commands = DEMO, location = undefined) {
  const reliance = cli();
  const db = location ?? join(reliance.folder, "launch.db");
  const ledger = await opened(db);
  await ledger.apply(commands);
  return {
    ...{ reliance, db, ledger },
    agent: ledger.as({ name: "planner", authority: "agent" }),
    /** An item as it stands, whoever wrote last. */
    async now(id) {
      await ledger.sync();
      return ledger.get(id);
    },
    async ui(...flags) {
      const child = reliance.start(["ui", "--port", "0", "--db", db, ...flags]);
      const [url] = await once(createInterface(child.stdout), "line");
      return { url, child };
    },
    report() {
      const out = join(reliance.folder, "report.html");
      reliance.ok(["report", "--db", db, "--out", out]);
      return pathToFileURL(out).href;
    },
  };
}

export const item = (id, kind, more = {}) => ({ op: "record", id, kind, text: `About ${id}.`, ...more });

/** The first of these programs that is on the PATH. */
export function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Gives a function that opens a page in Chromium, or `undefined` on a machine without one. */
export function useBrowser() {
  const executablePath = onPath("chromium", "chromium-browser", "google-chrome");
  if (!available(executablePath, "Chromium on PATH")) return undefined;
  let launching: ReturnType<typeof chromium.launch> | undefined;
  afterAll(async () => (await launching)?.close());

  return async (url, options = {}) => {
    launching ??= chromium.launch({ executablePath, args: ["--disable-gpu"] });
    const page = await (await launching).newPage({ viewport: { width: 1440, height: 900 }, ...options });
    const faults = [];
    const requests = [];
    page.on("pageerror", (error) => faults.push(error.message));
    // A refusal shows on the console as a failed load. Anything else there, such as a breach of the policy, is a fault.
    page.on("console", (line) => line.text().startsWith("Failed to load") || faults.push(line.text()));
    page.on("request", (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const region = (name) => page.getByRole("region", { name, exact: true });
    return {
      ...{ page, region, requests },
      press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
      /** Waits for what the page says of the last write. */
      reports: () => eventually(async () => (await page.locator(".outcome").allInnerTexts()).join()),
      card: (name, words) => region(name).locator(".cards > li", { hasText: words }).first(),
      select: (id) => region("Items").getByText(id, { exact: true }).click(),
      /** Waits for the ids that a region lists. */
      lists: (name) => eventually(() => region(name).locator(".row > .id").allTextContents()),
      /** Waits for what a region says. */
      says: (name) => eventually(async () => (await region(name).allInnerTexts()).join("\n")),
    };
  };
}

export const eventually = (read) => expect.poll(read, { timeout: 20_000 });
