import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { conflicts, rivals } from "../oracle/conflicts.js";
import { evaluate, isCurrent } from "../oracle/levels.js";
import { Oracle } from "../oracle/oracle.js";
import { meets } from "../oracle/scopes.js";
import { breaches } from "../oracle/selections.js";
import { present } from "../oracle/state.js";
import { histories, RARE } from "./histories.js";
import { AS_SYSTEM, expectEqual, play } from "./play.js";
import { runs } from "./runs.js";

/** Plays random histories on a ledger and on the oracle, and calls `check` after each transaction. */
function sideBySide(usualRuns: number, check) {
  const property = fc.asyncProperty(histories, async (history) => {
    const [ledger, oracle] = [await open(":memory:", AS_SYSTEM), new Oracle()];
    for (const step of history) {
      check({ actual: await play(ledger, step), expected: oracle.apply(step), ledger, oracle });
    }
    await ledger.close();
  });
  return fc.assert(property, { ...runs(usualRuns), examples: RARE.map((history) => [history]) });
}

test("a repair reopens all and only the affected work, and its lists and the review list are the oracle's", async () => {
  const [seen, reviewed] = [new Set<string>(), new Set<string>()];
  await sideBySide(300, ({ actual, expected, ledger, oracle }) => {
    if (expected.faults) expect(expected.faults).toContain(actual.code);
    else expectEqual(actual, expected);
    const lists = Object.entries(actual.repair ?? {}).flatMap(([name, list]) => (list.length > 0 ? [name] : []));
    for (const name of actual.code ? [actual.code] : lists) seen.add(name);

    const entries = ledger.status().review;
    expect(entries).toEqual(oracle.review());
    for (const { id, rules } of entries) {
      expect(ledger.why(id)[0].review).toEqual(rules);
      for (const rule of rules)
        reviewed.add(`${ledger.get(rule).kind} ${"underRules" in ledger.get(id) ? "seen" : "new"}`);
    }
  });
  // Agreement means little unless the histories reach every list and every refusal.
  expect([...seen].sort().join(" ")).toBe(
    "authority changed conflict effects exists invalid preserved reopened restored review uncertain unknown-item unsupported",
  );
  expect([...reviewed].sort()).toEqual(["instruction new", "instruction seen", "observation seen"]);
});

test("every item and the agenda are the oracle's", () =>
  sideBySide(150, ({ ledger, oracle }) => {
    const items = ledger.items().map((item) => {
      const { id, kind, version, text, data, force, authority, supports, status, stale = false } = item;
      return { id, kind, version, text, data, force, authority, supports, status, stale };
    });
    expectEqual(items, oracle.items());
    expectEqual(ledger.agenda(), oracle.agenda());

    const scope = { region: ["US", "JP"], env: "dev" };
    const inScope = [...oracle.state.values()].filter((entry) => meets(present(entry).scope, scope));
    expect(ledger.items({ scope }).map(({ id }) => id)).toEqual(inScope.map(({ id }) => id));
  }));

test("the conflicts, and each item's rivals, are the oracle's", async () => {
  let most = 0;
  await sideBySide(100, ({ ledger, oracle: { state } }) => {
    const found = ledger.status().conflicts;
    expect(found.map(({ items }) => items.toSorted())).toEqual(conflicts(state));
    for (const { id, conflictsWith = [] } of ledger.items()) {
      expect(conflictsWith).toEqual(
        rivals(state, state.get(id))
          .map((rival) => rival.id)
          .slice(0, 10),
      );
    }
    most = Math.max(most, found.length);
  });
  expect(most).toBeGreaterThan(1);
});

test("why proves a valid item from foundations, without going in a circle", () =>
  sideBySide(80, ({ ledger, oracle: { state } }) => {
    for (const { id } of ledger.items({ status: "valid" }).filter(({ kind }) => kind !== "effect")) {
      const entries = ledger.why(id);
      const proved = new Set<string>();
      const follows = ({ id, status, because: [set] }) => {
        const entry = state.get(id);
        const unbreached = entry.supports
          .filter((one) => breaches(state, entry, one).length === 0)
          .map(({ pins }) => pins);
        const needsNothing = entry.supports.length === 0 || unbreached.some((pins) => pins.length === 0) || entry.phase;
        if (status !== "valid" || !set) return status === "valid" && needsNothing;
        expect(unbreached).toContainEqual(set.map(({ id, version }) => ({ id, version })));
        return set.every((pin) => proved.has(pin.id) && isCurrent(state, entry, pin));
      };
      for (const _ of entries) for (const entry of entries.filter(follows)) proved.add(entry.id);
      expect([entries[0].id, proved.size]).toEqual([id, entries.length]);
    }
  }));

test("why names each set's broken members for a reopened item, and explains each of them once", () =>
  sideBySide(80, ({ ledger, oracle: { state } }) => {
    const standings = evaluate(state);
    for (const { id } of ledger.agenda()) {
      const entries = ledger.why(id);
      const ids = entries.map((entry) => entry.id);
      expect(ids).toEqual([...new Set([id, ...entries.flatMap(({ because }) => because.flat().map((pin) => pin.id))])]);
      for (const { id, because } of entries.filter(({ status }) => status === "reopened")) {
        const broken = (pin) => {
          if (!isCurrent(state, state.get(id), pin)) return [{ ...pin, state: "changed" }];
          return standings.get(pin.id).level === 0 ? [{ ...pin, state: "out" }] : [];
        };
        const entry = state.get(id);
        expect(because).toEqual(
          entry.supports.map((set) => [...set.pins.flatMap(broken), ...breaches(state, entry, set)]),
        );
        for (const pin of because.flat().filter((cause) => cause.state === "changed")) {
          const { text } = state.get(pin.id).versions[pin.version - 1];
          expect(entries[ids.indexOf(pin.id)].was).toContainEqual(
            expect.objectContaining({ version: pin.version, text }),
          );
        }
      }
    }
  }));
