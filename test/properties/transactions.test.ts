import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { statuses } from "../support/given.js";
import { histories } from "./histories.js";
import { AS_SYSTEM, everyRead, expectEqual, outcomeOf, play } from "./play.js";
import { runs } from "./runs.js";

test("whatIf says what apply then does, and leaves no trace", () => {
  const property = fc.asyncProperty(histories, async (history) => {
    const ledger = await open(":memory:", AS_SYSTEM);
    for (const step of history) {
      const before = everyRead(ledger);
      const foretold = await outcomeOf(() => ledger.as(step.actor).whatIf(step.commands, { seen: step.seen }));
      expectEqual(everyRead(ledger), before);
      expectEqual(await play(ledger, step), foretold);
    }
  });
  return fc.assert(property, runs(100));
});

test("a refused transaction changes nothing, then or later", () => {
  // These are refused only at the very end, when all the rest has been propagated.
  const doomed = [
    { op: "record", id: "circular", kind: "decision", text: "It holds because it holds.", reliesOn: ["circular"] },
    { op: "reaffirm", id: "circular" },
  ];
  const property = fc.asyncProperty(histories, async (history) => {
    const [ledger, spared] = [await open(":memory:", AS_SYSTEM), await open(":memory:", AS_SYSTEM)];
    for (const step of history) {
      const before = [everyRead(ledger), await ledger.history()];
      expect(await play(ledger, { ...step, commands: [...step.commands, ...doomed] })).toHaveProperty("code");
      expectEqual([everyRead(ledger), await ledger.history()], before);
      expectEqual(await play(ledger, step), await play(spared, step));
    }
  });
  return fc.assert(property, runs(100));
});

test("a proposal changes nothing until it is approved, and then does what apply does with what its author saw", () => {
  const property = fc.asyncProperty(histories, async (history) => {
    const ledger = await open(":memory:", AS_SYSTEM);
    for (const [at, { actor, commands, seen = ledger.seq }] of history.entries()) {
      const [id, before] = [`proposal ${at}`, statuses(ledger)];
      const direct = await outcomeOf(() => ledger.whatIf(commands, { seen }));
      // Its author agrees to nothing, so a proposed `confirm` is not held to `seen` as a direct one is.
      if (direct.code === "conflict") continue;
      const proposed = await outcomeOf(() => ledger.as(actor).propose(commands, { id, seen }));
      if (proposed.code) continue;
      expect(statuses(ledger)).toEqual(before);
      expect(await ledger.approve(id)).toEqual({ ...direct.repair, seq: proposed.repair.seq + 1 });
    }
  });
  return fc.assert(property, runs(60));
});
