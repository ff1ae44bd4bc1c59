import { describe, expect, test, vi } from "vitest";
import { given } from "../support/given.js";
import { paused, refusal, throwing } from "./support.js";

describe("a step", () => {
  test("cannot use an item after it has returned, since nothing would record that", async () => {
    const [ledger, step] = [await given({ region: [] }), vi.fn((_use) => 1)];
    await ledger.derive("plan", step);
    const [use] = step.mock.calls[0];
    expect(() => use("region")).toThrow(refusal("invalid", "Is an await missing?"));
  });

  test("is told to await another step before it uses it", async () => {
    const ledger = await given({});
    const inner = ledger.derive("inner", () => 1);
    await expect(ledger.derive("outer", (use) => use(inner))).rejects.toEqual(refusal("invalid", "Await it first"));
    await inner;
    expect(ledger.status().failed).toMatchObject([{ error: '"outer" uses a promise. Await it first.' }]);
  });

  test("is named when its result is not JSON", async () => {
    const ledger = await given({});
    await expect(ledger.derive("plan", () => ({ at: new Date() }))).rejects.toMatchObject({
      code: "invalid",
      message: 'The step "plan" ran, but its result cannot be stored: data.at is a Date, which JSON cannot hold.',
    });
  });
});

describe("an effect", () => {
  async function inDoubt() {
    const [ledger, run] = [await given({ draft: [] }), throwing(new Error("Timed out."))];
    const send = (more) => ledger.effect({ id: "invoice", reliesOn: ["draft"], run, ...more });
    await expect(send()).rejects.toThrow("Timed out.");
    return { ledger, run, send };
  }

  test.each([true, false, { result: 1 }, { done: "yes" }])("says what is wrong with the answer %j", async (answer) => {
    const { ledger, run, send } = await inDoubt();
    await expect(send({ reconcile: () => answer })).rejects.toEqual(refusal("in-doubt", "must return { done: true"));
    expect(ledger.get("invoice").phase).toBe("in-doubt");
    expect(run).toHaveBeenCalledOnce();
  });

  test("says what reconcile threw", async () => {
    const { send } = await inDoubt();
    const reconcile = throwing(new Error("No such table"));
    await expect(send({ reconcile })).rejects.toEqual(refusal("in-doubt", "(No such table)"));
  });

  test.each([
    [{ idempotent: true }, "in-doubt", "An earlier attempt may have happened."],
    [{ reconcile: () => ({ done: false }) }, "failed", "An earlier attempt did not happen."],
  ])("that may not be tried again says what is known of the first try (%#)", async (more, phase, words) => {
    const { ledger, send } = await inDoubt();
    await ledger.retract("draft");
    await expect(send(more)).rejects.toEqual(refusal("unsupported", `is retracted. ${words}`));
    expect(ledger.get("invoice").phase).toBe(phase);
  });

  test("that happened says so, even if the ledger cannot be told", async () => {
    const [ledger, { run, started, resolve }] = [await given({}), paused()];
    const sending = ledger.effect({ id: "invoice", run, leaseMs: 50 });
    await started;
    await ledger.close();
    resolve("sent");
    await expect(sending).rejects.toEqual(refusal("storage", '"invoice" happened'));
  });
});
