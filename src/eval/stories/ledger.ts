// The ledger as its users run it: a chat's session with default settings, and the model as its judge.
import { type AgentSession, type Judge, session } from "../../hosts/frameworks/agent.js";
import { open } from "../../index.js";
import { Unanswered } from "../agents/agent.js";
import { tokensOf } from "../tokens.js";
import type { MakeContestant } from "./contestant.js";
import type { NumberedTurn, Round } from "./weave.js";

const CONVERSATION = "story";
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
  const itemsByTurn = new Map<number, string[]>();
  let messages: object[] = [];
  let unanswered = 0;

  async function record({ number }: NumberedTurn, write: () => Promise<unknown>): Promise<void> {
    const before = ledger.seq;
    await write();
    const made = ledger.items().filter(({ provenance, authority }) => provenance.seq > before && authority !== "user");
    // The first is the turn's own. The judge may then have changed others.
    itemsByTurn.set(
      number,
      made
        .toSorted((a, b) => a.provenance.seq - b.provenance.seq)
        .slice(0, 1)
        .map(({ id }) => id),
    );
  }

  async function replay(agent: AgentSession, [request, ...work]: readonly NumberedTurn[]): Promise<void> {
    messages.push({ role: "user", content: request.user });
    // A turn is over only once the assistant has had the last word.
    for (const turn of work.at(-1)?.reply ? work : [...work, { ...request, reply: "OK." }]) {
      means.charge(await agent.brief(messages));
      const next = work.find(({ number, call }) => call && number >= turn.number);
      if (turn.reply) {
        const tool_calls = next && turn.number > request.number ? [toolCallOf(next)] : [];
        await record(turn, () => agent.replied({ role: "assistant", content: turn.reply, tool_calls }));
        messages.push({ role: "assistant", content: turn.reply });
        continue;
      }
      const call = toolCallOf(turn);
      await agent.replied({ role: "assistant", tool_calls: [call] });
      await record(turn, () => agent.call(call, () => turn.result));
      messages.push(
        { role: "assistant", tool_calls: [call] },
        { role: "tool", tool_call_id: call.id, content: turn.result },
      );
    }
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
      return [...itemsByTurn].flatMap(([number, ids]) => (ids.every(passes) ? [] : number));
    },
    close: () => ledger.close(),
  };
};
