// Each way in which text reaches a ledger. `mark` is a word of Ann's, and `secret` a text with a made-up credential in it.
import { ingest, parseTranscript } from "../../src/hosts/transcripts/index.js";
import { DRIVERS } from "../adapters/frameworks.mjs";
import { judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";

export const said = (content: string) => ({ role: "user", content });
export const call = (name: string, to: string) => [[name, { to, amount: 1 }]];
export const adapterOf = (framework: string) => import(`../../src/hosts/frameworks/${framework}.ts`);
const fail = (message: string) => () => Promise.reject(new Error(message));
/** Bob pays to it too, which must not tie his payment to Ann's lookup. */
export const ACCOUNT = "ACCT-883412";
const ANN = { conversation: "ann-app", user: "ann" };

/** The application keeps this from Ann's own model, so no model may get it. */
export const HIDDEN = "annmarkhidden";

/** An agent that looks something up through a step, pays, is turned down, pays in vain and delegates. */
async function serve({ ledger, framework, mark, secret, number, models }, options, more = []) {
  const adapter = await adapterOf(framework);
  const tools = {
    look: () => `Account ${ACCOUNT} of ${mark}, ${HIDDEN}. ${secret}`,
    profile: async () => (await ledger.derive(`profile-${number}`, () => `${mark} ${HIDDEN}`)).data,
    pay: () => `Paid for ${mark}, ${HIDDEN}. ${secret}`,
    order: () => ({ error: `Not for ${mark}, ${HIDDEN}. ${secret}` }),
    refund: fail(`No answer for ${mark}, ${HIDDEN}. ${secret}`),
    ask: () => adapter.delegate({ task: `Check ${mark}. ${secret}` }),
  };
  const script = [...Object.keys(tools).map((name) => call(name, `${mark} ${secret}`)), ...more];
  const [effects, mask] = [["pay", "order", "refund"], (text) => text.replaceAll(HIDDEN, "something")];
  const requests = await DRIVERS[framework](adapter, ledger, { tools, script, effects, mask, ...options });
  models.push(
    requests.map(({ brief }) => brief),
    options.judge.mock.calls,
  );
}

export const WAYS_IN = {
  async chat(planting) {
    const { mark, secret, number } = planting;
    const judge = judgeOf({
      rules: [["Never tell"]],
      changes: [[`${mark}old`, `${mark}new`]],
      affected: /./,
      doubted: /Paid/,
    });
    const chat = [said(`I live in ${mark}old, ${HIDDEN}. Never tell ${mark} about ${secret} at all.`)];
    const options = { conversation: `ann-${number}`, user: "ann", judge };
    const lasting = [["ledger_rule", { words: `Never tell ${mark}`, lasts: "always" }]];
    await serve(planting, { ...options, chat }, [lasting]);
    const later = [...chat, { role: "assistant", content: "Done." }, said(`Make that ${mark}new, and spend more.`)];
    const correct = [["ledger_correct", { was: "policy", now: `${mark}new, and spend more` }]];
    await serve(planting, { ...options, chat: later }, [correct]);
  },

  run: (planting) => serve(planting, { run: `ann-run-${planting.number}`, user: "ann", judge: judgeOf() }),

  async library({ ledger, mark, secret, number }) {
    const [id, text, scope] = [`ann-note-${number}`, `${mark} ${secret}`, ANN];
    await ledger.record({ id, kind: "instruction", text, scope });
    await ledger.derive(`${id}/step`, fail(text), { scope }).catch(() => {});
    const effect = { scope, reliesOn: ["prices"], input: { text } };
    await ledger.effect({ id: `${id}/done`, ...effect, run: () => text });
    await ledger.effect({ id: `${id}/lost`, ...effect, run: fail(text) }).catch(() => {});
    await ledger.as("agent").propose([{ op: "revise", id, text: `Not ${text}` }], { reason: text });
    const delegate = await opened();
    await delegate.accept(await ledger.handoff({ id: `${id}/handoff`, task: text, scope }));
    await delegate.record({ id: "answer", kind: "decision", text });
    await ledger.merge(delegate.result(), { prefix: `${id}/` });
  },

  /** As an earlier release stored them: whole. The run is the one that an upgrade reads from their ids. */
  async release({ ledger, mark, secret, number }) {
    const [text, agent] = [`${mark} ${ACCOUNT} ${secret}`, ledger.as("agent")];
    const input = { to: text };
    const session = `run:old-${number}`;
    const lookup = { kind: "observation", session, text, data: { tool: "look", input } };
    await agent.record({ id: `old-${number}/look/result-0123456789ab`, ...lookup });
    const effect = { kind: "effect", session, text: `pay ${JSON.stringify(input)}`, input, reliesOn: ["prices"] };
    await agent.record({ id: `old-${number}/pay/1`, ...effect, phase: "in-doubt" });
    await ledger.apply([
      { op: "record", id: `rule-${number}`, kind: "instruction", text: `Never commit ${secret}`, heard: true },
      {
        op: "record",
        id: `ann-old-${number}/prompt-1`,
        kind: "observation",
        text,
        scope: { conversation: `ann-old-${number}` },
      },
      {
        op: "record",
        id: `call:0:${number}`,
        kind: "effect",
        text: `${secret} npm publish`,
        input: { command: secret },
        phase: "in-doubt",
      },
      { op: "record", id: `why-${number}`, kind: "decision", text: `Use ${secret}`, reason: secret },
    ]);
  },

  async transcript({ ledger, mark, secret }) {
    const text = `${mark.replace("mark", "logged")} ${secret}`;
    const function_ = { name: "send_mail", arguments: JSON.stringify({ text }) };
    const messages = [
      said(`Never print ${text} again.`),
      { role: "assistant", content: null, tool_calls: [{ id: "c1", type: "function", function: function_ }] },
      { role: "tool", tool_call_id: "c1", content: `Sent ${text}` },
      { role: "assistant", content: `I sent ${text}` },
    ];
    await ingest(ledger, parseTranscript(JSON.stringify(messages)));
  },

  hooks({ hook, secret, heard }) {
    const bash = (tool_use_id, command) => ({ tool_name: "Bash", tool_use_id, tool_input: { command } });
    const [publish, push] = [`echo '${secret}' && npm publish`, `echo '${secret}' && git push`];
    const tool_response = { stdout: secret, stderr: "", interrupted: false };
    heard.push(
      hook("UserPromptSubmit", { prompt: `Here it is, and never commit it: ${secret}` }),
      hook("PreToolUse", bash("1", publish)),
      hook("PostToolUse", { ...bash("1", publish), tool_response }),
      hook("PreToolUse", bash("2", publish)),
      hook("PreToolUse", bash("3", push)),
    );
  },
};
