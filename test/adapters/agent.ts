import { join } from "node:path";
import { opened, scratch } from "../support/given.js";
import { DRIVERS } from "./frameworks.mjs";

export const LIMIT = "Spend no more than 500 euros.";
export const pay = (to, amount = 120) => ["pay", { to, amount }];

/** An agent with a payment tool, and a person who has the same ledger open on a connection of their own. */
export async function agentIn(framework) {
  const adapter = await import(`../../src/hosts/frameworks/${framework}.ts`);
  const file = join(scratch(), "ledger.db");
  const [ledger, person] = [await opened(file), await opened(file)];
  await person.record({ id: "limit", kind: "instruction", text: LIMIT });
  const paid = [];
  const payTool = ({ to }) => `receipt-${paid.push(to)}`;
  const go = (script, { tools, ...options } = {}) =>
    DRIVERS[framework](adapter, ledger, {
      run: "job",
      effects: ["pay"],
      script,
      tools: { pay: payTool, ...tools },
      ...options,
    });
  /** What the tools told the model, in the end. */
  const results = async (...args) => (await go(...args)).at(-1).results;
  return { adapter, ledger, person, paid, payTool, go, results };
}
