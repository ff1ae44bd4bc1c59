// Random stories, whose pieces of work share no word with what they rest on.
import fc from "fast-check";
import { expect, test } from "vitest";
import { session, triage } from "../../src/hosts/frameworks/agent.js";
import { ingest } from "../../src/hosts/transcripts/index.js";
import { agent, call, result, transcriptOf, user } from "../extract/runs.js";
import { opened } from "../support/given.js";
import { judgeOf, linesIn } from "./judge.js";

const CHANGES = {
  value: { first: "We expect amber.", last: "It is indigo after all.", changes: [["amber", "indigo"]] },
  lifted: {
    first: "Stick with amber.",
    last: "Anything goes.",
    rules: [["Stick with"], ["Anything goes", "lifts", "Stick with"]],
  },
  narrowed: {
    first: "Stick with amber.",
    last: "Only in the south.",
    rules: [["Stick with"], ["Only in", "amends", "Stick with"]],
  },
  added: { first: "Hello.", last: "Nothing in amber.", rules: [["Nothing in"]] },
};

/** Each piece rests on the foundation, on an earlier piece, or on neither. */
const stories = fc.record({
  change: fc.constantFrom(...Object.keys(CHANGES)),
  pieces: fc.array(fc.record({ kind: fc.constantFrom("reply", "get", "send"), on: fc.integer({ min: -2, max: 6 }) }), {
    minLength: 1,
    maxLength: 9,
  }),
});

const nameOf = (at) => `w${"x".repeat(at + 1)}w`;

function affectedIn(pieces) {
  const affected = [];
  for (const [at, { on }] of pieces.entries()) if (on === -1 || affected.includes(on)) affected.push(at);
  return affected;
}

/** It knows the truth, and says of indirect work what that rests on. */
function perfectJudge({ change, pieces }) {
  const affected = affectedIn(pieces);
  return (question) => {
    if (!("affected" in question.schema.properties)) return judgeOf(CHANGES[change])(question);
    const lines = [...linesIn(question.prompt, "A"), ...linesIn(question.prompt, "W")];
    const labelOf = (at) => lines.find(({ text }) => at >= 0 && text.includes(nameOf(at)))?.label ?? "";
    const found = affected.filter((at) => labelOf(at).startsWith("W"));
    return {
      affected: found.map((at) => ({
        work: labelOf(at),
        change: "C1",
        through: labelOf(pieces[at].on),
        reason: "It does.",
      })),
    };
  };
}

const ROUTES = {
  async adapter(ledger, { change, pieces }, judge) {
    const chat = [];
    async function turn(content, work) {
      const own = session(ledger, { conversation: "c", effects: ["send"], judge });
      chat.push({ role: "user", content });
      await own.brief(chat);
      await own.replied({ content: await work?.(own) });
    }
    await turn(CHANGES[change].first);
    for (const [at, { kind }] of pieces.entries()) {
      await turn(`Task ${at}.`, async (own) => {
        if (kind === "reply") return nameOf(at);
        await own.call({ name: kind, input: { what: nameOf(at) } }, () => "Fine.");
      });
    }
    await turn(CHANGES[change].last);
  },
  async transcript(ledger, { change, pieces }, judge) {
    const work = pieces.flatMap(({ kind }, at) => [
      user(`Task ${at}.`),
      ...(kind === "reply" ? [agent(nameOf(at))] : [call(kind, { what: nameOf(at) }), result("Fine.")]),
    ]);
    await ingest(ledger, transcriptOf([user(CHANGES[change].first), ...work, user(CHANGES[change].last)]), { judge });
  },
};

const piecesOut = (ledger, { pieces }) =>
  [...pieces.keys()].filter((at) =>
    ledger
      .items()
      .some(
        ({ text, data, status, stale }) =>
          (stale || status === "reopened") && JSON.stringify([text, data]).includes(nameOf(at)),
      ),
  );

const quick = { numRuns: 60, seed: 24 };

test.each(Object.keys(ROUTES))("by %s, a perfect judge reopens all the affected work, and no other", async (route) => {
  await fc.assert(
    fc.asyncProperty(stories, async (story) => {
      const ledger = await opened();
      await ROUTES[route](ledger, story, perfectJudge(story));
      expect(piecesOut(ledger, story)).toEqual(affectedIn(story.pieces));
      expect(ledger.status()).toMatchObject({ review: [], unread: [] });
    }),
    quick,
  );
});

test.each(Object.keys(ROUTES))(
  "by %s, a judge that fails at any questions lets no affected work pass",
  async (route) => {
    const warnings = process.listeners("warning");
    process.removeAllListeners("warning");
    await fc.assert(
      fc.asyncProperty(stories, fc.array(fc.boolean(), { minLength: 1, maxLength: 7 }), async (story, failures) => {
        const [ledger, judge] = [await opened(), perfectJudge(story)];
        let asked = 0;
        await ROUTES[route](ledger, story, (question) =>
          failures[asked++ % failures.length] ? "No." : judge(question),
        );
        const { review, unread } = ledger.status();
        if (review.length + unread.length === 0) expect(piecesOut(ledger, story)).toEqual(affectedIn(story.pieces));
        if (affectedIn(story.pieces).length > 0)
          await expect(ledger.complete()).rejects.toMatchObject({ code: "incomplete" });
      }),
      { ...quick, numRuns: 150 },
    );
    for (const listener of warnings) process.on("warning", listener);
  },
);

test("why shows the judge's chain, and undoing the change restores the work", async () => {
  const ledger = await opened();
  const story = {
    change: "lifted",
    pieces: [
      { kind: "reply", on: -1 },
      { kind: "reply", on: 0 },
    ],
  };
  await ROUTES.adapter(ledger, story, perfectJudge(story));
  const [[rule], [, second]] = ["instruction", "artifact"].map((kind) => ledger.items({ kind }));
  expect(ledger.why(second.id).map(({ text }) => text)).toEqual([nameOf(1), nameOf(0), "Stick with amber."]);
  await ledger.confirm(rule.id);
  await ledger.complete();
});

// Those are 1,000 items, well past the 400 that a question is put from, and more pages of the past than a user waits for.
test("a quiet turn's prompt does not grow over 500 turns, and a change still finds its first words", async () => {
  const ledger = await opened();
  const judge = judgeOf({ changes: [["amber", "indigo"]], affected: /Paint/ });
  async function turn(content, reply) {
    const own = session(ledger, { conversation: "c", judge });
    await own.brief([{ role: "user", content }]);
    await own.replied({ content: reply });
  }
  await turn("We expect amber.", "Paint the hall to match.");
  for (let at = 0; at < 500; at++)
    await turn(`How is stall ${at} doing${", and how else".repeat(8)}?`, `Stall ${at} is doing well.`);
  const sizes = judge.mock.calls.map(([{ prompt }]) => prompt.length);
  expect(sizes).toHaveLength(501);
  expect(Math.max(...sizes.slice(300))).toBeLessThan(Math.max(...sizes.slice(0, 100)) + 100);
  await turn("It is indigo after all.", "I see.");
  expect(Math.max(...judge.mock.calls.map(([{ prompt }]) => prompt.length))).toBeLessThan(30_000);
  await triage(ledger, { judge });
  expect(ledger.status().agenda.map(({ id }) => ledger.get(id).text)).toEqual(["Paint the hall to match."]);
});

test("triage shows a withdrawn reply, of which the one that replaced it may keep a part", async () => {
  const ledger = await opened();
  const said = (id, text, more) => ({ op: "record", id, text, session: "s", ...more });
  const reply = { kind: "artifact", data: { speaker: "agent" }, underRules: true };
  await ledger.apply([said("guests", "40 guests.", { kind: "observation" })]);
  await ledger.apply([
    said("old", "Friday, at five tables.", reply),
    said("new", "Saturday, and the rest stays.", reply),
  ]);
  await ledger.retract("old");
  await ledger.revise("guests", { text: "44 guests." });
  const judge = judgeOf();
  await triage(ledger, { judge });
  expect(judge.mock.calls[0][0].prompt).toMatch(/withdrawn.*five tables.*\nW1 .*the rest stays/);
});
