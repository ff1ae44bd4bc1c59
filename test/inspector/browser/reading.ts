import { describe, expect, test } from "vitest";
import { DEMO, item, project } from "../project.js";
import { eventually, visit } from "./tab.js";

const many = (length, make) => Array.from({ length }, (_, at) => make(at));

const isInView = (locator) =>
  eventually(() =>
    locator.evaluate((element) => {
      const { top, bottom } = element.getBoundingClientRect();
      return top >= 0 && bottom <= window.innerHeight;
    }),
  ).toBe(true);

describe.skipIf(!visit)("everything can be read", () => {
  test("a long preview, many rules and a long rule, with stale effects first", async () => {
    const long = `${"Never deploy on a Friday. ".repeat(15)}EXCEPT for a security fix.`;
    const { agent, ui } = await project([
      item("friday", "instruction", { text: long }),
      ...many(57, (at) => item(`rule${at}`, "instruction")),
      ...many(121, (at) => item(`step${at}`, "decision", { reliesOn: ["friday"] })),
    ]);
    await agent.effect({ id: "deploy", reliesOn: ["friday"], run: () => 1 });
    const { page, region, press, says, lists } = await visit(`${(await ui()).url}#item=friday`);
    await says("Instructions in force").toContain(long);
    const rule = region("Instructions in force").locator(".text").first();
    expect(await rule.evaluate((text) => text.scrollHeight - text.clientHeight)).toBe(0);
    await press("Show 54 more");
    await lists("Instructions in force").toHaveLength(58);

    await press("Retract…");
    await says("What would happen").toMatch(/^would go stale.*deploy.*would reopen/s);
    await isInView(page.getByText("1 would go stale, 121 would reopen"));
    await press("Show 113 more", region("would reopen"));
    await lists("would reopen").toHaveLength(121);
    await press("Apply");
    await press("Show 118 more", region("reopened"));
    await lists("reopened").toHaveLength(121);

    await page.getByLabel("Filter by status").selectOption("reopened");
    await says("Items").toMatch(/121 of 180.*1–100 of 121/s);
    await press("Next page");
    await says("Items").toContain("101–121 of 121");
    await page.getByLabel("Filter by kind").selectOption("effect");
    await says("Items").toMatch(/0 of 180.*No item fits/s);
  });

  test("on a phone the inbox comes first, and a tap brings its answer into view", async () => {
    const { ledger, ui } = await project();
    await ledger.revise("region", { text: "Anywhere." });
    const { page, region, select, press } = await visit((await ui()).url, { viewport: { width: 390, height: 700 } });
    await isInView(region("Inbox"));
    expect((await region("Inbox").boundingBox()).y).toBeLessThan((await region("Graph").boundingBox()).y);
    expect((await region("Graph").boundingBox()).y).toBeLessThan((await region("Items").boundingBox()).y);
    await select("database");
    await isInView(page.getByRole("heading", { name: "database" }));
    await press("Close");
    await isInView(region("Items").getByText("database", { exact: true }));
    await region("History").getByText("revised region").click();
    await isInView(page.getByText("You are looking at the past"));
    await isInView(page.getByRole("heading", { name: "What step 2 did" }));
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  });

  test("a write keeps the scroll and the keyboard's place, and a reload the theme", async () => {
    const steps = many(8, (at) => item(`step${at}`, "decision", { reliesOn: ["base"] }));
    const { ledger, ui } = await project([item("base", "assumption"), ...steps]);
    await ledger.revise("base", { text: "Changed." });
    const { page, card, press, lists } = await visit((await ui()).url);
    await card("Agenda", "step5").getByRole("button", { name: "Reaffirm" }).focus();
    const scroll = () => page.locator("aside").evaluate((aside) => aside.scrollTop);
    const before = await scroll();
    await page.keyboard.press("Enter");
    await lists("Agenda").toHaveLength(7);
    expect([before > 0, await scroll()]).toEqual([true, before]);
    await eventually(() => page.evaluate("document.activeElement.innerText")).toMatch(/^step6/);

    await press("Use the dark theme");
    await page.reload();
    await page.getByRole("button", { name: "Use the light theme" }).waitFor();
  });

  test("history names its subjects and amounts, a budget looks overspent, and no word is a programmer's", async () => {
    const { ledger, agent, ui } = await project();
    await ledger.budget("usd", 20);
    await agent.spend("usd", 15.3);
    await ledger.budget("usd", 10);
    await ledger.revise("region", { text: "Anywhere." });
    const { page, press, select, says } = await visit((await ui()).url);
    await says("History").toMatch(
      /Capped usd at 10\n.*Spent 15\.3 of usd\n.*Recorded region, brand, signups and 6 more/s,
    );
    await says("Budgets").toContain("over by 5.3");
    await press("Change the cap…");
    await page.getByLabel("Cap", { exact: true }).fill("30");
    await press("Preview");
    await press("Apply");
    await says("Budgets").toMatch(/^Budgets\s+usd\s+15\.3 of 30 spent/);
    await select("capacity");
    await says("Rests on").toContain("changed since version 1");
    expect(await page.locator("#app").innerText()).not.toMatch(/\bseq\b|broken pin/i);
  });

  test("a report opens the version that matched, and notes a position that it lacks", async () => {
    const { ledger, report } = await project();
    await ledger.revise("rollout", { text: "Paris." });
    for (let spent = 0; spent < 101; spent++) await ledger.spend("usd", 1);
    const { page, region, says, lists } = await visit(`${await report()}#at=1`);
    await page.getByText("This report goes back only to step 3").waitFor();
    await lists("Items").toHaveLength(DEMO.length);
    await page.getByRole("searchbox").fill('"Frankfurt first"');
    await region("Search results").getByText("outdated").click();
    await says("Version 1, which is outdated").toContain("Frankfurt first, on 2 March.");
  });

  test("the graph's text is never small, however far out it is zoomed, and a drag pans it and selects nothing", async () => {
    const { ui } = await project();
    const { page, press } = await visit((await ui()).url, { viewport: { width: 1280, height: 800 } });
    await eventually(() => page.locator(".node").count()).toBe(DEMO.length);
    const sizes = () =>
      page.locator(".layer").evaluate((layer) => {
        const zoom = new DOMMatrix(layer.style.transform).a;
        const drawn = [...layer.querySelectorAll("span")].filter((span) => !span.children.length && span.offsetWidth);
        return drawn.map((span) => zoom * Number.parseFloat(getComputedStyle(span).fontSize));
      });
    expect(await sizes()).not.toEqual([]);
    for (let step = 0; step < 5; step++) {
      expect((await sizes()).filter((size) => size < 11)).toEqual([]);
      await press("Zoom out");
    }
    const place = () => page.locator(".node").first().boundingBox();
    const { x, y } = await place();
    await page.mouse.move(x + 5, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + 45, y + 25);
    await page.mouse.up();
    expect(await place()).toMatchObject({ x: expect.closeTo(x + 40), y: expect.closeTo(y + 20) });
    expect(page.url()).not.toContain("item=");
  });
});
