import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { histories } from "./histories.js";
import { AS_SYSTEM, everyRead, expectEqual, outcomeOf, play } from "./play.js";
import { runs } from "./runs.js";

const isSpeech = ({ kind, authority }) =>
  ["instruction", "criterion", "observation"].includes(kind) && ["user", "system"].includes(authority);
const isKept = (item) => item.kind === "effect" || isSpeech(item);

/** History only grows, so an item that goes back has a new version. All else can be compared. */
const stateOf = ({ version, provenance, ...state }) => state;
const ownStateOf = ({ status, stale, conflictsWith, ...item }) => stateOf(item);

/** Gives some items selections and subjects, which the histories lack. */
const extras = fc.array(
  fc.constantFrom(
    {},
    {},
    { about: "price" },
    { pinned: true },
    { selection: { all: { kind: "decision" } } },
    { selection: { all: { scope: { region: "EU" } } } },
    { selection: { unless: "i994" } },
  ),
  { minLength: 7, maxLength: 7 },
);

function withExtras(history, drawn) {
  let at = 0;
  const extend = (command) => {
    if (!["record", "put", "revise"].includes(command.op) || command.kind === "effect") return command;
    const { selection, ...marks } = drawn[at++ % drawn.length];
    const supports = selection && command.id !== "i994" && command.supports?.map((set) => [...set, selection]);
    return { ...command, ...marks, ...(supports && { supports }) };
  };
  return history.map((step) => ({ ...step, commands: step.commands.map(extend) }));
}

/** With no speech from above `agent` and no effect, nothing is kept, so the whole ledger must go back. */
function withNothingKept(history) {
  const lowered = ({ authority, phase, ...command }) => ({
    ...command,
    ...(command.kind === "effect" && { kind: "artifact" }),
  });
  return history.map((step) => ({
    ...step,
    actor: { name: step.actor.name, authority: "agent" },
    commands: step.commands.map(lowered),
  }));
}

test("after a rewind, what is not kept reads as it did then, and rewinding the rewind restores the present", () => {
  const property = fc.asyncProperty(histories, extras, fc.boolean(), fc.nat(), async (drawn, more, isWhole, pick) => {
    const ledger = await open(":memory:", AS_SYSTEM);
    const history = withExtras(isWhole ? withNothingKept(drawn) : drawn, more);
    for (const step of history) await play(ledger, step);
    const [present, seq] = [everyRead(ledger), pick % (ledger.seq + 1)];
    const then = await ledger.at(seq);

    const previewed = await ledger.rewind(seq, { dryRun: true });
    expectEqual(everyRead(ledger), present);
    expect(await ledger.rewind(seq)).toEqual(previewed);

    const kept = present.items.filter(isKept);
    // Statuses follow from all the items, so they are as they were only if those that were kept are.
    const isAllBack = kept.every((item) => JSON.stringify(item) === JSON.stringify(then.get(item.id)));
    const read = isAllBack ? stateOf : ownStateOf;
    for (const before of present.items) {
      const [now, was] = [ledger.get(before.id), then.get(before.id)];
      if (isKept(before)) expect([ownStateOf(now), now.version]).toEqual([ownStateOf(before), before.version]);
      else if (was && now.supersededBy && now.retraction.seq > seq)
        expect([now.supersededBy, isKept(ledger.get(now.supersededBy))]).toEqual([before.supersededBy, true]);
      else if (was) expect(read(now)).toEqual(read(was));
      else expect(now).toMatchObject({ status: "retracted", rewound: true });
    }
    expect((await ledger.rewind(seq)).changed).toEqual([]);

    await ledger.rewind(present.seq);
    expect(ledger.items().map(stateOf)).toEqual(present.items.map(stateOf));
    expect(ledger.agenda()).toEqual(present.agenda);
    expectEqual(everyRead(await ledger.at(ledger.seq)), everyRead(ledger));
    await ledger.close();
  });
  return fc.assert(property, runs(80));
});

test("an agent's rewind changes nothing of a higher authority, or is refused whole", () => {
  const above = (ledger) =>
    ledger.items().map((item) => ({
      own: ["user", "system"].includes(item.authority) && ownStateOf(item),
      disputes: (item.disputes ?? []).filter(({ authority }) => ["user", "system"].includes(authority)),
    }));
  const property = fc.asyncProperty(histories, fc.nat(), async (history, pick) => {
    const ledger = await open(":memory:", AS_SYSTEM);
    for (const step of history) await play(ledger, step);
    const [present, before] = [everyRead(ledger), above(ledger)];
    const { code } = await outcomeOf(() => ledger.as("agent").rewind(pick % (ledger.seq + 1)));
    if (code) expectEqual([code, everyRead(ledger)], ["authority", present]);
    else expect(above(ledger)).toEqual(before);
    await ledger.close();
  });
  return fc.assert(property, runs(50));
});
