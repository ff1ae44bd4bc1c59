import assert from "node:assert/strict";

const eventsOf = (history, type) => history.flatMap(({ events }) => events.filter((event) => event.type === type));

/** The ledger never says anything untrue of the world, and the world never did anything twice. */
export function checkEffects({ world }, ledger) {
  for (const [id, receipts] of world.performed) {
    assert.equal(receipts.length, 1, `${id} was performed twice`);
    assert.ok(ledger.get(id), `${id} was performed, and is not on record`);
  }
  for (const { id, phase, result, input, compensates } of ledger.items({ kind: "effect" })) {
    const [receipt] = world.performed.get(id) ?? [];
    if (phase === "failed") assert.equal(receipt, undefined, `${id} is failed, and happened`);
    if (phase === "compensated") assert.ok(world.performed.has(`${id}:compensation`), `${id} was not undone`);
    if (phase !== "done" && phase !== "compensated") continue;
    assert.deepEqual(result, receipt, `${id} is done, with a receipt that the world never gave`);
    if (!compensates) assert.equal(input, receipt.input, `${id} was performed with another input`);
  }
}

/** Whatever a worker was told is in history, once. */
export function checkAcknowledged({ acknowledged }, ledger, history) {
  const spends = eventsOf(history, "spent").flatMap(({ reason }) => reason ?? []);
  const marks = ledger.get("counter").data;
  assert.equal(new Set(spends).size, spends.length, "a spend was charged twice");
  assert.equal(new Set(marks).size, marks.length, "a write was applied twice");
  for (const { step, effect, result, mark, spend } of acknowledged) {
    if (step) assert.deepEqual(ledger.versions(step.id)[step.version - 1].data, step.data, "a step's result was lost");
    if (effect) assert.deepEqual(ledger.get(effect).result, result, `the result of ${effect} was lost`);
    if (mark) assert.ok(marks.includes(mark), "a write under a claim was lost");
    if (spend) assert.ok(spends.includes(spend), "a spend was lost");
  }
}

/** A lease changes hands only once it has lapsed, and a step is stored only by the worker that has it. */
export function checkLeases(history) {
  const leases = new Map();
  for (const { actor, time, events } of history) {
    for (const { type, name, id, untilMs } of events) {
      const held = leases.get(name);
      const isOthers = held !== undefined && held.holder !== actor.name;
      if (type === "finished") assert.ok(held && !isOthers, `an overtaken worker finished ${name}`);
      if (type === "leased") {
        assert.ok(!isOthers || held.untilMs <= Date.parse(time), `two workers held ${name} at once`);
        leases.set(name, { holder: actor.name, untilMs });
      }
      if (type === "finished" || type === "released" || type === "settled") leases.delete(name ?? id);
    }
  }
}

export function checkBudgets({ requests, stepsRun }, ledger) {
  const { usd, steps } = Object.fromEntries(ledger.status().budgets.map((budget) => [budget.name, budget]));
  assert.ok(usd.spent <= usd.limit, "the cap was overspent");
  assert.ok(requests <= usd.spent && stepsRun <= (steps?.spent ?? 0), "work ran before it was charged");
}

export function checkUnwound({ world }, history) {
  const begun = eventsOf(history, "intended").flatMap(({ id, doubt, compensates }) =>
    doubt || compensates || !id.startsWith("send:") ? [] : id,
  );
  const undoneAt = (id) => world.performed.get(`${id}:compensation`)[0].number;
  const latestFirst = [...new Set(begun.reverse())];
  const asUndone = latestFirst.toSorted((a, b) => undoneAt(a) - undoneAt(b));
  assert.deepEqual(asUndone, latestFirst, "effects were not undone in reverse order");
}
