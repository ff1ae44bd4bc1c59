import { expect, test } from "vitest";
import { given, opened } from "../support/given.js";

const PLAN = {
  ship: { kind: "criterion", after: ["build", "region"] },
  build: { kind: "criterion", after: ["design"] },
  design: { kind: "question" },
  region: { kind: "question" },
  evidence: [],
};
const next = (ledger) => ledger.status().next.map(({ id }) => id);
const answer = (ledger, answers, id = `${answers}!`) =>
  ledger.record({ id, kind: "artifact", text: id, answers, reliesOn: ["evidence"] });

test("what is next follows what is met, and goes back when that is reopened", async () => {
  const ledger = await given(PLAN);
  expect(next(ledger)).toEqual(["design", "region"]);
  await answer(ledger, "design");
  await ledger.retract("region");
  expect(next(ledger)).toEqual(["build"]);
  await answer(ledger, "build");
  expect(next(ledger)).toEqual(["ship"]);
  await ledger.revise("evidence", { text: "Other" });
  expect(next(ledger)).toEqual(["design"]);
});

test("an order refuses no work, and changing it reopens none", async () => {
  const ledger = await given(PLAN);
  for (const id of ["ship", "build"]) await answer(ledger, id);
  await ledger.complete();
  expect(await ledger.revise("ship", { after: [] })).toMatchObject({ changed: [{ version: 1 }], reopened: [] });
  await ledger.record({ id: "design", kind: "question", text: "design", after: ["region"] });
  expect(next(ledger)).toEqual(["region"]);
});

test("what is next comes with what has failed there, in status and in a brief", async () => {
  const ledger = await given(PLAN);
  await answer(ledger, "design", "guess");
  await ledger.retract("guess", { reason: "Too slow." });
  await ledger.derive("ask", () => Promise.reject(new Error("Timed out.")), { answers: "design" }).catch(() => {});
  await ledger.record({
    id: "mail",
    kind: "effect",
    text: "Ask",
    reliesOn: ["region"],
    phase: "failed",
    error: "Bounced.",
  });
  expect(ledger.status().next).toEqual([
    {
      id: "design",
      failed: [
        { id: "guess", outcome: "withdrawn", reason: "Too slow." },
        { id: "ask", outcome: "failed", reason: "Timed out." },
      ],
    },
    { id: "region", failed: [{ id: "mail", outcome: "failed", reason: "Bounced." }] },
  ]);
  expect(ledger.brief().text).toContain(`## Next (a suggestion; any order is allowed)
- Answer design. Tried already: guess was withdrawn: "Too slow."; ask failed: "Timed out."
- Answer region. Tried already: mail failed: "Bounced."
`);
});

test.each([
  ["design", ["ship"], "invalid", '"design" after "ship" after "build" after "design"'],
  ["design", ["design"], "invalid", '"design" after "design"'],
  ["design", ["evidence"], "invalid", "neither a criterion nor a question"],
  ["evidence", ["design"], "invalid", "Only a criterion or a question"],
  ["design", ["regoin"], "unknown-item", 'Did you mean "region"?'],
])("%s cannot come after %s", async (id, after, code, words) => {
  const ledger = await given(PLAN);
  await expect(ledger.revise(id, { after })).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  expect(ledger.seq).toBe(1);
});

test("a ring through a very long plan is found, and named in brief", async () => {
  const ledger = await opened();
  const goal = (_, at) => ({
    op: "record",
    id: `q${at}`,
    kind: "question",
    text: "?",
    after: at < 19_999 ? [`q${at + 1}`] : [],
  });
  await ledger.apply(Array.from({ length: 20_000 }, goal));
  expect(next(ledger)).toEqual(["q19999"]);
  await expect(ledger.revise("q19999", { after: ["q0"] })).rejects.toThrow(/^.{50,200}$/);
});
