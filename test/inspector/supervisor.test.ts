import { describe, expect, test } from "vitest";
import { eventually, project, useBrowser } from "./browser.js";

const visit = useBrowser();
const item = (id, kind, more = {}) => ({ op: "record", id, kind, text: `About ${id}.`, ...more });

describe.skipIf(!visit)("a supervisor", () => {
  test("sees every `must` before a weaker rule", async () => {
    const hints = ["a", "b", "c", "d"].map((id) => item(id, "instruction", { force: "may" }));
    const { ui } = await project([
      ...hints,
      item("tone", "instruction", { force: "should" }),
      item("cap", "instruction"),
    ]);
    const { lists } = await visit((await ui()).url);
    await lists("Instructions in force").toEqual(["cap", "tone", "a", "b"]);
  });

  test("sees all that a proposal would replace, a later correction included", async () => {
    const { ledger, agent, ui } = await project([
      item("friday", "instruction", { scope: { env: "prod" } }),
      item("cap", "instruction", { force: "should", data: { usd: 500 }, scope: { team: "ads" } }),
    ]);
    await agent.propose([
      { op: "revise", id: "friday", force: "may", scope: { env: "staging" } },
      { op: "put", id: "cap", kind: "instruction", text: "About cap." },
    ]);
    const { region, press, says } = await visit((await ui()).url);
    const sides = (tag) => eventually(() => region("Inbox").locator(tag).allTextContents());
    await sides("del").toEqual(["must", "env: prod", '{\n  "usd": 500\n}', "should", "team: ads"]);
    await sides("ins").toEqual(["may", "env: staging", "must", "everywhere"]);
    await says("Inbox").not.toContain("Changed since");
    await ledger.revise("friday", { text: "Never on a Friday." });
    await says("Inbox").toContain("Changed since this was proposed, by user");
    await press("Approve");
    await says("Inbox").toContain("Nothing needs a person.");
    await ledger.sync();
    const { force, scope, data } = ledger.get("cap");
    expect([force, scope, data]).toEqual(["must", {}, undefined]);
  });

  test("gets no tick for an unmet criterion or an open question, and answers in the panel", async () => {
    const { ui } = await project([item("legal", "criterion"), item("currency", "question")]);
    const { page, press, select, says } = await visit((await ui()).url);
    await says("Items").toMatch(/legal\s+unmet.*currency\s+open/s);
    await eventually(() => page.locator(".node .badge").allTextContents()).toEqual(["unmet", "open"]);
    await select("currency");
    await says("Why").toContain("Nothing that holds answers it yet.");
    await page.getByLabel("Your answer to currency").fill("Euros");
    await press("Answer");
    await says("Items").toMatch(/currency\s+answered/);
  });

  test("is told plainly what may have happened, and on grounds that have since fallen", async () => {
    const { ledger, agent, ui } = await project([item("plan", "decision"), item("other", "decision")]);
    const fail = () => Promise.reject(new Error("socket hang up"));
    await expect(agent.effect({ id: "invoice", reliesOn: ["plan"], run: fail })).rejects.toThrow();
    await expect(agent.derive("summary", fail)).rejects.toThrow();
    await agent.intend({ id: "migrate", supports: [["plan"], ["other"]], leaseMs: 600_000 });
    await ledger.revise("plan", { text: "Another plan." });
    const { region, select, says } = await visit((await ui()).url);
    await says("Inbox").toMatch(/in doubt: did it.*invoice.*no longer holds: plan changed.*under way.*migrate/s);
    expect(await region("Inbox").getByText("no longer holds").count()).toBe(1);
    await says("History").toMatch(/Began migrate\n.*Failed at summary\n.*Lost track of invoice\n.*Began invoice\n/s);
    await select("invoice");
    await says("Why").toContain("It may have happened.");
  });
});
