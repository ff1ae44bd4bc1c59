import { expect, test } from "vitest";
import { rewindNews } from "../../src/agent/rewinds.js";
import { given } from "../support/given.js";

test("a reader is told of a rewind since its position, with the effects that stay and the work given up", async () => {
  const ledger = await given({ spec: [] });
  const { seq } = ledger;
  await ledger.record({ id: "cache", kind: "decision", text: "Add a cache." });
  await ledger.effect({ id: "deploy", reliesOn: ["cache"], run: () => "done" });
  expect(await rewindNews(ledger, seq)).toEqual([]);

  await ledger.rewind(seq, { reason: "It was slower" });
  expect((await rewindNews(ledger, seq)).join("\n")).toMatch(
    /rewound: "It was slower".*deploy.*given up.*Add a cache/s,
  );
  expect(await rewindNews(ledger, ledger.seq)).toEqual([]);
});
