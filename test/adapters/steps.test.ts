import { describe, expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { agentIn, pay } from "./agent.js";
import { DRIVERS } from "./frameworks.mjs";

describe.each(Object.keys(DRIVERS))("%s, inside a step", (framework) => {
  async function scene(script, options = {}) {
    const { go, ledger, person, paid } = await agentIn(framework);
    await person.record({ id: "budget", kind: "assumption", text: "The budget is 50000." });
    await person.record({ id: "other", kind: "assumption", text: "Elsewhere.", scope: { team: "b" } });
    await ledger.sync();
    const runs = vi.fn();
    const work = async () => {
      runs();
      return (await go(structuredClone(script), { scope: { team: "a" }, ...options })).length;
    };
    const step = () => ledger.derive("work", work, { inputs: 1 });
    return { ledger, person, paid, runs, step };
  }

  test("the step relies on the rules and facts that the model was shown, and on nothing else", async () => {
    const lookUp = ["get_invoice", { to: "acme", amount: 0 }];
    const { ledger, person, paid, runs, step } = await scene([[lookUp], [pay("acme")]], {
      tools: { get_invoice: () => "INV-2041" },
    });
    expect([(await step()).status, (await step()).status, runs.mock.calls.length]).toEqual(["valid", "valid", 1]);
    await ledger.complete();
    const reopensWork = async (write) => (await write).reopened.includes("work");
    expect(await reopensWork(person.revise("other", { text: "Changed." }))).toBe(false);
    for (const id of ["limit", "budget"]) {
      expect(await reopensWork(person.revise(id, { text: "Changed." }))).toBe(true);
      expect((await step()).status).toBe("valid");
    }
    expect(await reopensWork(person.record({ id: "new", kind: "instruction", text: "Be brief." }))).toBe(true);
    expect(paid).toEqual(["acme"]);
  });

  test("a call that failed, which the model was told of, does not hold the work up", async () => {
    const refuse = () => Promise.reject(new NotPerformed("No funds."));
    const { ledger, step } = await scene([[pay("acme")]], { tools: { pay: refuse } });
    await step();
    expect([ledger.get("job/pay/1").phase, (await ledger.complete()).failed]).toEqual(["failed", []]);
  });
});
