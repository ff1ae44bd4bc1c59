import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { available } from "../../support/needs.js";

/** The first of these programs that is on the PATH. */
export function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Runs in the page. Answers, news and changes of address come late, so a test that does not wait for one fails. */
function lag(mostMs) {
  const later = setTimeout;
  const pause = () => new Promise((resolve) => later(resolve, mostMs * (0.5 + Math.random() / 2)));
  const [ask, listen] = [fetch, addEventListener];
  window.fetch = (...request) => ask(...request).finally(pause);
  window.addEventListener = (type, listener, ...more) =>
    listen(type, type === "hashchange" ? (event) => pause().then(() => listener(event)) : listener, ...more);
  window.EventSource = class extends EventSource {
    set onmessage(listener) {
      super.onmessage = (event) => pause().then(() => listener(event));
    }
  };
}

async function launch(executablePath) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--process-per-site"] });
  const page = await browser.newPage();
  if (process.env.PAGE_LAG_MS) await page.addInitScript(lag, Number(process.env.PAGE_LAG_MS));
  const [faults, requests] = [[], []];
  page.on("pageerror", (error) => faults.push(error.message));
  // A refusal shows on the console as a failed load. Anything else there, such as a breach of the policy, is a fault.
  page.on("console", (line) => line.text().startsWith("Failed to load") || faults.push(line.text()));
  page.on("request", (request) => requests.push(request.url()));
  return { browser, page, faults, requests };
}

function useBrowser() {
  // The shell has Chromium's engine without its windows, and costs less.
  const executablePath = onPath("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome");
  if (!available(executablePath, "Chromium on PATH")) return undefined;
  let launching: ReturnType<typeof launch> | undefined;
  afterAll(async () => (await launching)?.browser.close());

  return async (url, { viewport = { width: 1440, height: 900 }, colorScheme = "light", offline = false } = {}) => {
    launching ??= launch(executablePath);
    const { page, faults, requests } = await launching;
    onTestFinished(async () => {
      await page.unrouteAll();
      await page.goto("about:blank");
      expect(faults.splice(0)).toEqual([]);
    });
    await Promise.all([
      page.setViewportSize(viewport),
      page.emulateMedia({ colorScheme }),
      page.context().setOffline(offline),
    ]);
    requests.length = 0;
    await page.goto(url);
    const region = (name) => page.getByRole("region", { name, exact: true });
    return {
      ...{ page, region, requests },
      press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
      /** Waits for what the page says of the last write. */
      reports: () => eventually(async () => (await page.locator(".outcome").allInnerTexts()).join()),
      card: (name, words) => region(name).locator(".cards > li", { hasText: words }).first(),
      /** The click only changes the address. Until the panel comes, the buttons are those of the view before. */
      async select(id) {
        await region("Items").getByText(id, { exact: true }).click();
        await page.getByRole("article", { name: `Item ${id}`, exact: true }).waitFor();
      },
      /** Waits for the ids that a region lists. */
      lists: (name) => eventually(() => region(name).locator(".row > .id").allTextContents()),
      /** Waits for what a region says. */
      says: (name) => eventually(async () => (await region(name).allInnerTexts()).join("\n")),
    };
  };
}

/** Opens an address in the one Chromium tab that all these tests share. It is `undefined` on a machine without one. */
export const visit = useBrowser();

export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 50 });
