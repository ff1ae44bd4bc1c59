import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { opened, scratch } from "../support/given.js";

const region = (text: string) => ({ id: "region", kind: "observation", text }) as const;
const heldIn = (ledger) => ledger.status().blockers.flatMap(({ id, cause }) => (cause === "held-put" ? id : []));

describe("a script's repeat leaves a person's put alone", () => {
  test("typed at the command line", async () => {
    const file = join(scratch(), "ledger.db");
    const put = (text) => cli().ok(["--db", file, "put", "region", "--kind", "observation", "--text", text]);
    const script = await opened(file);
    await script.put(region("EU"));
    for (const text of ["US", "EU", "UK"]) {
      put(text);
      await script.put(region("EU"));
      expect([script.get("region").text, heldIn(script)]).toEqual([text, []]);
    }
  });

  test("made with more authority than the script has", async () => {
    const person = await opened();
    await person.as("agent").put(region("EU"));
    await person.put(region("US"));
    await person.as("agent").put(region("EU"));
    expect(person.get("region").text).toBe("US");
  });

  test("though one writer may go back and forth", async () => {
    const ledger = await opened();
    for (const typed of [false, true]) {
      for (const text of ["EU", "US", "EU"]) {
        await ledger.put({ ...region(text), id: `${typed}`, typed });
        expect(ledger.get(`${typed}`).text).toBe(text);
      }
    }
  });
});

describe.each([
  ["revise", (ledger) => ledger.revise("region", { text: "US" }), { text: "US", status: "valid" }],
  ["put", (ledger) => ledger.put({ ...region("US"), typed: true }), { text: "US", status: "valid" }],
  ["retract", (ledger) => ledger.retract("region"), { text: "EU", status: "retracted" }],
])("a script's new wording, after a person's %s", (_, correct, corrected) => {
  async function disagreeing() {
    const ledger = await opened();
    await ledger.put(region("EU"));
    await correct(ledger);
    const { seq } = await ledger.put(region("The EU"));
    expect((await ledger.put(region("The EU"))).seq).toBe(seq);
    expect(ledger.get("region")).toMatchObject(corrected);
    await expect(ledger.complete()).rejects.toThrow(/would undo a correction/);
    return ledger;
  }

  test.each([
    ["approve", { text: "The EU", status: "valid" }],
    ["decline", corrected],
  ])("waits for them to %s it, once", async (answer, outcome) => {
    const ledger = await disagreeing();
    expect(ledger.status().proposals[0].whatIf.changed).toMatchObject([{ id: "region", status: "valid" }]);
    await ledger[answer](heldIn(ledger)[0]);
    await ledger.put(region("The EU"));
    await ledger.complete();
    expect(ledger.get("region")).toMatchObject(outcome);
  });

  test("is listed only while the script has it", async () => {
    const ledger = await disagreeing();
    const counts = [];
    for (const text of ["Europe", "EU", "The EU"]) {
      await ledger.put(region(text));
      counts.push(heldIn(ledger).length);
    }
    expect(counts).toEqual([1, 0, 1]);
  });

  test("goes ahead if the script says that it has seen the correction", async () => {
    const ledger = await disagreeing();
    await ledger.put({ ...region("The EU"), ifSeq: ledger.seq });
    await ledger.complete();
    expect(ledger.get("region").text).toBe("The EU");
  });
});

test("an agent's revision gives way to the script's new wording", async () => {
  const ledger = await opened();
  await ledger.put(region("EU"));
  await ledger.as("agent").revise("region", { text: "US" });
  await ledger.put(region("The EU"));
  expect(ledger.get("region").text).toBe("The EU");
});

test("the slower of two overlapping runs does not send old content again", async () => {
  const file = join(scratch(), "ledger.db");
  const sent: unknown[] = [];
  async function run(ledger, text) {
    await ledger.put(region(text));
    const letter = await ledger.derive("letter", (use) => use("region").text);
    await ledger.effect({ series: "mail", reliesOn: [letter], input: letter.data, run: () => sent.push(letter.data) });
    return ledger;
  }
  await run(await opened(file), "old");
  const slow = await opened(file);
  await run(await opened(file), "new");
  await run(slow, "old");
  expect(sent).toEqual(["old", "new"]);
  await expect(slow.complete()).rejects.toThrow(/would undo/);
  await (await run(await opened(file), "new")).complete();

  // A run that begins later, or that has synced, may well go back.
  await slow.sync();
  await run(slow, "old");
  expect(sent).toEqual(["old", "new", "old"]);
});

test("a server that puts the same again, having been held once, has read its input anew", async () => {
  const file = join(scratch(), "ledger.db");
  const [one, other] = [await opened(file), await opened(file)];
  await one.put(region("EU"));
  await other.put(region("US"));
  await one.put(region("EU"));
  expect([one.get("region").text, heldIn(one).length]).toEqual(["US", 1]);
  await one.put(region("EU"));
  expect([one.get("region").text, heldIn(one)]).toEqual(["EU", []]);
});
