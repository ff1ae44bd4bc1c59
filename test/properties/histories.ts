import fc from "fast-check";
import { Oracle } from "../oracle/oracle.js";
import { AUTHORITIES } from "../oracle/state.js";

// Commands are drawn with numbers in place of ids, versions and positions, and filled in against the oracle as the
// history unfolds. Drawn blindly, nearly all of them would be refused. Every pool is small, so that values come back.

const oneIn = (odds: number) => fc.nat(odds - 1).map((n) => n === odds - 1);
const sometimes = (odds: number, value) => fc.tuple(oneIn(odds), value).map(([on, value]) => (on ? value : undefined));
const pick = fc.noBias(fc.nat(999));

const text = fc.constantFrom("red", "green", "blue");
const data = fc.constantFrom({ a: 1, b: [2] }, { b: [2], a: 1 }, { a: 2 }, null, 0);
const force = fc.constantFrom("must", "should", "may");
const scope = fc.constantFrom(
  {},
  { region: "EU" },
  { region: ["US"] },
  { region: ["EU", "US"] },
  { region: ["US", "EU", "US"] },
  { env: "prod" },
  { region: ["EU"], env: "prod" },
  { env: ["dev", "prod"], region: ["US", "JP"] },
  { env: "dev", region: "EU" },
  { env: "prod", region: "US" },
);
const kind = fc.constantFrom(
  ...["decision", "decision", "artifact", "artifact", "instruction", "instruction"],
  ...["observation", "observation", "assumption", "criterion", "effect"],
);

// One spelling of each scope, since a selection is known by its words.
const selector = fc.constantFrom(
  ...[{ kind: "instruction" }, { kind: "artifact" }, { kind: "decision", scope: { region: ["EU"] } }],
  ...[{ prefix: "i98" }, { prefix: "i997" }, { prefix: "i99", kind: "observation" }],
  ...[{ scope: { env: ["prod"], region: ["JP"] }, kind: "instruction" }, { scope: { region: ["US"] } }],
);
const member = fc.record({
  pick,
  forward: oneIn(5),
  version: sometimes(8, pick),
  all: sometimes(6, selector),
  unless: oneIn(12),
});
const about = sometimes(3, fc.constantFrom("price", "price", "price", "date", null));
const contradicts = sometimes(12, fc.array(pick, { maxLength: 2 }));
const set = fc.array(member, { minLength: 1, maxLength: 2 });
const supports = fc.array(set, { maxLength: 3 });
const material = sometimes(4, fc.constant(false));
/** As a session records it. */
const seenOrMade = {
  underRules: sometimes(2, fc.constant(true)),
  session: sometimes(2, fc.constantFrom("a", "a", "b")),
};
const whole = {
  kind,
  text,
  data: sometimes(5, data),
  force: sometimes(3, force),
  scope: sometimes(2, scope),
  about,
  contradicts,
  unverified: sometimes(10, fc.constant(true)),
  supersedes: sometimes(10, fc.array(pick, { minLength: 1, maxLength: 2 })),
};

function op(weight: number, name: string, fields = {}) {
  const common = {
    id: pick,
    authority: sometimes(12, fc.constantFrom(...AUTHORITIES)),
    ifSeq: sometimes(20, pick),
    /** Leaves in what would have been put right: an unknown id, another kind, a force on a decision. */
    careless: oneIn(40),
  };
  return { weight, arbitrary: fc.record({ op: fc.constant(name), ...common, ...fields }) };
}

const command = fc.oneof(
  op(4, "record", {
    ...whole,
    ...seenOrMade,
    supports,
    fresh: fc.constant(true),
    phase: sometimes(3, fc.constant("in-doubt")),
  }),
  op(1, "record", { ...whole, supports, again: fc.constant(true) }),
  op(3, "put", { ...whole, supports: sometimes(3, supports), material, fresh: oneIn(5), again: oneIn(3) }),
  op(5, "revise", { text, data: sometimes(6, data), force: sometimes(5, force), material }),
  op(3, "revise", { scope, text: sometimes(4, text), material }),
  op(2, "revise", { supports, text: sometimes(3, text), material }),
  op(2, "revise", { about, contradicts }),
  op(2, "reaffirm", { supports: sometimes(3, supports) }),
  op(2, "justify", { reliesOn: set }),
  op(3, "retract"),
  op(2, "dispute"),
  op(5, "confirm"),
);

const actor = fc.constantFrom("user", "user", "user", "system", "system", "agent", "agent", "tool");
const commands = fc.oneof(fc.tuple(command), fc.array(command, { minLength: 1, maxLength: 4 }));
const transaction = fc.record({ actor, commands, seen: sometimes(5, pick) });
const opening = fc.record({
  actor: fc.constantFrom("agent", "user"),
  commands: fc.array(
    fc.record({
      op: fc.constant("record"),
      fresh: fc.constant(true),
      kind,
      text,
      scope: whole.scope,
      supports,
      about,
      ...seenOrMade,
    }),
    { minLength: 2, maxLength: 10, size: "max" },
  ),
});

function fillIn({ state, seq }: Oracle, drawn) {
  // Names fall as creation order rises, so that sorting by name cannot pass for it.
  const ids = Array.from({ length: state.size + drawn.filter(({ fresh }) => fresh).length }, (_, at) => `i${999 - at}`);
  let existing = state.size;

  return drawn.map(({ careless = false, fresh, again, ...command }) => {
    const place = fresh ? existing++ : command.id % (existing + Number(careless));
    const entry = state.get(ids[place]);
    const memberOf = ({ pick, forward, version, all, unless }) => {
      if (all) return { all };
      const absent = pick % (ids.length + 2);
      if (unless && (absent !== place || careless)) return { unless: `i${999 - absent}` };
      const id = ids[pick % (forward || place === 0 ? ids.length + Number(careless) : place)] ?? "unknown";
      const versions = (state.get(id)?.versions.length ?? 1) + Number(careless);
      return version === undefined ? id : { id, version: 1 + (version % versions) };
    };
    if (again && entry) Object.assign(command, entry.declared);
    if (command.kind && entry && !careless) command.kind = entry.kind;
    const kind = command.kind ?? entry?.kind;
    const filled = {
      ...command,
      id: ids[place] ?? "unknown",
      force: kind === "instruction" || careless ? command.force : undefined,
      phase: kind === "effect" ? command.phase : undefined,
      unverified: kind === "effect" ? undefined : command.unverified,
      supports: place === 0 && fresh ? [] : command.supports?.map((set) => set.map(memberOf)),
      reliesOn: command.reliesOn?.map(memberOf),
      about: kind === "effect" && !careless ? undefined : command.about,
      contradicts: command.contradicts?.map((pick) => ids[pick % existing] ?? "unknown"),
      supersedes: command.supersedes?.map((pick) => ids[pick % existing] ?? "unknown"),
      // A put that has seen the item as it is now is never held back. test/ledger/corrections.test.ts has the others.
      ifSeq: command.ifSeq === undefined ? (command.op === "put" ? seq : undefined) : command.ifSeq % (seq + 1),
    };
    return Object.fromEntries(Object.entries(filled).filter(([, value]) => value !== undefined));
  });
}

function unfold([first, rest]) {
  const oracle = new Oracle();
  return [first, ...rest].map(({ actor, commands, seen }) => {
    const step = {
      actor: { name: `the ${actor}`, authority: actor },
      commands: fillIn(oracle, commands),
      seen: seen === undefined ? undefined : seen % (oracle.seq + 1),
    };
    oracle.apply(step);
    return step;
  });
}

/** Transactions by several actors, some of them refused: `{ actor, commands, seen }[]`. */
export const histories = fc.tuple(opening, fc.array(transaction, { maxLength: 25, size: "max" })).map(unfold);

const byUser = (...commands) =>
  commands.map((one) => ({ actor: { name: "the user", authority: "user" }, commands: [one] }));
const plain = (id, kind, more = {}) => ({ op: "record", id, kind, text: "red", supports: [], ...more });

/** Histories that a few hundred draws seldom reach. */
export const RARE = [
  // A match leaves the part of a selection's scope that its reader's own scope does not cover.
  byUser(
    plain("i999", "decision", { scope: { region: ["EU"] } }),
    plain("i998", "artifact", { scope: { region: ["JP"] }, supports: [[{ all: { scope: { region: ["EU"] } } }]] }),
    { op: "revise", id: "i999", scope: { region: ["US"] } },
  ),
  // Work is recorded while a rule is out, and the rule is put back.
  byUser(plain("i999", "instruction"), { op: "retract", id: "i999" }, plain("i998", "decision"), {
    op: "confirm",
    id: "i999",
  }),
];
