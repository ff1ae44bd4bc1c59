import { describe, expect, test } from "vitest";
import { archiveOf } from "../../../src/inspector/live/archive.js";
import { displayName } from "../../../src/inspector/present/names.js";
import { queriesOf } from "../../../src/inspector/read/queries.js";
import { given } from "../../support/given.js";
import { sharedData } from "../../support/needs.js";
import { item, project, projectOfCommand } from "../project.js";
import { eventually, visit } from "./tab.js";

const runs = sharedData("runs");
const HASH = /[0-9a-f]{14}/;

const call = (id, name, input, content) => [
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }] },
  { role: "tool", tool_call_id: id, content },
];
const CHAT = [
  { role: "user", content: "What is the weather in Lisbon?" },
  ...call("1", "get_weather", { city: "Lisbon" }, "Sunny"),
  { role: "assistant", content: "It is sunny." },
  { role: "user", content: "Find me a room for 2027-03-03." },
  ...call("2", "search_rooms", { date: "2027-03-03" }, "Room R4417 is free."),
  ...call("3", "book_room", { room: "R4417" }, "Booked."),
];

describe.skipIf(!visit)("the run view", () => {
  test("shows turns in order, what each call rested on and why, and only what led to one", async () => {
    const { reliance, db, ui, report } = await projectOfCommand([]);
    reliance.ok(["ingest", reliance.file("chat.json", JSON.stringify(CHAT)), "--db", db]);
    for (const url of [(await ui()).url, report()]) {
      const { page, region, says } = await visit(url);
      const turns = () => eventually(() => page.locator(".turn").allInnerTexts());
      await turns().toEqual([
        expect.stringMatching(/weather in Lisbon.*get_weather: Lisbon.*Returned: Sunny.*It is sunny/s),
        expect.stringMatching(/Find me a room.*search_rooms.*book_room: R4417\s+done/s),
      ]);
      const effect = page.locator(".entry.effect");
      expect(await effect.innerText()).toMatch(/Rests on.*search_rooms.*inferred by \w+ .*R4417/s);
      await effect.getByRole("link").first().click();
      await says("Why").toMatch(/inferred by \w+ .*R4417/);
      await region("Run").getByRole("link", { name: "Only what led to this" }).click();
      await turns().toEqual([expect.stringContaining("Find me a room")]);
      await page.getByRole("link", { name: "Graph" }).click();
      await page.locator(".node.effect", { hasText: "book_room: R4417" }).waitFor();
      expect(await region("Graph").innerText()).toContain("inferred");
      expect(await page.locator(":is(nav, .middle)").allInnerTexts()).not.toContainEqual(expect.stringMatching(HASH));
    }
  });

  test("tells a repeated call from its twin, names the edges that would change, and finds the effects", async () => {
    const { reliance, db, ledger, ui } = await projectOfCommand([]);
    const link = `https://example.com/${"rooms/".repeat(20)}`;
    const chat = [
      ...CHAT.slice(0, 4),
      { role: "user", content: `Look again, then book R1 at ${link}` },
      ...call("2", "get_weather", { city: "Lisbon" }, "Sunny"),
      ...call("3", "book_room", { link, note: 'Dear host,\n"late": true' }, "Booked. Sunny days!"),
    ];
    reliance.ok(["ingest", reliance.file("chat.json", JSON.stringify(chat)), "--db", db]);
    const { page, region, press, says, reports } = await visit((await ui()).url, {
      viewport: { width: 390, height: 800 },
    });
    await press("Only the 1 effect");
    await eventually(() => page.locator(".entry").allInnerTexts()).toEqual([
      expect.stringMatching(/book_room.*Returned: Booked/s),
    ]);
    const heights = await page
      .locator(".evidence")
      .evaluateAll((all) => all.map((each) => each.scrollHeight - each.clientHeight));
    expect(new Set(heights)).toEqual(new Set([0]));
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);

    await page.locator(".entry > .line").click();
    await eventually(() => page.locator("pre.input").innerText()).toContain('"note": \n│ Dear host,\n│ "late": true\n');
    await press("Change supports…");
    await region("Change supports")
      .getByRole("button", { name: /^Replace “Look again/ })
      .click();
    await page.getByLabel("Replace it with").fill("Sunny");
    const offers = page.locator(".picker button");
    await eventually(() => offers.last().innerText()).toMatch(/Booked.*would make a circle/s);
    await offers.filter({ hasText: /get_weather returned.*After the user said “Look again/ }).click();
    await says("It would no longer rest on").toContain("Look again");
    await says("It would come to rest on").toContain("get_weather returned");
    await press("Apply");
    await reports().toContain("Changed what");
    await ledger.sync();
    const twins = ledger.items().filter(({ text }) => text === "Sunny");
    const [{ supports }] = ledger.items({ kind: "effect" });
    expect(twins.map((twin) => supports[0].some(({ id }) => id === twin.id))).toEqual([false, true]);
  });

  test("follows a session that the hooks are recording", async () => {
    const { reliance, db, ui } = await projectOfCommand([]);
    const hook = (event) =>
      reliance.ok(["hook"], {
        input: JSON.stringify({ session_id: "s", cwd: reliance.folder, ...event }),
        env: { RELIANCE_DB: db },
      });
    const push = { tool_name: "Bash", tool_input: { command: "git push origin main" }, tool_use_id: "t1" };
    hook({ hook_event_name: "UserPromptSubmit", prompt: "Push it to main." });
    const { says } = await visit((await ui()).url);
    await says("Run").toMatch(/User\s+Push it to main\./);
    hook({ hook_event_name: "PreToolUse", ...push });
    await says("Run").toMatch(/Effect\s+git push origin main\s+in doubt/);
  });

  test("lists an effect's supports unasked, and says that a failure had no output", async () => {
    const ids = ["a", "b", "c", "d", "e"];
    const { agent, ui } = await project([
      ...ids.map((id) => item(id, "observation")),
      item("call:1", "decision", { data: { tool: "Stop" } }),
      item("call:1:result", "observation", { text: "", data: { tool: "Stop", failed: true } }),
    ]);
    await agent.effect({ id: "pay", reliesOn: ids, run: () => 1 });
    const { says } = await visit((await ui()).url);
    await says("Run").toMatch(/Failed, with no output.*Rests on\s+a\s+b\s+c\s+d\s+e$/s);
  });

  test.skipIf(!runs)("reads a real coding session with no hash in sight, on a phone too", async () => {
    const { reliance, db, ledger, ui } = await projectOfCommand([]);
    reliance.ok(["ingest", `${runs}/hosts/claude-a.jsonl`, "--db", db]);
    await ledger.sync();
    const { page } = await visit((await ui()).url, { viewport: { width: 390, height: 800 } });
    await eventually(() => page.locator(".entry.effect").count()).toBe(ledger.count({ kind: "effect" }));
    expect(await page.locator("#app").innerText()).not.toMatch(HASH);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  });
});

test("a long run is given a stretch at a time, from either end or around an item", async () => {
  const chain = Array.from({ length: 900 }, (_, at) => [`s${at}`, at > 1 ? [[`s${at - 2}`]] : []]);
  const { run } = queriesOf(archiveOf(await given(Object.fromEntries(chain))));
  const ends = async (input) => {
    const { first, last, hasEarlier, hasLater } = await run(input);
    return `${hasEarlier ? "… " : ""}${first} ${last}${hasLater ? " …" : ""}`;
  };
  expect(await ends({})).toBe("s0 s199 …");
  expect(await ends({ after: "s799" })).toBe("… s800 s899");
  expect(await ends({ latest: true })).toBe("… s700 s899");
  expect(await ends({ before: "s200" })).toBe("s0 s199 …");
  expect(await ends({ around: "s500" })).toBe("… s400 s600 …");
  expect(await ends({ only: "s301" })).toBe("s1 s301");
  expect(await ends({ only: "s800", latest: true })).toBe("… s402 s800");
});

test("an item goes by the id that someone chose, and else by its title, as do the calls that 0.1 recorded", async () => {
  const input = { file_path: "/home/a/shop/src/cart.js", edits: [] };
  const ledger = await given({
    "invoice-20270303": { text: "Send it." },
    hammer: { data: { tool: "hammer" } },
    "r-1a2b3c": { text: "Use tabs." },
    "call-0123456789abcd": { text: `Edit ${JSON.stringify(input)}`, data: { tool: "Edit", input } },
    "result-0123456789abcd": { kind: "observation", text: "{}", data: { tool: "Edit" } },
    "call:s:1": { text: "Bash {}", title: "cd /home/a/shop && git push", data: { tool: "Bash" } },
    "chat/book/1": { text: "book {}", title: "Book a room" },
  });
  expect(ledger.items().map(displayName)).toEqual([
    ...["invoice-20270303", "hammer", "Use tabs."],
    ...["Edit: …/src/cart.js", "Result of Edit", "git push", "Book a room"],
  ]);
});
