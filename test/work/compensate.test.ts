import { describe, expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { given } from "../support/given.js";
import { jump, refusal, throwing } from "./support.js";

async function trip() {
  const ledger = await given({ dates: [] });
  const book = (id, more) => ledger.effect({ id, reliesOn: ["dates"], input: id, run: () => `${id} booked`, ...more });
  const undone = [];
  return { ledger, book, undone, undo: ({ effect }) => undone.push(effect.id) };
}

describe("compensate", () => {
  test("clears a stale effect once, as an effect with no supports, and reopens what rested on it", async () => {
    const { ledger, book } = await trip();
    await book("hotel");
    await ledger.record({ id: "itinerary", kind: "artifact", text: "Stay.", reliesOn: ["hotel"] });
    await ledger.retract("dates");
    const cancel = vi.fn(({ effect, input }) => [effect.result, input]);
    for (const _ of [1, 2]) expect(await ledger.compensate("hotel", cancel)).toEqual(["hotel booked", "hotel"]);
    expect(cancel).toHaveBeenCalledOnce();
    expect(ledger.get("hotel")).toMatchObject({ phase: "compensated", status: "retracted", stale: false });
    expect(ledger.get("hotel:compensation")).toMatchObject({ phase: "done", supports: [], compensates: "hotel" });
    expect(ledger.get("itinerary").status).toBe("reopened");
  });

  test("makes the id unusable", async () => {
    const [{ ledger, book, undo }, run] = [await trip(), vi.fn()];
    await book("hotel");
    await ledger.compensate("hotel", undo);
    await expect(book("hotel", { run })).rejects.toEqual(refusal("unsupported", "new id"));
    expect(run).not.toHaveBeenCalled();
  });

  test("can itself be in doubt, and the effect stands until that is settled", async () => {
    const { ledger, book, undo, undone } = await trip();
    await book("hotel");
    await expect(ledger.compensate("hotel", throwing(new Error("Timed out.")))).rejects.toThrow("Timed out.");
    await expect(ledger.compensate("hotel", undo)).rejects.toEqual(refusal("in-doubt"));
    expect([ledger.get("hotel").phase, ledger.status().inDoubt]).toEqual(["done", ["hotel:compensation"]]);
    await ledger.compensate("hotel", undo, { reconcile: () => ({ done: true }) });
    expect([ledger.get("hotel").phase, undone]).toEqual(["compensated", []]);
  });

  test("does not run once a person has undone the effect by hand", async () => {
    const { ledger, book, undo, undone } = await trip();
    await book("hotel");
    await ledger.compensate("hotel", throwing(new Error("Timed out."))).catch(() => {});
    await ledger.settle("hotel", { phase: "compensated" });
    await ledger.compensate("hotel", undo, { idempotent: true });
    expect(undone).toEqual([]);
  });

  test("refuses what is not a done effect of the actor's, and bad arguments", async () => {
    const { ledger, book, undo, undone } = await trip();
    await book("failed", { run: throwing(new NotPerformed()) }).catch(() => {});
    await book("unsure", { run: throwing(new Error()) }).catch(() => {});
    await book("high", { authority: "user" });
    for (const id of ["taken", "taken:compensation"]) await book(id);
    const codes = { failed: "unsupported", unsure: "in-doubt", high: "authority", dates: "invalid", taken: "exists" };
    for (const [id, code] of Object.entries({ ...codes, nothing: "unknown-item" })) {
      await expect(ledger.as("agent").compensate(id, undo), id).rejects.toEqual(refusal(code));
    }
    await expect(ledger.compensate("high")).rejects.toEqual(refusal("invalid", "run is missing"));
    await expect(ledger.compensate("high", undo, { reliesOn: [] })).rejects.toEqual(refusal("invalid", "reliesOn"));
    expect(undone).toEqual([]);
  });
});

describe("unwind", () => {
  test("goes backwards through what happened, and reports what is past undoing", async () => {
    const { ledger, book, undo, undone } = await trip();
    await book("trip:car", { run: throwing(new NotPerformed()) }).catch(() => {});
    await book("trip:flight", { reversibleUntil: Date.now() + 3_600_000 });
    await book("trip:hotel", { reversibleUntil: Date.now() + 9_000_000 });
    await book("trip:boat", { run: throwing(new NotPerformed()) }).catch(() => {});
    await book("trip:car");
    await book("other");
    jump(3_600_000);
    const unwound = { compensated: ["trip:car", "trip:hotel"], irreversible: ["trip:flight"] };
    for (const _ of [1, 2]) expect(await ledger.unwind({ prefix: "trip:" }, undo)).toEqual(unwound);
    expect(undone).toEqual(["trip:car", "trip:hotel"]);
  });

  test("stops at an undoing that fails, and sees it through later, even past the deadline", async () => {
    const { ledger, book, undo, undone } = await trip();
    await book("flight");
    await book("hotel", { reversibleUntil: Date.now() + 3_600_000 });
    const failing = throwing(new Error("Timed out."));
    await expect(ledger.unwind(["hotel", "flight"], failing)).rejects.toThrow("Timed out.");
    expect(failing).toHaveBeenCalledOnce();
    jump(3_600_000);
    await ledger.unwind(["hotel", "flight"], undo, { idempotent: true });
    expect(undone).toEqual(["hotel", "flight"]);
  });

  test("undoes nothing if its list is wrong", async () => {
    const { ledger, book, undo, undone } = await trip();
    await book("hotel");
    await expect(ledger.unwind(["dates", "hotel"], undo)).rejects.toEqual(refusal("invalid", "not an effect"));
    await expect(ledger.unwind("hotel", undo)).rejects.toEqual(refusal("invalid", "a list of ids"));
    expect(undone).toEqual([]);
  });
});
