import { describe, expect, test } from "vitest";
import { project, projectOfCommand } from "../project.js";
import { eventually, visit } from "./tab.js";

const WEDNESDAY = "US customers are in scope too.";

describe.skipIf(!visit)("the inspector", () => {
  test("takes the demo's correction from preview to repair", async () => {
    const { ledger, agent, ui } = await project();
    await agent.effect({ id: "email", reliesOn: ["announcement"], run: () => "sent" });
    const { page, card, press, select, lists, says } = await visit((await ui()).url);
    await lists("Instructions in force").toEqual(["region", "brand"]);

    await select("region");
    await press("Edit…");
    await page.getByLabel("Text").fill(WEDNESDAY);
    await press("Preview");
    await lists("would reopen").toEqual(["rollout", "capacity", "announcement"]);
    await lists("would survive").toEqual(["database"]);
    await lists("would go stale").toEqual(["email"]);
    await eventually(() => page.locator(".node", { hasText: "would reopen" }).count()).toBe(3);
    await ledger.sync();
    expect(ledger.get("region").version).toBe(1);

    await press("Apply");
    await lists("reopened").toEqual(["rollout", "capacity", "announcement"]);
    await select("announcement");
    await says("Why").toMatch(/region changed since version 1\s+Nothing may ship outside the EU\.\s+US customers/);
    await select("database");
    await says("Rests on").toMatch(/Alternative 1\s+broken.*changed since version 1.*Alternative 2\s+holds/s);

    await page.getByRole("button", { name: "Inbox" }).click();
    await lists("Inbox").toEqual(["email"]);
    await press("Reaffirm", card("Agenda", "rollout"));
    await lists("restored").toEqual(["rollout", "announcement"]);
    await lists("Agenda").toEqual(["capacity"]);
    await ledger.sync();
    expect(ledger.get("region")).toMatchObject({ text: WEDNESDAY, force: "must", scope: {} });
    expect(ledger.get("region").data).toBeUndefined();
    expect(ledger.status()).toMatchObject({ agenda: [{ id: "capacity" }], stale: [] });
  });

  test("writes nothing for a cancelled preview, a bad field, or an item that changed meanwhile", async () => {
    const { ledger, ui } = await project();
    const { page, press, select, lists } = await visit((await ui()).url);
    await select("brand");
    await press("Retract…");
    await lists("would reopen").toEqual(["design"]);
    await press("Cancel");

    await press("Edit…");
    await page.getByText("More fields").click();
    await page.getByLabel("Data, as JSON").fill("{ oops");
    await press("Preview");
    await page.getByRole("alert").getByText("The data is not JSON").waitFor();
    await page.getByLabel("Data, as JSON").fill("{}");
    await lists("would reopen").toEqual(["design"]);
    await ledger.dispute("brand");
    await page.getByRole("alert").getByText('"brand" changed at step 2, since you looked').waitFor();
    await page.getByRole("button", { name: "Preview it on what it says now" }).waitFor();
    expect(await page.getByRole("button", { name: "Apply" }).count()).toBe(0);
    await ledger.sync();
    expect(ledger.seq).toBe(2);
  });

  test("lets a person approve, decline, settle and answer", async () => {
    const { ledger, agent, ui } = await project();
    await agent.propose([{ op: "revise", id: "brand", text: "Follow the new guide." }], { reason: "It was replaced." });
    await agent.propose([{ op: "retract", id: "region" }]);
    await agent.record({ id: "date", kind: "question", text: "Which day?" });
    await agent.intend({ id: "booking", text: "Reserve the servers." });
    await ledger.record({ id: "tested", kind: "criterion", text: "It passes a load test." });
    await ledger.budget("usd", 20);
    await agent.spend("usd", 7.5);
    const { page, region, press, says } = await visit((await ui()).url);
    await says("Inbox").toMatch(/Follow the new guide\..*It was replaced\..*would reopen.*design/s);
    await says("Criteria").toMatch(/tested\s+unmet/);
    await says("Budgets").toContain("7.5 of 20 spent");

    await region("Inbox").getByRole("button", { name: "Approve" }).first().click();
    await says("Inbox").not.toContain("It was replaced.");
    await press("Decline…");
    await page.getByLabel("Reason").fill("The law requires it.");
    await press("Decline");
    await says("History").toMatch(/Declined the proposal to retract region\n.*The law requires it\./s);
    await press("Settle as done…");
    await page.getByLabel("Reason").fill("The provider confirmed it.");
    await press("Apply");
    await says("History").toMatch(/Completed booking\n.*The provider confirmed it\./s);
    await page.getByLabel("Your answer to date").fill("2 March");
    await press("Answer");
    await says("Inbox").toContain("Nothing needs a person.");
    await ledger.sync();
    expect(ledger.get("brand").text).toBe("Follow the new guide.");
    expect(ledger.get("region").status).toBe("valid");
    expect(ledger.get("booking").phase).toBe("done");
    expect(ledger.items().at(-1)).toMatchObject({ text: "2 March", answers: "date", authority: "user" });
  });

  test("has only the authority that it was started with", async () => {
    const { agent, ui } = await projectOfCommand();
    await agent.propose([{ op: "retract", id: "region" }]);
    const { press, says } = await visit((await ui("--as", "agent")).url);
    await press("Approve");
    await says("Inbox").toMatch(/Answering the proposal .* takes user authority/);
  });

  test("repairs an item on the one alternative that was checked", async () => {
    const { ledger, ui } = await project();
    await ledger.revise("region", { text: WEDNESDAY });
    await ledger.retract("team");
    const { press, lists } = await visit(`${(await ui()).url}#item=database`);
    await press("Reaffirm on this set");
    await lists("restored").toEqual(["database"]);
  });

  test("follows another process from an empty ledger, and says when the server has gone", async () => {
    const { ledger, ui } = await projectOfCommand([]);
    const { url, child } = await ui();
    const { page, lists } = await visit(url);
    await page.getByRole("heading", { name: "This ledger is empty" }).waitFor();
    await ledger.record({ id: "a", kind: "assumption", text: "A" });
    await ledger.record({ id: "b", kind: "decision", text: "B", reliesOn: ["a"] });
    await lists("Items").toEqual(["a", "b"]);
    await ledger.retract("a");
    await lists("Agenda").toEqual(["b"]);
    await page.locator(".node", { hasText: "reopened" }).waitFor();
    child.kill();
    await page.getByRole("alert").getByText("The connection is lost").waitFor();
  });

  test("draws a long run whose every step rests on the same rules, and a step that rests on itself", async () => {
    const steps = Array.from({ length: 57 }, (_, at) => [`step${at}`, ["a", "b", at ? `step${at - 1}` : "loop"]]);
    const items = [["a", []], ["b", []], ["loop", ["loop"]], ...steps];
    const { ui } = await project(
      items.map(([id, reliesOn]) => ({ op: "record", id, kind: "decision", text: id, reliesOn })),
    );
    const { page } = await visit((await ui()).url);
    await eventually(() => page.locator(".node").count()).toBe(60);
  });

  test("moves through history, which cannot be changed", async () => {
    const { ledger, ui } = await project();
    await ledger.revise("region", { text: WEDNESDAY });
    await ledger.reaffirm("rollout");
    const { page, region, press, select, lists, says } = await visit((await ui()).url);
    await region("History").getByText("revised region").click();
    await lists("reopened").toEqual(["rollout", "capacity", "announcement"]);
    expect(await page.getByRole("button", { name: "Reaffirm" }).count()).toBe(0);
    await press("Step back");
    await says("Instructions in force").toContain("Nothing may ship");
    await select("region");
    await says("Versions").toContain("Nothing may ship");
    await says("Versions").not.toContain(WEDNESDAY);
    await page.getByRole("slider").fill("0");
    await page.getByText("It did not exist yet at step 0.").waitFor();
    await press("Back to now");
    await says("Versions").toContain(WEDNESDAY);
  });

  test("works by keyboard, on a phone, in the dark", async () => {
    const { ledger, ui } = await project();
    await ledger.revise("region", { text: WEDNESDAY });
    const phone = { viewport: { width: 375, height: 700 }, colorScheme: "dark" };
    const { page, press, lists, says } = await visit((await ui()).url, phone);
    await lists("Agenda").toHaveLength(3);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
    await page.keyboard.press("/");
    await page.keyboard.type("outside");
    await lists("Search results").toEqual(["region"]);
    await says("Search results").toMatch(/outdated\s+Nothing may ship/);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await eventually(() => page.evaluate("document.activeElement.outerHTML")).toMatch(/^<h2.*>region</);
    await page.keyboard.press("Escape");
    await lists("Agenda").toHaveLength(3);

    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const dark = await background();
    await press("Use the light theme");
    await eventually(background).not.toBe(dark);
  });

  test("shows markup as text, served or in a report, and links to any id", async () => {
    const markup = `</script><!--<script><img src=x onerror="window.ran=1"><b>bold</b> $& $'`;
    const { agent, ui, report } = await project([
      { op: "record", id: markup, kind: "instruction", text: markup, source: markup, scope: { [markup]: markup } },
      { op: "record", id: "__proto__", kind: "decision", data: { markup }, supports: [[markup], ["__proto__"]] },
    ]);
    await agent.propose([{ op: "revise", id: markup, text: `${markup}!` }], { reason: markup });
    for (const url of [(await ui()).url, await report()]) {
      const { page, select, lists, says } = await visit(`${url}#item=${encodeURIComponent(markup)}`);
      await page.getByRole("heading", { name: markup, exact: true }).waitFor();
      await says("Proposed changes").toContain(`Reason: ${markup}`);
      await select("__proto__");
      await lists("Why").toEqual([markup]);
      await eventually(() => page.locator(".node .id").allTextContents()).toEqual([markup, "__proto__"]);
      expect(await page.locator("#app :is(img, b, script)").count()).toBe(0);
      expect(await page.evaluate("window.ran")).toBeUndefined();
    }
  });

  test("a report opens from a file, offline and read-only", async () => {
    const { ledger, agent, report } = await project();
    await ledger.revise("region", { text: WEDNESDAY });
    await agent.propose([{ op: "retract", id: "brand" }]);
    const url = await report();
    const { page, press, select, lists, says, requests } = await visit(url, { offline: true });
    const writers = page.getByRole("button", { name: /Approve|Decline|Reaffirm|Edit|Retract/ });
    await lists("Agenda").toEqual(["rollout", "capacity", "announcement"]);
    await lists("would reopen").toEqual(["design"]);
    expect(await writers.count()).toBe(0);
    await page.locator(".node", { hasText: "Announcement" }).click();
    await says("Why").toContain("Nothing may ship outside the EU.");
    expect(await writers.count()).toBe(0);
    await select("rollout");
    await press("Step back");
    await says("Timeline").toContain("step 2 of 3");
    await press("Step back");
    await says("Why").toContain("It holds because these do.");
    await page.getByRole("searchbox").fill("FRANKFURT");
    await lists("Search results").toEqual(["rollout", "announcement"]);
    expect(requests).toEqual([url]);
  });
});
