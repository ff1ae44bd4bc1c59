import assert from "node:assert/strict";

const eventsOf = (history, type) => history.flatMap(({ events }) => events.filter((event) => event.type === type));

/** The ledger never says anything untrue of the world, and the world never did anything twice. */
export function checkEffects({ world }, ledger) {
  for (const [id, receipts] of world.performed) {
    assert.equal(receipts.length, 1, `${id} was performed twice`);
    assert.ok(ledger.get(id), `${id} was performed, and is not on record`);
  }
  for (const { id, phase, result, error, input, compensates } of ledger.items({ kind: "effect" })) {
    const [receipt] = world.performed.get(id) ?? [];
    if (phase === "failed") assert.equal(receipt, undefined, `${id} is failed, and happened`);
    if (phase === "compensated") assert.ok(world.performed.has(`${id}:compensation`), `${id} was not undone`);
    if (phase !== "done" && phase !== "compensated") continue;
    assert.ok(receipt, `${id} is done, and never happened`);
    if (!error) assert.deepEqual(result, receipt, `${id} is done, with a receipt that the world never gave`);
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

/** A worker that is still open has stored all that the world told it, once the disk has room. */
export function checkReceipts({ name, receipts, ledger }) {
  for (const [id, receipt] of receipts)
    assert.deepEqual(ledger.get(id).result, receipt, `${name} lost the receipt of ${id}`);
}

/** Once a worker has closed, no attempt that it began afresh and never ran is left to fall into doubt. */
export function checkClosed({ log, leases, attemptsRun }, { name }) {
  const own = log.filter(({ actor }) => actor.name === name);
  for (const { id, fence, doubt } of eventsOf(own, "intended")) {
    const isLeft = !doubt && leases.get(id)?.fence === fence;
    assert.ok(!isLeft || attemptsRun.has(`${id} ${fence}`), `close left ${id} in doubt, and it never ran`);
  }
}

/** The world never hears the same twice in a row. In the end it has heard the present rule, and nothing is stale. */
export function checkSeries({ world }, ledger, wanted) {
  const heard = [...world.performed].flatMap(([id, [{ input }]]) => (id.startsWith("notice#") ? input : []));
  assert.ok(
    heard.every((input, at) => input !== heard[at - 1]),
    "a series repeated its input",
  );
  assert.equal(heard.at(-1), wanted, "a series ended on an outdated input");
  assert.deepEqual(
    ledger.status().stale.filter((id) => id.startsWith("notice#")),
    [],
    "a series left one stale",
  );
}

/** Each attempt that began afresh had a yes for that very input, which was not taken back. */
export function checkApprovals(history) {
  const [asked, allowed] = [new Map(), new Map()];
  for (const event of history.flatMap(({ events }) => events)) {
    const { type, name, id } = event;
    if (type === "proposed") asked.set(name, event.commands[0].input);
    if (type === "approved") allowed.set(name, asked.get(name));
    if (type === "declined" || type === "withdrawn") allowed.delete(name);
    if (type !== "intended" || id !== "pay" || event.doubt) continue;
    assert.ok([...allowed.values()].includes(event.input), "an effect ran without approval");
  }
}

/** `complete` would pass over no effect that failed, unless a later one of its series has taken its place. */
export function checkFailures(ledger) {
  const blocking = ledger.status().blockers.map(({ id }) => id);
  for (const { id, phase, series } of ledger.items({ kind: "effect" })) {
    if (phase === "done" || !series)
      assert.equal(blocking.includes(id), phase === "failed", `${id} is ${phase}, and complete takes it otherwise`);
  }
}

/** Once the script has run on the present steps, the payment is stale if, and only if, they now ask for another. */
export function checkPayment(simulation, ledger, wanted) {
  const { input, stale, supports } = ledger.get("pay");
  assert.equal(stale, input !== wanted, stale ? "an effect did not follow its steps" : "an effect hid a change");
  const first = eventsOf(simulation.log, "recorded").find(({ id }) => id === "pay");
  if (first.supports[0][0].version !== supports[0][0].version) simulation.note("paid on later steps");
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
