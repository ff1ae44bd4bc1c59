import { expect, test } from "vitest";
import { ledgers, open } from "../../src/index.js";
import { opened, statuses } from "../support/given.js";
import { postgres } from "../support/postgres.js";
import { note, ODD, onAllStores, onDurableStores, PADDING, stateOf, tamper } from "./places.js";

const cluster = postgres();
const found = async (ledger, words) => (await ledger.search(words)).map(({ id }) => id);

onAllStores((fresh) => {
  test("history keeps each transaction in order, and nothing of a refused or empty one", async () => {
    const ledger = await opened(await fresh());
    await ledger.record(note("a"));
    await ledger.record(note("b", { reliesOn: ["a"] }));
    await ledger.record(note("a"));
    await expect(
      ledger.apply([
        { op: "retract", id: "a" },
        { op: "retract", id: "c" },
      ]),
    ).rejects.toMatchObject({ code: "unknown-item" });
    expect(await ledger.revise("a", { text: "new" })).toMatchObject({ seq: 3, reopened: ["b"] });

    const types = (transactions) => transactions.map(({ seq, events }) => `${seq} ${events.map(({ type }) => type)}`);
    expect(types(await ledger.history())).toEqual(["1 recorded", "2 recorded", "3 revised"]);
    expect(types(await ledger.history("a"))).toEqual(["1 recorded", "3 revised"]);
    expect(types(await ledger.history(undefined, { after: 1, upTo: 2 }))).toEqual(["2 recorded"]);
    expect(statuses(await ledger.at(2))).toEqual({ a: "valid", b: "valid" });
  });

  test("any string is an id, a text, a key and a ledger's name", async () => {
    const ledger = await opened(await fresh(), { name: ODD.join("").slice(0, 1023) });
    for (const odd of ODD) await ledger.record(note(odd, { data: { [odd]: odd }, scope: { [odd]: odd }, source: odd }));
    for (const odd of ODD)
      expect(await ledger.history(odd)).toMatchObject([{ events: [{ id: odd, text: odd, source: odd }] }]);
    expect(stateOf(await ledger.at(ledger.seq))).toEqual(stateOf(ledger));
    expect(await found(ledger, "half")).toEqual(["half \ud83d"]);
  });

  test("a transaction of many megabytes is one transaction", async () => {
    const ledger = await opened(await fresh());
    await ledger.record(note("first"));
    await ledger.apply(
      Array.from({ length: 12 }, (_, at) => ({ op: "record", ...note(`${at}`, { text: "é".repeat(1e6) }) })),
    );
    expect((await ledger.history()).map(({ events }) => events.length)).toEqual([1, 12]);
    expect((await ledger.history("7")).map(({ events }) => events.length)).toEqual([1]);
  });

  test("writes that are not awaited keep their order, and no read shows one before it is durable", async () => {
    const ledger = await opened(await fresh());
    const heard: number[] = [];
    ledger.subscribe(({ seq }) => heard.push(seq));
    const shown: number[] = [];
    const timer = setInterval(() => shown.push(ledger.seq - heard.length));
    const repairs = await Promise.all(Array.from({ length: 200 }, (_, data) => ledger.put(note("a", { data }))));
    clearInterval(timer);
    expect(heard).toEqual(Array.from({ length: 200 }, (_, at) => at + 1));
    expect(repairs.map(({ seq }) => seq)).toEqual(heard);
    expect(shown.filter((ahead) => ahead !== 0)).toEqual([]);
    expect(ledger.get("a").data).toBe(199);
  });

  test("search finds every version by the beginnings of its words, in any script, closest first", async () => {
    const ledger = await opened(await fresh());
    await ledger.record(note("rule", { kind: "instruction", text: "Ship to Zürich only." }));
    expect(await found(ledger, "ZURI shi")).toEqual(["rule"]);
    await ledger.revise("rule", { text: "Send anywhere." });
    await ledger.record(note("tokyo", { text: "東京に出荷する", data: { carrier: "Yamato" } }));
    const many = Array.from({ length: 150_000 }, (_, at) => `word${at}`).join(" ");
    await ledger.record(note("long", { text: `opening ${many} anywhere` }));

    expect(await ledger.search("zürich")).toMatchObject([
      { id: "rule", version: 1, outdated: true, authority: "user" },
    ]);
    expect(await found(ledger, "東京 yamato")).toEqual(["tokyo"]);
    expect(await found(ledger, "opening anywhere")).toEqual(["long"]);
    expect(await found(ledger, "anywhere")).toEqual(["rule", "long"]);
    expect(await found(ledger, "ship anywhere")).toEqual([]);
    expect(await found(ledger, `"ship*" & | ! ' (only:`)).toEqual(["rule"]);
  });

  test("closing finishes what was asked for, and refuses what comes after", async () => {
    const ledger = await open(await fresh());
    const written = ledger.record(note("a"));
    await ledger.close();
    expect(await written).toMatchObject({ seq: 1 });
    for (const call of [
      () => ledger.record(note("b")),
      () => ledger.history(),
      () => ledger.search("a"),
      () => ledger.verify(),
    ]) {
      await expect(call()).rejects.toMatchObject({ code: "storage", message: "The ledger is closed." });
    }
  });
}, cluster);

onDurableStores((fresh) => {
  test.each([
    ["history", []],
    ["a snapshot", PADDING],
  ])("odd strings survive a restart from %s", async (_, padding) => {
    const location = await fresh();
    const first = await open(location);
    for (const odd of ODD) await first.record(note(odd, { data: { [odd]: odd }, scope: { [odd]: odd } }));
    for (const odd of ODD) await first.revise(odd, { text: `${odd}!`, reason: odd });
    for (const odd of ODD) await first.budget(odd, 1);
    await first.apply(padding);
    await first.close();
    expect(await tamper(location, "SELECT seq FROM snapshots")).toHaveLength(padding.length > 0 ? 1 : 0);
    const second = await opened(location);
    expect(second.identity).toBe(first.identity);
    expect(stateOf(second)).toEqual(stateOf(first));
  });

  test("a write is decided on all that others have written", async () => {
    const location = await fresh();
    const [one, other] = [await opened(location), await opened(location)];
    await one.record(note("a"));
    await other.record(note("b"));
    // On what it has seen so far, these would be refused, change nothing, and be accepted.
    expect(await one.retract("b")).toMatchObject({ seq: 3 });
    await one.put(note("c"));
    await other.confirm("b");
    expect(await one.retract("b")).toMatchObject({ seq: 6 });
    await one.put(note("d"));
    await other.record(note("e"));
    await expect(one.record(note("e", { text: "another" }))).rejects.toMatchObject({ code: "exists" });
    expect(one.get("e").text).toBe("e");
  });

  test("subscribers hear other writers, in order", async () => {
    const location = await fresh();
    const [reader, writer] = [await opened(location), await opened(location)];
    const heard: number[] = [];
    reader.subscribe(({ seq }) => heard.push(seq));
    for (let data = 0; data < 20; data++) await writer.put(note("a", { data }));
    await expect.poll(() => heard, { timeout: 10_000 }).toEqual(Array.from({ length: 20 }, (_, at) => at + 1));
  });

  test("ledgers in one database know nothing of each other, and are listed", async () => {
    const location = await fresh();
    const [one, other] = [await opened(location, { name: "one" }), await opened(location, { name: ODD[0] })];
    await one.record(note("apple"));
    await one.retract("apple");
    await other.record(note("apricot"));
    expect([await found(one, "ap"), await found(other, "ap")]).toEqual([["apple"], ["apricot"]]);
    expect(one.identity).not.toBe(other.identity);
    expect(await ledgers(location)).toEqual([
      { name: "one", identity: one.identity, seq: 2 },
      { name: ODD[0], identity: other.identity, seq: 1 },
    ]);
  });

  test("a snapshot is taken while the ledger stays open, and opening reads no history behind it", async () => {
    const location = await fresh();
    const ledger = await opened(location);
    await ledger.apply(Array.from({ length: 30_001 }, (_, at) => ({ op: "record", ...note(`${at}`) })));
    await ledger.retract("0");
    // No write waits for the snapshot.
    await expect.poll(() => tamper(location, "SELECT seq FROM snapshots"), { timeout: 30_000 }).not.toEqual([]);
    await tamper(location, "UPDATE history SET body = substr(body, 1, 100) WHERE seq = 1");
    expect(stateOf(await opened(location))).toEqual(stateOf(ledger));
  });

  test.each([
    ["is missing", "DELETE FROM snapshots"],
    ["is cut short", "UPDATE snapshots SET bytes = substr(bytes, 1, 100)"],
    ["fails its checksum", "UPDATE snapshots SET checksum = checksum + 1"],
    ["is no snapshot", "UPDATE snapshots SET bytes = '', checksum = 0"],
    ["is another ledger's", "UPDATE snapshots SET ledger = 2, seq = 1"],
  ])("a snapshot that %s only costs a replay", async (_, statement) => {
    const location = await fresh();
    const [first, other] = [await open(location), await open(location, { name: "other" })];
    await first.apply(PADDING);
    await other.record(note("a"));
    await Promise.all([first.close(), other.close()]);
    await tamper(location, statement);
    expect(stateOf(await opened(location))).toEqual(stateOf(first));
    expect(stateOf(await opened(location, { name: "other" }))).toEqual(stateOf(other));
  });

  test.each([
    [
      "UPDATE history SET body = replace(body, 'observation', 'instruction') WHERE seq = 2",
      /damaged at seq 2: .* checksum/,
    ],
    ["DELETE FROM history WHERE seq = 2", /damaged at seq 2: events are missing/],
    ["UPDATE history SET parts = 2 WHERE seq = 3", /damaged at seq 3: events are missing/],
    ["UPDATE history SET seq = 4 WHERE seq = 3", /damaged at seq 3/],
    ["UPDATE history SET format = 7 WHERE seq = 3", /seq 3 is in the newer format 7.*Upgrade/],
  ])("a history after %s is refused, and left as it is", async (statement, message) => {
    const location = await fresh();
    const behind = await opened(location);
    const ledger = await opened(location);
    for (const id of ["a", "b", "c"]) await ledger.record(note(id));
    await tamper(location, statement);
    const before = await tamper(location, "SELECT * FROM history ORDER BY seq");
    const refusal = { code: "storage", message: expect.stringMatching(message) };
    await expect(open(location)).rejects.toMatchObject(refusal);
    await expect(behind.record(note("d"))).rejects.toMatchObject(refusal);
    expect(await ledger.verify()).toMatchObject({ ok: false, problems: [refusal.message] });
    expect(await tamper(location, "SELECT * FROM history ORDER BY seq")).toEqual(before);
  });
}, cluster);
