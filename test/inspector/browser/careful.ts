import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { DEMO, item, project, projectOfCommand } from "../project.js";
import { eventually, visit } from "./tab.js";

const cap = item("cap", "instruction", { text: "Spend at most 500." });
const raise = [item("cap2", "instruction", { text: "Spend at most 900.", supersedes: ["cap"] })];

/** No second passes on the page, so a click comes soon after a change however slow the machine is. */
const stopClock = (page) =>
  page.evaluate(`window.setTimeout = ((later) => (run, ms) => ms >= 1000 || later(run, ms))(setTimeout)`);

describe.skipIf(!visit)("no click loses a person's words, or does more than it says", () => {
  test("approving over a later correction warns, and shows the words that would go", async () => {
    const { ledger, agent, now, ui } = await project([cap]);
    await agent.propose(raise);
    await ledger.revise("cap", { text: "Spend at most 100." });
    const { page, press, says, lists, reports } = await visit((await ui()).url);
    await says("Inbox").toMatch(/cap has changed since this was proposed.*lose these words:\s+Spend at most 100\./s);
    await lists("would be superseded").toEqual(["cap"]);
    expect(await page.getByRole("button", { name: "Approve", exact: true }).count()).toBe(0);

    await ledger.retract("cap", { reason: "No cap at all." });
    await says("Inbox").toMatch(/cap has been retracted since this was proposed.*No cap at all\./s);
    await press("Approve anyway…");
    await press("Apply");
    await reports().toMatch(/Approved the proposal to record cap2\s+superseded/);
    expect((await now("cap")).status).toBe("superseded");
  });

  test("an approval is refused if the item changed just before the click", async () => {
    const { ledger, agent, now, ui } = await project([cap]);
    await agent.propose([{ op: "revise", id: "cap", text: "Spend at most 900." }]);
    const { page, press, says } = await visit((await ui()).url);
    await page.route("**/api/apply*", (route) =>
      ledger.revise("cap", { text: "Spend at most 100." }).then(() => route.continue()),
    );
    await press("Approve");
    await says("Inbox").toContain('"cap" changed at step 3, since you looked. Nothing was written.');
    expect((await now("cap")).text).toBe("Spend at most 100.");
  });

  test("a second click on Approve does not fall on the next card", async () => {
    const { ledger, agent, ui } = await project([item("a", "instruction"), item("b", "instruction")]);
    for (const id of ["a", "b"]) await agent.propose([{ op: "retract", id }]);
    const { page, region, select, says, lists, requests } = await visit((await ui()).url);
    const approve = region("Inbox").getByRole("button", { name: "Approve" }).first();
    const { x, y } = await approve.boundingBox();
    await stopClock(page);
    await page.mouse.click(x + 5, y + 5);
    await lists("Instructions in force").toEqual(["b"]);
    expect(await approve.boundingBox()).toMatchObject({ x, y });
    await page.mouse.click(x + 5, y + 5);
    // A write would have been sent before the page asks for this item.
    await select("b");
    await says("Proposed changes").toContain("Retract b");
    expect(requests.filter((url) => url.includes("/api/apply"))).toHaveLength(1);
    expect(ledger.status().proposals).toHaveLength(1);
  });

  test("a killed worker's effect falls into doubt when its lease lapses, with no write", async () => {
    const { reliance, db, ledger, ui } = await projectOfCommand();
    const { says } = await visit((await ui()).url);
    const sleep = [process.execPath, "-e", "console.log(process.pid); setTimeout(() => {}, 60_000)"];
    const worker = reliance.start(["run", "--db", db, "--id", "deploy", "--lease-ms", "2000", "--", ...sleep]);
    const [pid] = await once(worker.stdout, "data");
    await says("Inbox").toMatch(/Effect under way.*began it on .*, and holds it until/s);
    worker.kill("SIGKILL");
    process.kill(Number(pid), "SIGKILL");
    await says("Inbox").toMatch(/Effect in doubt.*began it on .*\d:\d\d:\d\d.*Its lease lapsed on .*\d:\d\d:\d\d/s);
    await says("Items").toMatch(/deploy\s+in doubt/);
    await ledger.sync();
    expect(ledger.get("deploy").phase).toBe("running");
  });

  test("a lease that lapses between two of the page's reads shows as lapsed in both", async () => {
    const { ledger, agent, ui } = await project([cap]);
    const { page, says, lists } = await visit((await ui()).url);
    await lists("Items").toEqual(["cap"]);
    await page.route("**/api/summary*", async (route) => {
      await eventually(() => ledger.get("pay")?.lease.live).toBe(false);
      await route.continue();
    });
    await agent.intend({ id: "pay", leaseMs: 1500 });
    await says("Items").toMatch(/pay\s+in doubt/);
  });

  test("a settlement or a revival that can do harm says what follows, and asks", async () => {
    const { ledger, agent, now, ui } = await project([cap]);
    await agent.effect({ id: "order", reliesOn: ["cap"], run: () => "placed" });
    await agent.intend({ id: "pay", leaseMs: 600_000 });
    await ledger.apply(raise);
    const { page, press, select, says, lists } = await visit((await ui()).url);
    await press("Settle as failed…");
    await says("Inbox").toMatch(/still running: planner holds it until .* may happen twice/);
    await press("Cancel");
    await press("Settle as compensated…");
    await says("Inbox").toContain("This undoes nothing.");
    expect([(await now("pay")).phase, (await now("order")).phase]).toEqual(["running", "done"]);

    await select("cap");
    await press("Confirm…");
    await says("Confirm").toMatch(/cap2 took its place\. Unless that is retracted, both bind:\s+Spend at most 900\./);
    await page.getByLabel("Retract cap2").waitFor();
    await press("Apply");
    await lists("Instructions in force").toEqual(["cap"]);
  });

  test("a card shows every support that changed, in old and new words, and waits when one changes again", async () => {
    const { ledger, ui } = await project();
    await ledger.revise("region", { text: "Anywhere." });
    await ledger.revise("signups", { text: "Nobody came." }, { reason: "Counted again." });
    const { page, card } = await visit((await ui()).url);
    const sides = (tag) => eventually(() => card("Agenda", "capacity").locator(tag).allTextContents());
    await sides("del").toEqual([DEMO[0].text, DEMO[2].text]);
    await sides("ins").toEqual(expect.arrayContaining(["Anywhere.", "Nobody came."]));

    await stopClock(page);
    await ledger.revise("signups", { text: "Everyone came." });
    await sides("ins").toContain("Everyone came.");
    const isHeld = (id) => card("Agenda", id).getByRole("button", { name: "Reaffirm" }).isDisabled();
    expect([await isHeld("capacity"), await isHeld("rollout")]).toEqual([true, false]);
  });

  test("a draft outlives a look at something else, and Esc", async () => {
    const { now, ui } = await project([...DEMO, item("date", "question")]);
    const { page, region, press, select, reports } = await visit((await ui()).url);
    await page.getByLabel("Your answer to date").fill("2 March");
    await select("region");
    await press("Edit…");
    await page.getByLabel("Text").fill("Anywhere.");
    await press("Preview");
    await region("would reopen").getByText("capacity", { exact: true }).click();
    await page.getByRole("heading", { name: "capacity" }).waitFor();
    await page.keyboard.press("Escape");
    await eventually(() => page.getByLabel("Your answer to date").inputValue()).toBe("2 March");
    await page.getByText("is kept, and not applied yet").getByRole("link").click();
    await press("Apply");
    await reports().toContain("Revised region");
    expect((await now("region")).text).toBe("Anywhere.");
  });

  test("an edit that is overtaken shows their words beside mine, and goes on", async () => {
    const { ledger, now, ui } = await project();
    const { page, press, says, reports } = await visit(`${(await ui()).url}#item=region`);
    await press("Edit…");
    await page.getByLabel("Text").fill("Anywhere.");
    await press("Preview");
    await ledger.revise("region", { text: "Only Germany.", force: "should" });
    await says("Changed meanwhile").toContain("Only Germany.");
    expect(await page.getByLabel("Text").inputValue()).toBe("Anywhere.");
    expect(await page.getByRole("button", { name: "Apply" }).count()).toBe(0);
    await press("Keep mine");
    await press("Apply");
    await reports().toContain("Revised region");
    expect(await now("region")).toMatchObject({ text: "Anywhere.", force: "should", version: 3 });
  });

  test("the page tells what really happened: nothing, an answer that does not count, a lost reply", async () => {
    const { ledger, now, ui } = await project([...DEMO, item("date", "question", { reliesOn: ["team"] })]);
    await ledger.retract("team");
    const { page, press, select, says, reports } = await visit((await ui()).url);
    await page.getByLabel("Your answer to date").fill("2 March");
    await press("Answer");
    await reports().toContain("Recorded, but date is still open");

    await select("brand");
    await press("Edit…");
    await press("Preview");
    await says("Edit").toContain("This would change nothing");
    expect(await page.getByRole("button", { name: "Apply" }).isDisabled()).toBe(true);
    await page.getByLabel("Text").fill(" \n");
    await says("Edit").toContain("The text cannot be empty.");

    await page.getByLabel("Text").fill("Any colour.");
    await page.route("**/api/apply*", (route) => route.abort(), { times: 1 });
    await press("Apply");
    await says("Edit").toContain("The request did not reach the inspector. Nothing was written.");
    await page.route("**/api/apply*", (route) => route.fetch().then(() => route.abort()));
    await press("Apply");
    await reports().toMatch(/Revised brand.*design/s);
    expect((await now("brand")).version).toBe(2);
  });
});
