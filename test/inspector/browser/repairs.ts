import { describe, expect, test } from "vitest";
import { DEMO, item, project } from "../project.js";
import { visit } from "./tab.js";

const pins = ({ supports }) => supports.map((set) => set.map(({ id, version }) => `${id} ${version}`));

describe.skipIf(!visit)("a person can make every repair, after a preview", () => {
  test("replaces, adds and removes an effect's supports, and accepts no change by the way", async () => {
    const { ledger, agent, now, ui } = await project();
    const guess = { id: "region", inferred: { rule: "value", evidence: "“EU” appears in it" } };
    await agent.effect({ id: "email", reliesOn: ["brand", guess, "signups"], run: () => "sent" });
    await ledger.retract("brand");
    await ledger.revise("signups", { text: "Nobody came." });
    const { page, region, card, press, lists } = await visit((await ui()).url);
    const form = region("Change supports");
    await press("Change supports…", card("Inbox", "email"));
    await press("Replace brand");
    await page.getByLabel("Replace it with").fill("already runs");
    await form.getByRole("button", { name: /^team/ }).click();
    await press("Apply");
    await lists("Rests on").toEqual(["team", "region", "signups"]);
    expect(await now("email")).toMatchObject({ stale: true, supports: [[{}, guess, { id: "signups", version: 1 }]] });

    await press("Change supports…");
    await press("Remove signups");
    await press("Add an alternative");
    await page.getByLabel("Add a support").last().fill("rollout");
    await form.getByRole("button", { name: /^rollout/ }).click();
    await press("Apply");
    await lists("Rests on").toEqual(["team", "region", "rollout"]);
    expect(pins(await now("email"))).toEqual([["team 1", "region 1"], ["rollout 1"]]);
    expect((await now("email")).stale).toBe(false);
  });

  test("is shown the support that another writer added, and can start over from it", async () => {
    const { ledger, ui } = await project();
    const { press, lists } = await visit(`${(await ui()).url}#item=capacity`);
    await press("Change supports…");
    await press("Remove signups");
    await lists("It would no longer rest on").toEqual(["signups"]);
    await ledger.revise("capacity", { reliesOn: ["region", "signups", "team"] });
    await lists("They added").toEqual(["team"]);
    await press("Start over from theirs");
    await lists("Change supports").toEqual(["region", "signups", "team"]);
  });

  test("disputes, restores a version, and makes a correction their own", async () => {
    const { ledger, agent, now, ui } = await project();
    await agent.revise("rollout", { text: "Paris first." });
    const { page, press, select, lists, reports } = await visit(`${(await ui()).url}#item=rollout`);
    await press("Restore version 1…");
    await lists("would be restored").toEqual(["announcement"]);
    await page.getByLabel("Make it my own").check();
    await press("Apply");
    await reports().toContain("Restored version 1 of rollout");
    await expect(agent.revise("rollout", { text: "Paris!" })).rejects.toMatchObject({ code: "authority" });

    await select("signups");
    await press("Dispute…");
    await lists("would be uncertain").toEqual(["capacity"]);
    await page.getByLabel("Reason").fill("The logs differ.");
    await press("Apply");
    await reports().toContain("Disputed signups");
    expect((await now("signups")).disputes).toMatchObject([{ reason: "The logs differ." }]);

    await ledger.revise("brand", { text: "Any colour." });
    await select("design");
    await press("Make it mine…");
    await press("Apply");
    await reports().toMatch(/Made design your own\s+still reopened/);
    expect(await now("design")).toMatchObject({ authority: "user", status: "reopened" });
  });

  test("adds a rule, and confirms or drops one that was heard", async () => {
    const { ledger, ui } = await project([
      item("tabs", "instruction", { heard: true }),
      item("joke", "instruction", { unverified: true }),
      item("plan", "decision"),
    ]);
    const { page, card, press, says, lists } = await visit((await ui()).url);
    await press("Confirm…", card("Inbox", "tabs"));
    await press("Apply");
    await lists("Inbox").toEqual(["joke"]);
    await press("Drop…");
    await press("Apply");
    await says("Inbox").toContain("Nothing needs a person.");
    await press("Add a rule…");
    await press("Preview");
    await says("Add a rule").toContain("A rule cannot be empty.");
    await page.getByLabel("The rule").fill("Never force-push.");
    await lists("to review").toEqual(["plan"]);
    await press("Apply");
    await says("Instructions in force").toMatch(/tabs.*Rule\s+must\s+Never force-push\./s);
    await ledger.sync();
    expect(ledger.items({ kind: "instruction" }).map(({ status }) => status)).toEqual(["valid", "retracted", "valid"]);
  });

  test("reaffirms many at once, meets a criterion, and is told when the work is complete", async () => {
    const { ledger, agent, ui } = await project([...DEMO, item("tested", "criterion")]);
    await agent.effect({ id: "email", reliesOn: ["announcement"], run: () => "sent" });
    await ledger.revise("region", { text: "Anywhere." });
    const { page, region, press, says, lists } = await visit((await ui()).url);
    await says("Completion").toBe("Not complete: 1 effect is stale, 3 items are reopened and 1 criterion is unmet.");
    await press("Reaffirm several…");
    await page.getByLabel("All 4 items").check();
    await says("Reaffirm several").toMatch(/This accepts that region changed.*Anywhere\./s);
    await lists("would be restored").toEqual(["rollout", "capacity", "announcement"]);
    await press("Apply");
    await says("Completion").toBe("Not complete: 1 criterion is unmet.");

    await press("Say how it is met…");
    await page.getByLabel("How it is met", { exact: true }).fill("Three servers are enough.");
    await page.getByLabel("The evidence").fill("capacity");
    await region("Criteria")
      .getByRole("button", { name: /^capacity/ })
      .click();
    await press("Preview");
    await press("Apply");
    await says("Completion").toMatch(/^Complete:/);
    await ledger.complete();
  });

  test("reviews the work that was done under a changed rule, one item or all", async () => {
    const { ledger, agent, ui } = await project([item("style", "instruction", { text: "Use snake_case." })]);
    await agent.apply(["a.js", "b.js", "c.js"].map((id) => item(id, "artifact", { underRules: true })));
    const { page, region, press, says, lists } = await visit(`${(await ui()).url}#item=style`);
    await press("Edit…");
    await page.getByLabel("Text").fill("Use camelCase.");
    await press("Preview");
    await lists("to review").toEqual(["a.js", "b.js", "c.js"]);
    await press("Apply");
    await lists("to review").toEqual(["a.js", "b.js", "c.js"]);
    await says("Completion").toBe("Not complete: 3 items await a review.");
    await press("Close");
    await says("To review").toMatch(/style has changed.*snake_case.*camelCase/s);
    await region("To review").getByRole("button", { name: "Reaffirm" }).first().click();
    await lists("To review").toEqual(["b.js", "c.js"]);
    await press("All of it is still right…");
    await press("Apply");
    await says("Completion").toMatch(/^Complete/);
    await ledger.complete();
  });

  test("ends a conflict, and sees what a selection did not know", async () => {
    const price = (id, eur) => item(id, "observation", { about: "price:LH401", data: { eur } });
    const { ledger, now, ui } = await project([
      ...[price("monday", 420), price("tuesday", 480), item("doc:a", "artifact"), item("style", "assumption")],
      item("report", "artifact", { reliesOn: ["style", { all: { prefix: "doc:" } }] }),
    ]);
    await ledger.apply([item("doc:b", "artifact")]);
    const { page, press, select, says, reports } = await visit((await ui()).url);
    await says("Inbox").toMatch(/Conflict about price:LH401.*monday.*420.*tuesday.*the latest.*480/s);
    await page.getByRole("button", { name: "Keep this one…" }).last().click();
    await press("Apply");
    await says("Inbox").toContain("Nothing needs a person.");
    expect([(await now("monday")).status, (await now("tuesday")).status]).toEqual(["retracted", "valid"]);

    await says("Agenda").toContain("Because doc:b has been added since");
    await select("report");
    await says("Rests on").toContain("On there being no other item whose id begins with “doc:”");
    await press("Change supports…");
    await press("Remove style");
    await press("Apply");
    await reports().toContain("Changed what report rests on");
    expect((await now("report")).selections).toEqual([{ all: { prefix: "doc:" }, set: 0 }]);
    expect(pins(await now("report"))).toEqual([["doc:a 1", "doc:b 1"]]);
  });

  test("approves an effect after reading its input, and can take that back", async () => {
    const { ledger, agent, ui } = await project();
    const pay = { id: "pay", text: "Pay Acme.", input: { usd: 9000 }, reliesOn: ["team"], approval: "user" };
    await expect(agent.effect({ ...pay, run: () => "paid" })).rejects.toMatchObject({ code: "authority" });
    const { press, says } = await visit((await ui()).url);
    await says("Inbox").toMatch(/awaits your approval.*Pay Acme\..*"usd": 9000.*Resting on team/s);
    await says("Completion").toContain("1 effect awaits approval");
    await press("Approve");
    await says("Completion").toContain("1 approved effect has not run");
    await press("Take the approval back…");
    await press("Apply");
    await says("Inbox").toContain("Nothing needs a person.");
    await ledger.sync();
    expect(ledger.status().awaiting).toEqual([]);
  });

  test("rewinds from the timeline, and no effect is forgotten", async () => {
    const { agent, now, ui } = await project();
    await agent.revise("rollout", { text: "Paris first." });
    await agent.record({ id: "lease", kind: "decision", text: "Rent in Paris.", reliesOn: ["rollout"] });
    await agent.effect({ id: "deposit", reliesOn: ["lease"], run: () => "paid" });
    const { press, says, lists, reports } = await visit(`${(await ui()).url}#at=1`);
    await press("Rewind to here…");
    await lists("would go stale").toEqual(["deposit"]);
    await lists("would be retracted").toEqual(["lease"]);
    await lists("would go back").toEqual(["rollout"]);
    expect((await now("lease")).status).toBe("valid");
    await press("Apply");
    await reports().toContain("Rewound to step 1");
    await lists("Inbox").toEqual(["deposit"]);
    await says("History").toContain("Rewound to step 1; ");
    expect((await now("rollout")).text).toContain("Frankfurt");
  });
});
