// Compiled by ../types.test.ts, and never run.
import { expectTypeOf } from "vitest";
import * as z from "zod";
import { type Json, open } from "../../../src/index.js";

interface Plan {
  city: string;
  waves: number[];
}
declare function planFor(region: string): Promise<Plan>;
const ledger = await open(":memory:");

const plain = await ledger.derive("a", (use) => planFor(use("region").text));
expectTypeOf(plain.data).toEqualTypeOf<Plan>();

const told = await ledger.derive("b", async (use, { previous, why }) =>
  planFor(`${use("region").text}${why}${previous}`),
);
expectTypeOf(told.data).toEqualTypeOf<Plan>();

const named = await ledger.derive<Plan>("d", (_use, { previous }) => {
  expectTypeOf(previous?.data).toEqualTypeOf<Plan | undefined>();
  return previous?.data ?? planFor("EU");
});
expectTypeOf(named.data).toEqualTypeOf<Plan>();

await ledger.derive("e", (use) => {
  expectTypeOf(use(plain).data).toEqualTypeOf<Plan>();
  expectTypeOf(use<Plan>("a").data).toEqualTypeOf<Plan>();
  expectTypeOf(use("a").data).toEqualTypeOf<Json | undefined>();
});

const receipt = await ledger.effect({
  id: "invoice",
  reliesOn: [plain, "region"],
  input: { amount: 120, plan: plain.data },
  run: async ({ key, input }) => {
    expectTypeOf(input).toEqualTypeOf<{ amount: number; plan: Plan }>();
    return { number: key };
  },
  reconcile: async ({ key, input }) => (input.amount > 0 ? { done: true, result: { number: key } } : { done: false }),
});
expectTypeOf(receipt).toEqualTypeOf<{ number: string }>();

const reconcileFirst = await ledger.effect({
  id: "invoice",
  reconcile: async ({ key }) => (key ? { done: true, result: 1 } : undefined),
  run: ({ fence }) => fence,
});
expectTypeOf(reconcileFirst).toEqualTypeOf<number>();

// @ts-expect-error: reconcile must give what run gives
await ledger.effect({ id: "invoice", run: () => 1, reconcile: () => ({ done: true, result: "one" }) });
// @ts-expect-error: there is no input to read
await ledger.effect({ id: "invoice", run: ({ input }) => input.amount });

expectTypeOf(await ledger.compensate("invoice", ({ key }) => key)).toEqualTypeOf<string | undefined>();

await open(":memory:", { probes: { order: (id: number, { signal }) => [id, signal.aborted], any: (input) => input } });
// @ts-expect-error: an input is JSON
await open(":memory:", { probes: { order: (id: Date) => id.getTime() } });

const schema = z.object({ city: z.string(), at: z.string().transform((day) => new Date(day)) });
const checked = await ledger.derive("f", (use) => ({ city: use("a", schema).data.city, at: "2027-01-01" }), {
  schema,
  same: (before, after) => before.at.getTime() === after.at.getTime(),
});
expectTypeOf(checked.data).toEqualTypeOf<{ city: string; at: Date }>();

const compared = await ledger.derive(
  "g",
  (use) => {
    expectTypeOf(use.all({ prefix: "a" }, z.number())[0].data).toEqualTypeOf<number>();
    expectTypeOf(use.maybe<Plan>("a")?.data).toEqualTypeOf<Plan | undefined>();
    return planFor("EU");
  },
  { inputs: plain.data, same: (before, after) => before.city === after.city },
);
expectTypeOf(compared.data).toEqualTypeOf<Plan>();
await ledger.derive("h", (use) => ["a", "b"].map(use).length);
