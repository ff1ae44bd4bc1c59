import { describe, expect, test } from "vitest";
import { archiveOf } from "../../../src/inspector/live/archive.js";
import { clipValue } from "../../../src/inspector/present/text.js";
import { queriesOf } from "../../../src/inspector/read/queries.js";
import { opened } from "../../support/given.js";
import { item, project, projectOfCommand } from "../project.js";
import { eventually, visit } from "./tab.js";

const fail = () => Promise.reject(new Error("No answer."));

describe.skipIf(!visit)("whoever supervises a script", () => {
  test("reads a step's result and an effect's input wherever they are asked to vouch for one", async () => {
    const { ledger, agent, ui, report } = await project([item("bid", "observation")]);
    await agent.derive("choice", (use) => ({ vendor: "Acme", on: use("bid").id }));
    await agent.derive("price", (use) => ({ eur: 900, on: use("bid").id }), { text: "Work out the price." });
    await agent.effect({ id: "mail", reliesOn: ["bid"], input: { to: "ann" }, run: () => 1 });
    await expect(agent.effect({ id: "pay", reliesOn: ["bid"], input: { eur: 100 }, run: fail })).rejects.toThrow();
    const order = { id: "order", text: "Order chairs.", input: { chairs: 10 }, approval: "user", run: fail };
    await ledger.approve((await agent.effect(order).catch((error) => error)).proposal);
    await ledger.revise("bid", { text: "Acme asks more." });
    await agent.propose([{ op: "revise", id: "bid", text: "Acme asks less." }]);

    for (const url of [await report(), (await ui()).url]) {
      const { page, says, lists, select } = await visit(url);
      await says("Agenda").toMatch(/"vendor":"Acme".*Work out the price\..*"eur":900/s);
      await says("Inbox").toMatch(/in doubt.*"eur":100.*Stale effect.*"to":"ann".*Order chairs\..*"chairs": 10/s);
      await says("Inbox").toContain(ledger.key("pay"));
      await says("Graph").toContain('"vendor"');
      await lists("would stay reopened").toEqual(["choice", "price"]);
      await select("choice");
      await eventually(() => page.getByRole("article").innerText()).toMatch(/"vendor": "Acme".*Why/s);
    }
  });

  test("gives the result of an effect that they settle, and the script goes on with it", async () => {
    const { ledger, agent, ui } = await project([item("bid", "observation")]);
    const pay = () => agent.effect({ id: "pay", reliesOn: ["bid"], run: fail });
    await expect(pay()).rejects.toThrow();
    await ledger.retract("bid");
    const { page, press, says, lists, reports } = await visit((await ui()).url);
    await press("Settle as done…");
    await page.getByLabel("Its result").fill("{receipt");
    await says("Inbox").toContain("The result is not JSON.");
    await page.getByLabel("Its result").fill('{"receipt": 7}');
    await lists("would go stale").toEqual(["pay"]);
    await lists("would be restored").toEqual([]);
    await press("Apply");
    await reports().toContain("Settled pay as done");
    expect(await pay()).toEqual({ receipt: 7 });
  });

  test("is not told Complete over a failed step, and dismisses one that has no item", async () => {
    const { agent, ui } = await project([item("bid", "observation")]);
    await expect(agent.derive("translate", fail)).rejects.toThrow();
    const { press, says } = await visit((await ui()).url);
    await says("Completion").toContain("Not complete: 1 step or effect has failed.");
    await press("Dismiss…");
    await press("Apply");
    await says("Inbox").toContain("Nothing needs a person.");
    await says("Completion").not.toContain("failed");
    await agent.derive("translate", () => "Hallo");
    await says("History").toMatch(/Finished translate\n.*Dismissed the failure of translate/s);
  });

  test("is not told Complete over a probe that nobody has run, and looks outside only when asked", async () => {
    const { reliance, ledger, now, ui, report } = await projectOfCommand([]);
    reliance.file("spec.md", "Euros.");
    const spec = item("spec", "observation", { probe: { type: "file", path: "spec.md" } });
    await ledger.apply([spec, item("checkout", "artifact", { reliesOn: ["spec"] })]);
    const { press, says } = await visit((await ui()).url);
    await says("Completion").toMatch(/^Not checked/);
    await press("Look outside");
    await says("Completion").toMatch(/^Complete as of /);

    reliance.file("spec.md", "Dollars.");
    await ledger.record({ id: "later", kind: "observation", text: "A look does not vouch for later work." });
    await says("Completion").toMatch(/^Not checked/);
    const saved = report();
    expect(await now("checkout")).toMatchObject({ status: "valid" });
    await press("Look outside");
    await says("Completion").toBe("Not complete: 1 item is reopened.");

    const inReport = await visit(saved);
    await inReport.says("Completion").toMatch(/^Not checked(?!.*Look outside)/s);
  });

  test("takes data away, by a restore or in an edit, and the work on the old words comes back", async () => {
    const { ledger, now, ui } = await project([
      item("bid", "observation"),
      item("plan", "decision", { reliesOn: ["bid"] }),
    ]);
    await ledger.revise("bid", { data: { eur: 1 } });
    const { page, press, reports, says } = await visit(`${(await ui()).url}#item=bid`);
    await press("Restore version 1…");
    await press("Apply");
    await reports().toMatch(/Restored version 1 of bid.*restored/s);
    expect((await now("plan")).status).toBe("valid");

    await ledger.revise("bid", { data: { eur: 2 } });
    await says("Versions").toContain("Version 4");
    await press("Edit…");
    await page.getByLabel("Data, as JSON").fill("");
    await press("Preview");
    await press("Apply");
    await reports().toContain("Revised bid");
    expect(await now("bid")).not.toHaveProperty("data");
    expect((await now("plan")).status).toBe("valid");
  });
});

test("the most relied on follow the writes, and a large hub is not counted again for each", async () => {
  const ledger = await opened(":memory:");
  const resting = (on, length, from = 0) =>
    Array.from({ length }, (_, at) => item(`${on}:${from + at}`, "artifact", { reliesOn: [on] }));
  await ledger.apply([item("a", "observation"), item("b", "observation"), ...resting("a", 500), ...resting("b", 2)]);
  const counted = [];
  const watched = new Proxy(ledger, {
    get: (_, name) => {
      if (name === "untracked") return () => watched;
      if (name === "dependents") return (id) => counted.push(id) && ledger.dependents(id);
      return typeof ledger[name] === "function" ? ledger[name].bind(ledger) : ledger[name];
    },
  });
  const { summary } = queriesOf(archiveOf(watched));
  const hubs = async () => (await summary({})).hubs.map(({ id }) => id);
  expect(await hubs()).toEqual(["a", "b"]);
  counted.length = 0;
  await ledger.revise("a:0", { text: "Other words." });
  expect(await hubs()).toEqual(["a", "b"]);
  expect(counted).toEqual(["b"]);
  await ledger.apply(resting("b", 600, 2));
  expect(await hubs()).toEqual(["b", "a"]);
  await ledger.apply(resting("b", 601).map(({ id }) => ({ op: "revise", id, supports: [] })));
  expect(await hubs()).toEqual(["a"]);
});

test("the start of a value is the start of its JSON", () => {
  const rows = Array.from({ length: 5000 }, (_, at) => ({ at, name: "x".repeat(at % 70) }));
  for (const value of [rows, { rows }, [rows.map(() => 0)], Object.fromEntries(rows.entries())]) {
    expect(clipValue(value, 60)).toBe(`${JSON.stringify(value).slice(0, 59)}…`);
  }
  expect([null, 0, "words", { a: [] }].map((value) => clipValue(value, 60))).toEqual([
    "null",
    "0",
    "words",
    '{"a":[]}',
  ]);
});
