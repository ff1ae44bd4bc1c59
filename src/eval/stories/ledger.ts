// The ledger as its users run it: a chat's session with default settings, and the model as its judge.
import { type AgentSession, type Judge, session } from "../../hosts/frameworks/agent.js";
import { open } from "../../index.js";
import { Unanswered } from "../agents/agent.js";
import { tokensOf } from "../tokens.js";
import type { MakeContestant } from "./contestant.js";
import type { NumberedTurn, Round } from "./weave.js";

const CONVERSATION = "story";
/** Ends a round in which the story gives the assistant no closing words. */
const LAST_WORD = { role: "assistant", content: "OK." };
/**
 * Each of the judge's questions depends on the answers before it, so a file would have to be answered one line to a run.
 * But most answers find nothing, so this many are asked on that guess. A wrong guess wastes answers, and alters no figure.
 */
const ASKED_AHEAD = 10;

const toolCallOf = ({ number, call: name, input }: NumberedTurn) => ({
  id: `call_${number}`,
  function: { name, arguments: JSON.stringify(input) },
});

export const withLedger: MakeContestant = async (means) => {
  const ledger = await open(":memory:");
  const effects = Object.fromEntries(means.effects.map((name) => [name, {}]));
  const itemByTurn = new Map<number, string>();
  let messages: object[] = [];
  let unanswered = 0;

  /** Notes the first item that `write` makes. The judge may then go on to change others. */
  async function record({ number }: NumberedTurn, write: () => Promise<unknown>): Promise<void> {
    const before = ledger.seq;
    await write();
    const made = ledger.items().filter(({ provenance, authority }) => provenance.seq > before && authority !== "user");
    const [first] = made.sort((a, b) => a.provenance.seq - b.provenance.seq);
    if (first) itemByTurn.set(number, first.id);
  }

  async function replay(agent: AgentSession, [request, ...work]: readonly NumberedTurn[]): Promise<void> {
    const send = async (...more: object[]): Promise<void> => {
      messages.push(...more);
      means.charge(await agent.brief(messages));
    };
    await send({ role: "user", content: request.user });
    for (const turn of work) {
      // A reply that asks for no tool would end the round.
      const calls = work.filter(({ number, call }) => call && number >= turn.number).map(toolCallOf);
      const message = { role: "assistant", content: turn.reply, tool_calls: calls.slice(0, 1) };
      await record(turn, async () => {
        await agent.replied(message);
        if (turn.reply) return messages.push({ ...message, tool_calls: [] });
        const content = await agent.call(calls[0], () => turn.result);
        await send(message, { role: "tool", tool_call_id: calls[0].id, content });
      });
    }
    if (work.at(-1)?.reply) return;
    messages.push(LAST_WORD);
    await agent.replied(LAST_WORD);
  }

  async function hear({ turns, isLast }: Round): Promise<void> {
    const mostUnanswered = isLast ? 1 : ASKED_AHEAD;
    // A session carries on when its judge fails, but a failure of the experiment's own must stop the experiment.
    let failure: unknown;
    const judge: Judge = async ({ prompt, schema }) => {
      if (tokensOf(prompt) > means.maxTokens) throw new Error("its question is over the budget");
      try {
        if (!failure && unanswered < mostUnanswered) return await means.ask(prompt, schema);
      } catch (error) {
        if (error instanceof Unanswered) unanswered++;
        else failure = error;
      }
      return Object.fromEntries(Object.keys(schema.properties as object).map((list) => [list, []]));
    };
    await replay(session(ledger, { conversation: CONVERSATION, effects, judge }), turns);
    if (failure || unanswered >= mostUnanswered) throw failure ?? new Unanswered();
  }

  return {
    hear,
    // Whoever goes on has the same ledger, and none of the messages.
    async cut() {
      messages = [];
    },
    flagged() {
      const listed = new Set(ledger.status().review.map(({ id }) => id));
      const passes = (id: string): boolean =>
        ledger.get(id)?.status === "valid" && !ledger.get(id)?.stale && !listed.has(id);
      return [...itemByTurn].flatMap(([number, id]) => (passes(id) ? [] : number));
    },
    close: () => ledger.close(),
  };
};
