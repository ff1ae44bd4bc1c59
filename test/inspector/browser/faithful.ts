import { describe, expect, test } from "vitest";
import { NotPerformed } from "../../../src/index.js";
import { opened } from "../../support/given.js";
import { item, project, projectOfCommand } from "../project.js";
import { eventually, visit } from "./tab.js";

const rule = item("rule", "instruction", { text: "Ship to the EU." });
const on = (id, ...reliesOn) => item(id, "decision", { reliesOn });
const idsUnder = (found) => found.supports.map((set) => set.map(({ id }) => id));
const judged = (id, member, evidence) => ({
  op: "infer",
  id,
  add: [{ id: member, version: 1, inferred: { rule: "judge", evidence } }],
});

describe.skipIf(!visit)("the page never misquotes", () => {
  test("each wording stands under its own author, on a panel and on a card", async () => {
    const { ledger, db, ui } = await projectOfCommand([rule, on("plan", "rule")]);
    const system = await opened(db, { actor: { name: "ops", authority: "system" } });
    await ledger.revise("rule", { text: "Canada only.", reason: "Legal." });
    await system.revise("rule", { text: "Nowhere yet.", reason: "Outage." });
    const { select, says } = await visit((await ui()).url);
    await says("Agenda").toMatch(/Changed in version 2 by user.*Legal\..*present words by ops.*Outage\./s);
    await select("plan");
    await says("Why").toMatch(
      /EU\.\s*Canada only\.\s*Changed by user.*Legal\.\s*Canada only\.\s*Nowhere yet\.\s*Changed by ops.*Outage\./s,
    );
  });

  test("History and `log` say which edge came or went", async () => {
    const { ledger, reliance, db, ui } = await projectOfCommand([
      rule,
      item("a", "observation"),
      on("plan", "rule", "a"),
    ]);
    await ledger.record({ id: "b", kind: "observation", text: "B." });
    await ledger.revise("rule", { text: "Canada only." });
    await ledger.revise("plan", { reliesOn: [{ id: "rule", version: 1 }, "b"] });
    const { says } = await visit((await ui()).url);
    await says("History").toMatch(/changed the supports of plan \(added b; removed a\)/i);
    const log = reliance.ok(["log", "plan", "--db", db]);
    expect([/rewired +plan +\(supports: added b; removed a\)/.test(log), log.includes("reaffirmed")]).toEqual([
      true,
      false,
    ]);
  });

  test("a rewind's preview has the words that return, and each effect that stays", async () => {
    const { ledger, ui } = await project([item("plan", "decision", { text: "Go by train." })]);
    await ledger.revise("plan", { text: "Go by air." });
    await ledger.effect({ id: "mail", run: () => 1 });
    await ledger.revise("plan", { reliesOn: ["mail"] });
    const { press, says, lists } = await visit(`${(await ui()).url}#at=1`);
    await press("Rewind to here…");
    await says("would go back").toMatch(/Go by train\..*no longer rest on mail/s);
    await lists("would stay").toEqual(["mail"]);
  });

  test("a preview counts all that stays reopened, and a bulk action names the stale effects that it clears", async () => {
    const { ledger, ui } = await project([
      rule,
      on("a", "rule"),
      on("b", "a"),
      on("c", "b"),
      item("note", "artifact", { underRules: true }),
    ]);
    await ledger.record({ id: "draft", kind: "artifact", text: "A draft.", underRules: true });
    await ledger.effect({ id: "mail", reliesOn: ["c"], run: () => 1 });
    await ledger.revise("rule", { text: "Canada only." });
    const { page, press, select, lists } = await visit((await ui()).url);
    await press("All of it is still right…");
    await lists("would no longer be stale").toEqual(["mail"]);
    await select("rule");
    await press("Edit…");
    await page.getByLabel("Text", { exact: true }).fill("Mexico only.");
    await press("Preview");
    await lists("would stay reopened").toEqual(["a", "b", "c"]);
  });

  test("a redacted item says so, and a call has no words to edit", async () => {
    const call = item("call:1", "artifact", {
      text: 'read {"path":"a"}',
      data: { tool: "read", input: { path: "a" } },
    });
    const { ledger, ui } = await project([rule, call]);
    await ledger.redact("rule");
    const { page, says } = await visit(`${(await ui()).url}#item=call:1`);
    await says("Items").toMatch(/rule.*\(redacted\)/s);
    await page.getByRole("button", { name: "Retract…" }).waitFor();
    expect(await page.getByRole("button", { name: "Edit…" }).count()).toBe(0);
  });

  test("an approved proposal names its author, and an edit names the dispute that it clears", async () => {
    const { ledger, agent, ui } = await project([rule]);
    await agent.propose([{ op: "revise", id: "rule", text: "Anywhere.", reason: "A US lead." }]);
    await ledger.approve(ledger.status().proposals[0].id);
    await ledger.dispute("rule", { reason: "Legal objects." });
    const { press, says } = await visit(`${(await ui()).url}#item=rule`);
    await says("Versions").toMatch(/Source: proposed by planner.*A US lead\./s);
    await press("Edit…");
    await says("Edit").toMatch(/also clear each dispute.*Legal objects\./s);
  });

  test("calls of one name are told apart in the picker, and a cut list says so", async () => {
    const edits = Array.from({ length: 10 }, (_, at) =>
      item(`edit:${at}`, "artifact", {
        title: "Edit timer.js",
        text: "Edit timer",
        data: { tool: "Edit", input: { to: `line ${at}` } },
      }),
    );
    const { ui } = await project([rule, ...edits]);
    const { page, press, says } = await visit(`${(await ui()).url}#item=rule`);
    await press("Change supports…");
    await page.getByLabel("Add a support").fill("timer");
    await says("Change supports").toContain("2 more items have these words");
    const lines = await page.locator(".picker button").allInnerTexts();
    expect(new Set(lines.map((line) => /line \d/.exec(line)[0])).size).toBe(8);
  });
});

test.skipIf(!visit)("drawing more keeps the dependents in view", async () => {
  const ladder = Array.from({ length: 70 }, (_, at) =>
    on(`up${at}`, ...[at - 1, at - 4].flatMap((n) => (n < 0 ? [] : `up${n}`))),
  );
  const centre = on("centre", "up69", "up68", "up67");
  const { ui } = await project([...ladder, centre, on("a", "centre"), on("b", "centre", "a"), on("c", "centre", "b")]);
  const { page, press, says } = await visit(`${(await ui()).url}#item=centre`);
  const inView = () =>
    page.evaluate(() => {
      const room = document.querySelector(".graph").getBoundingClientRect();
      const isWithin = ({ left, right, top, bottom }) =>
        left >= room.left && right <= room.right && top >= room.top && bottom <= room.bottom;
      return [...document.querySelectorAll(".node")]
        .filter((node) => isWithin(node.getBoundingClientRect()))
        .map((node) => node.querySelector(".id").textContent);
    });
  for (const items of [20, 36]) {
    await press("Zoom in");
    await press("Draw more");
    await says("Graph").toContain(`${items} items`);
    await eventually(inView).toEqual(expect.arrayContaining(["centre", "a", "b", "c"]));
  }
});

describe.skipIf(!visit)("no click undoes someone's work unasked", () => {
  const OVERTAKINGS = {
    supports: [
      (ledger) => ledger.revise("plan", { reliesOn: ["rule"] }),
      /plan has changed since.*It now rests on rule\./s,
    ],
    dispute: [(ledger) => ledger.dispute("plan", { reason: "Too dear." }), /plan has been disputed since.*Too dear\./s],
    cap: [(ledger) => ledger.budget("usd", 20), /usd has been capped at 20 since/],
  };

  test.each(Object.entries(OVERTAKINGS))("a proposal warns of a later change of %s", async (_, [change, warning]) => {
    const { ledger, agent, ui } = await project([rule, on("plan"), { op: "budget", name: "usd", limit: 100 }]);
    await agent.propose([
      { op: "revise", id: "plan", text: "Go by air.", reliesOn: [] },
      { op: "budget", name: "usd", limit: 500 },
    ]);
    await change(ledger);
    await expect(ledger.approve(ledger.status().proposals[0].id)).rejects.toMatchObject({ code: "conflict" });
    const { press, says, reports } = await visit((await ui()).url);
    await says("Inbox").toMatch(warning);
    await press("Approve anyway…");
    await press("Apply");
    await reports().toContain("Approved");
  });

  test("an answer is refused if the question was reworded while it was typed", async () => {
    const { ledger, agent, ui } = await project([item("ask", "question", { text: "Keep the backups?" })]);
    const { page, press, says, reports } = await visit((await ui()).url);
    const answer = page.getByPlaceholder("Your answer");
    await answer.fill("ye");
    await agent.revise("ask", { text: "Delete the backups?" });
    await says("Inbox").toContain("The question has changed");
    await answer.pressSequentially("s");
    await answer.press("Enter");
    await says("Inbox").toContain('"ask" changed at step 2, since you looked.');
    expect(ledger.status().questions).toEqual(["ask"]);
    await press("My answer is to the new question");
    await answer.press("Enter");
    await reports().toContain("Answered ask");
  });

  test("words that were typed on a card outlast the card", async () => {
    const { agent, ui } = await project([item("ask", "question")]);
    const { page, says } = await visit((await ui()).url);
    await page.getByPlaceholder("Your answer").fill("Not before Monday.");
    await agent.record({ kind: "observation", text: "Friday.", answers: "ask" });
    await says("Not applied").toContain("Not before Monday.");
  });

  test("a tick for the wording does not outlast another writer's change", async () => {
    const { ledger, now, ui } = await project([rule]);
    const { page, press, reports } = await visit(`${(await ui()).url}#item=rule`);
    await press("Edit…");
    await page.getByLabel("Text", { exact: true }).fill("Ship to the EU!");
    await page.getByText("More fields").click();
    await page.getByLabel("Only the wording changes").check();
    await ledger.revise("rule", { text: "Canada only." });
    await ledger.apply([on("theirs", "rule")]);
    await press("Keep mine");
    await press("Preview");
    await press("Apply");
    await reports().toContain("Revised");
    expect((await now("theirs")).status).toBe("reopened");
  });

  test("another writer's edge is shown, and kept", async () => {
    const { ledger, now, ui } = await project([
      ...["a", "b", "c"].map((id) => item(id, "observation")),
      on("plan", "a", "b"),
    ]);
    const { press, lists, reports } = await visit(`${(await ui()).url}#item=plan`);
    await press("Change supports…");
    await press("Remove a");
    await ledger.revise("plan", { reliesOn: ["a", "b", "c"] });
    await lists("They added").toEqual(["c"]);
    await press("Keep both changes");
    await lists("It would no longer rest on").toEqual(["a"]);
    await press("Apply");
    await reports().toContain("Changed what plan rests on");
    expect(idsUnder(await now("plan"))).toEqual([["b", "c"]]);
  });

  test("keeping one side retracts its rivals alone", async () => {
    const price = (id, text, region) => item(id, "observation", { text, about: "price", scope: region && { region } });
    const { ledger, ui } = await project([
      price("mine", "10", "EU"),
      price("same", "10"),
      price("rival", "12"),
      price("far", "14", "US"),
    ]);
    const { region, press, says, reports } = await visit((await ui()).url);
    await region("Inbox").getByRole("button", { name: "Keep this one…" }).first().click();
    await says("Keep this one").toContain("This retracts rival.");
    await press("Apply");
    await reports().toContain("Kept mine");
    expect(ledger.items({ status: "retracted" }).map(({ id }) => id)).toEqual(["rival"]);
  });

  test("a click on Apply while the preview refreshes applies, unless the preview has changed", async () => {
    const { ledger, now, ui } = await project([rule, item("other", "instruction")]);
    const { page, press, select, says, reports } = await visit((await ui()).url);
    async function clickEarly(id, meanwhile) {
      await select(id);
      await press("Retract…");
      await says("What would happen").toContain("No other work");
      const gate = {};
      const opened = new Promise((open) => Object.assign(gate, { open }));
      await page.route("**/api/preview*", (route) => opened.then(() => route.continue()));
      await page.getByLabel("Reason").fill("Not needed.");
      await page.getByRole("button", { name: "Apply" }).dispatchEvent("click");
      await meanwhile?.();
      gate.open();
    }
    await clickEarly("other");
    await reports().toContain("Retracted other");
    await page.unrouteAll();
    await clickEarly("rule", () => ledger.apply([on("plan", "rule")]));
    await says("Retract").toContain("Not applied");
    expect((await now("rule")).status).toBe("valid");
  });

  test("reaffirming on a set adds none, and an edit that says it brings an item back does", async () => {
    const both = item("plan", "decision", { supports: [["rule"], ["other"]] });
    const { ledger, now, ui } = await project([rule, item("other", "instruction"), both]);
    await ledger.apply([
      { op: "revise", id: "rule", text: "Canada only." },
      { op: "retract", id: "other" },
    ]);
    const { page, press, select, reports } = await visit(`${(await ui()).url}#item=plan`);
    await press("Reaffirm on this set");
    await reports().toContain("Reaffirmed plan");
    expect((await now("plan")).supports).toEqual([[{ id: "rule", version: 2 }], [{ id: "other", version: 1 }]]);
    await select("other");
    await press("Edit…");
    await page.getByText("More fields").click();
    await page.getByLabel("Scope, as JSON").fill('{"env":"prod"}');
    await press("Preview");
    await press("Apply");
    await reports().toContain("Revised other");
    expect((await now("other")).status).toBe("valid");
  });

  test("an approval that outlasts a failure can be taken back", async () => {
    const { ledger, agent, ui } = await project([rule]);
    const refund = () =>
      agent.effect({ id: "refund", input: 5, approval: "user", run: () => Promise.reject(new NotPerformed("No.")) });
    await ledger.approve((await refund().catch((error) => error)).proposal);
    await expect(refund()).rejects.toThrow("No.");
    const { press, reports } = await visit((await ui()).url);
    await press("Take the approval back…");
    await press("Apply");
    await reports().toContain("Took back the approval of refund");
    await expect(refund()).rejects.toThrow("declined");
  });
});

describe.skipIf(!visit)("what a model has found, or has not read", () => {
  async function dinner() {
    const made = await project([
      item("guests", "observation", { session: "s" }),
      item("day", "observation", { session: "s" }),
    ]);
    const work = ["room", "cake", "music"].map((id) => item(id, "artifact", { session: "s", underRules: true }));
    await made.ledger.apply(work);
    await made.ledger.apply(["guests", "day"].map((id) => ({ op: "revise", id, text: "Changed." })));
    return made;
  }

  test("the judge's reasons are shown, and overruled in bulk; the list is cleared in one step", async () => {
    const { ledger, ui } = await dinner();
    await ledger.apply([judged("room", "guests", "It seats 140."), judged("cake", "guests", "It serves 140.")]);
    const { page, press, says, reports } = await visit((await ui()).url);
    await says("Found by the judge").toMatch(/room.*It seats 140\..*cake.*It serves 140\./s);
    await press("Overrule several…");
    await page.getByLabel("All 2 items").check();
    await press("Apply");
    await reports().toContain("Overruled the judge on 2 items");
    await press("Clear the whole list…");
    await press("Apply");
    await says("Completion").toMatch(/^Complete/);
    expect(ledger.status()).toMatchObject({ agenda: [], review: [] });
  });

  test("what is unread is listed, until a person has read it", async () => {
    const { ledger, ui } = await project([item("message", "observation", { text: "Make it Friday.", unread: true })]);
    const { press, says } = await visit((await ui()).url);
    await says("Unread").toContain("Make it Friday.");
    await press("Mark as read…");
    await press("Apply");
    await eventually(() => ledger.status().unread).toEqual([]);
  });

  test("a rule says how long it lasts and what it guards, and one of an earlier session is not in force", async () => {
    const { reliance, db, ui, report } = await projectOfCommand([rule]);
    const say = (session_id, prompt) =>
      reliance.ok(["hook", "--db", db], {
        input: JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id, prompt, cwd: reliance.folder }),
      });
    say("first", "Never touch `docs/`.");
    say("second", "Never run `git push`.");
    for (const url of [(await ui()).url, report()]) {
      const { says } = await visit(url);
      await says("Instructions in force").toMatch(
        /lasts for the session in which it was said\.\s+You are asked before the agent runs "git push"/,
      );
      await says("Instructions in force").not.toContain("docs/");
    }
  });

  test("a step says which name made it run again", async () => {
    const { ledger, ui } = await project([rule]);
    for (const PROMPT of ["old", "new"]) await ledger.derive("answer", () => PROMPT);
    const { says } = await visit(`${(await ui()).url}#item=answer`);
    await says("Details").toMatch(/Last ran because\s+PROMPT changed/);
  });
});
