import { expect, test } from "vitest";
import { LAUNCH, shellWith, words } from "./shell.js";

test("selections are given by flags, and get and why put them in words", async () => {
  const { ok, json } = await shellWith({ "doc:a": [] });
  ok(
    words(
      "record report --kind artifact --text Fine. --relies-on-all prefix=doc: --relies-on-all region=EU,US --unless freeze",
    ),
  );
  expect(ok(words("get report"))).toMatch(
    /no other item whose id begins with doc: for region=EU,US\n.*the absence of freeze/,
  );
  expect(json(words("record doc:b --kind observation --text Elsewhere. --scope region=JP")).reopened).toEqual([]);
  expect(json(words("record doc:c --kind observation --text New.")).reopened).toEqual(["report"]);
  expect(ok(words("why report"))).toContain("doc:c  added  New.");
});

test("status shows a conflict, and confirm says how to end it", async () => {
  const { ok } = await shellWith();
  for (const price of ["420", "610"]) ok(words(`record p${price} --kind observation --about price --text ${price}`));
  expect(ok(["status"])).toMatch(/2 items about price\n.*p420.*\n.*p610 +disputed, agent, latest/);
  expect(ok(words("confirm p420"))).toContain("it conflicts with p610");
  ok(words("revise p420 --no-about"));
  expect(ok(["status"])).toContain("Nothing on record is waiting.");
});

test("why names the change that broke the pin, and the retraction that came after it", async () => {
  const { ok, ledger } = await shellWith(LAUNCH);
  await ledger.as({ name: "legal", authority: "user" }).revise("region", { text: "US onyl.", reason: "New licence." });
  await ledger.revise("region", { text: "US only.", reason: "Typo.", material: false });
  await ledger.retract("region", { reason: "Dropped." });
  expect(ok(words("why rollout"))).toMatch(
    /changed by legal .*: New licence\.\n.*last revised .*Typo\.\n.*retracted .*: Dropped\./,
  );
});
