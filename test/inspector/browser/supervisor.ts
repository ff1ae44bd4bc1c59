import { describe, expect, test } from "vitest";
import { item, project } from "../project.js";
import { eventually, visit } from "./tab.js";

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
    await says("Inbox").not.toContain("since this was proposed");
    await ledger.revise("friday", { text: "Never on a Friday." });
    await says("Inbox").toContain("friday has changed since this was proposed");
    await press("Approve anyway…");
    await press("Apply");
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

  test("finds the agenda below a full inbox, and every loose item on the graph", async () => {
    const questions = Array.from({ length: 20 }, (_, at) => item(`q${at}`, "question"));
    const { ledger, ui } = await project([
      item("a", "assumption"),
      item("b", "decision", { reliesOn: ["a"] }),
      ...questions,
    ]);
    await ledger.retract("a");
    const { page, region, press } = await visit((await ui()).url);
    await press("1 item reopened: go to the agenda");
    expect((await region("Agenda").boundingBox()).y).toBeLessThan(800);
    await eventually(() => page.locator(".node").count()).toBe(22);
    const frame = await page.locator(".graph").boundingBox();
    const cards = await page
      .locator(".node")
      .evaluateAll((nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON()));
    const isCut = ({ left, right, top, bottom }) =>
      left < frame.x || right > frame.x + frame.width || top < frame.y || bottom > frame.y + frame.height;
    expect(cards.filter(isCut)).toEqual([]);
    expect(new Set(cards.map(({ x, y }) => `${x} ${y}`)).size).toBe(22);
  });

  test("reads text in the order that it was written", async () => {
    const { agent, ui } = await project([item("pay\u202e", "instruction", { text: "Pay \u202e001 at most." })]);
    await agent.propose([{ op: "revise", id: "pay\u202e", text: "Pay \u202e009 at most.\0" }]);
    const { page, says } = await visit((await ui()).url);
    await says("Inbox").toContain("Pay \\u202e009 at most.\\u0000");
    await page.locator(".node").click();
    await says("Versions").toContain("Pay \\u202e001");
    expect(await page.locator("#app").innerText()).not.toContain("\u202e");
  });

  test("is led back from a link past the end of history, in half a screen", async () => {
    const { ui } = await project();
    const { page, press, lists } = await visit(`${(await ui()).url}#at=999`, { viewport: { width: 760, height: 800 } });
    await eventually(() => page.locator(".banners").innerText()).toMatch(
      /^There is no step 999: history ends at 1\. This is the latest\.\s+Back to now$/,
    );
    await press("Back to now");
    await lists("Instructions in force").toHaveLength(2);
    expect(await page.locator(".pulse").evaluate((note) => note.scrollWidth - note.clientWidth)).toBe(0);
  });

  test("is warned of an effect under way before a correction, after it, and in history", async () => {
    const { agent, ui } = await project();
    await agent.intend({ id: "email", reliesOn: ["announcement"] });
    await agent.intend({ id: "order", supports: [["region"], ["team"]] });
    const { page, press, lists } = await visit(`${(await ui()).url}#item=region`);
    await press("Retract…");
    await lists("may have happened").toEqual(["email"]);
    await press("Apply");
    await lists("reopened").toContain("rollout");
    await lists("may have happened").toEqual(["email"]);
    await page.evaluate("location.hash = 'at=4'");
    await page.getByRole("heading", { name: "What step 4 did" }).waitFor();
    await lists("may have happened").toEqual(["email"]);
  });
});
