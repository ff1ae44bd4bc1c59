import type { Checked } from "../../../core/model/commands.js";
import { hasCode, refuse } from "../../../core/model/errors.js";
import { quote } from "../../../core/model/wording.js";
import type { Ledger } from "../../../index.js";
import { bounded } from "../bounded.js";
import type { McpTool } from "../tool.js";
import { prepare } from "../write.js";
import { fieldsOf } from "./fields.js";
import { commandTool } from "./writing.js";

/** The fence of each attempt that this server began. Its actor's name will not tell, since a host's worker may share that. */
const begunHere = new WeakMap<Ledger, Map<string, number>>();

export const intend: McpTool = {
  name: "intend",
  description:
    "Call this before an outside action that must not happen twice: a payment, a message, a deploy. Act only if the result has proceed: true, then call settle. It stops you if the action is done already, may have happened, or rests on something that no longer holds.",
  input: fieldsOf("intend", {
    id: "From the action's place in the work, such as invoice:acme:2026-12, so that you would choose the same id after losing your memory. Never random.",
    text: "What you are about to do.",
    reliesOn: "The decisions and rules that make it right.",
    input: "Its arguments.",
    scope: "",
    cost: 'Charged to budgets first, such as {"usd":2}.',
    idempotent: "true only if doing it twice is harmless.",
  }),
  only: "adds",
  async run({ seen: given, ...fields }, context) {
    const { ledger, cursor } = context;
    const { commands, seen } = prepare([{ ...fields, op: "intend" }], given, context);
    const { op: _, ...intent } = commands[0] as Checked<"intend">;
    try {
      const begun = await cursor.write(() => ledger.intend({ ...intent, seen }));
      begunHere.set(ledger, (begunHere.get(ledger) ?? new Map()).set(intent.id, begun.fence));
      const input = ledger.get(intent.id)?.input;
      const how = input === undefined ? "" : " with `input`,";
      const next = `Act now,${how} giving \`key\` as the idempotency key if one is taken. Then call settle.`;
      return bounded({ ...begun, proceed: true, input, next });
    } catch (error) {
      const { phase, result } = ledger.get(intent.id) ?? {};
      if (!hasCode(error, "exists") || phase !== "done") throw error;
      return bounded({ seq: ledger.seq, proceed: false, phase, result, next: "This is done. Do not do it again." });
    }
  },
};

const settling = commandTool(
  "settle",
  "Say what became of an action: right after you take it, or once you have found out about one that is in doubt. Never guess.",
  {
    id: "",
    phase:
      "done: it happened. failed: you are sure that it did not. in-doubt: you cannot tell, as after a timeout. compensated: it was undone.",
    result: "What it returned, such as a receipt.",
    error: "",
    fence: "As intend gave it.",
  },
);

export const settle: McpTool = {
  ...settling,
  async run(args, context) {
    const { ledger } = context;
    const { id, lease, fence } = ledger.get(String(args.id)) ?? {};
    const isOthers = id !== undefined && begunHere.get(ledger)?.get(id) !== fence;
    if (isOthers && lease?.live && args.phase !== "done") {
      refuse("lease", `Another worker is running ${quote(id)}, with a lease until ${lease.expiresAt}.`, "Wait for it.");
    }
    // A fence would make the model's word that of the attempt, and the worker's own report would no longer count.
    const isBorrowed = isOthers && args.phase === "done" && args.fence === fence;
    return settling.run(isBorrowed ? { ...args, fence: undefined } : args, context);
  },
};
