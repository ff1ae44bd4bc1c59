import { launch } from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { available } from "../support/needs.js";
import { eventually, onPath } from "./browser/tab.js";
import { project } from "./project.js";

// Playwright drives only its own build of Firefox.
const executablePath = onPath("firefox-esr", "firefox");

test.skipIf(!available(executablePath, "Firefox on PATH"))("the main path works in Firefox", async () => {
  const { ledger, agent, ui, report } = await project();
  await agent.effect({ id: "email", reliesOn: ["announcement"], run: () => "sent" });
  const browser = await launch({ browser: "firefox", executablePath, timeout: 90_000 });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  const press = (label) => page.locator(`::-p-xpath(//button[not(@aria-disabled="true") and .="${label}"])`).click();
  const texts = (selector) => eventually(() => page.$$eval(selector, (all) => all.map((each) => each.textContent)));
  await page.setViewport({ width: 1280, height: 800 });
  await page.goto((await ui()).url);

  await page.locator(".node").click();
  await texts(".item-head h2").toEqual(["region"]);
  await press("Edit…");
  await page.locator("textarea").fill("Anywhere.");
  await press("Preview");
  await texts('[aria-label="would go stale"] .id').toEqual(["email"]);
  await texts(".node.foreseen .id").toEqual(["rollout", "capacity", "announcement", "database", "email"]);
  await press("Apply");
  await texts(".outcome strong").toEqual(["Revised region"]);
  await page.keyboard.press("Escape");
  await press("Reaffirm");
  await texts(".outcome strong").toEqual(["Reaffirmed rollout"]);
  await ledger.sync();
  await ledger.reaffirm("capacity");
  await texts(".verdict strong").toEqual(["Complete:"]);
  expect(ledger.get("region").text).toBe("Anywhere.");

  await page.goto(`${await report()}#item=announcement&at=4`);
  await texts("aside ins").toContain("Anywhere.");
  expect(faults).toEqual([]);
});
