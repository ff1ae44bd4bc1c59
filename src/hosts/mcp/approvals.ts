// Puts a model's proposals to the person. Only their answer applies one.
import { randomBytes } from "node:crypto";
import { createRequestStateCodec, inputRequired, inputResponse } from "@modelcontextprotocol/server";
import type { Loose } from "../../agent/loose.js";
import { hasCode } from "../../core/model/errors.js";
import { sameJson } from "../../core/model/json.js";
import { firstFew, literal } from "../../core/model/wording.js";
import type { Command, Item, Ledger, Proposal } from "../../index.js";
import { afterRepair } from "./advice.js";
import { bounded, RESULT_LENGTH } from "./bounded.js";
import type { McpCall } from "./tools.js";

/** Which proposal the person was asked about, and the position that they were shown. */
export interface AskedAbout {
  readonly id: string;
  readonly seq: number;
}

/** It travels through the client, so it is signed: an answer counts only for the question that was put. */
export const askedCodec = createRequestStateCodec<AskedAbout>({ key: randomBytes(32), ttlSeconds: 24 * 60 * 60 });

/** These hosts answer "decline" when they may not ask, or have nobody to ask. There, only the form speaks for the person. */
const DECLINES_BY_ITSELF = /codex|claude-code/i;

const FORM = {
  type: "object" as const,
  properties: { approve: { type: "boolean" as const, title: "Approve this change" } },
  required: ["approve"],
};

/** One command for a person to read, with a line for each field. */
function wish({ op, id, ...fields }: Command & { id?: string }): string[] {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return [
    `It wants to ${op} ${id === undefined ? "a new item" : literal(id)}${given.length > 0 ? ", with" : "."}`,
    ...given.map(([name, value]) => `  ${name}: ${literal(value)}`),
  ];
}

/** Everything that the model wrote is quoted, so that it cannot pose as our own words. */
function questionOn(ledger: Ledger, { commands, items, changed, whatIf }: Proposal): string {
  const present = items.flatMap((id): Item | [] => ledger.get(id) ?? []);
  const { reopened = [], effects = [] } = whatIf ?? {};
  return [
    "The agent asks for a change that only you may make.",
    ...present.map(({ id, kind, text }) => `Now, the ${kind} ${literal(id)} says: ${literal(text)}`),
    ...(changed.length > 0 ? [`Changed since the agent last saw them: ${firstFew(changed, 10)}.`] : []),
    ...commands.flatMap(wish),
    reopened.length > 0 ? `That reopens ${firstFew(reopened, 10)}.` : "That reopens no work.",
    ...(effects.length > 0 ? [`Already done on the old grounds: ${firstFew(effects, 10)}.`] : []),
  ].join("\n");
}

const openProposal = (ledger: Ledger, id: string): Proposal | undefined =>
  ledger.status().proposals.find((proposal) => proposal.id === id);

async function outcomeOf(ledger: Ledger, id: string): Promise<object> {
  const [last] = (await ledger.history(id)).flatMap(({ events }) => events).slice(-1);
  const outcome = last.type === "approved" || last.type === "declined" ? last.type : "proposed";
  const next = {
    approved: "The user has approved this. Call resume to learn what it reopened.",
    declined: "The user declined this. Keep to what stands.",
    proposed: `Nothing has changed: this is not yours to decide, so it is now a proposal. Keep to what stands, and ask the user to run: reliance approve ${id}`,
  }[outcome];
  return bounded({ seq: ledger.seq, proposal: id, outcome, whatIf: openProposal(ledger, id)?.whatIf, next });
}

/** The proposal is durable before anyone is asked, so `reliance approve` works whatever becomes of the question. */
export async function askApproval({ ledger, person, canAsk }: McpCall, commands: Command[], seen?: number) {
  try {
    // A user who has just changed a rule through a hook should not be asked to approve the same words.
    const preview = person.whatIf(commands, { seen });
    if (preview.seq === ledger.seq) return bounded({ ...preview, next: "It is so already, and nothing has changed." });
  } catch (error) {
    // The change may take more authority than the person has, too.
    if (!hasCode(error, "authority")) throw error;
  }
  const isSame = (open: Proposal): boolean => sameJson(open.commands, commands);
  const { id } = ledger.status().proposals.find(isSame) ?? (await ledger.propose(commands, { seen }));
  const proposal = openProposal(ledger, id);
  if (!proposal || !canAsk || proposal.needs === "system") return outcomeOf(ledger, id);
  const message = questionOn(ledger, proposal);
  // Nobody should approve what a dialog has cut short.
  if (message.length > RESULT_LENGTH) return outcomeOf(ledger, id);
  return inputRequired({
    inputRequests: { approval: inputRequired.elicit({ message, requestedSchema: FORM }) },
    requestState: await askedCodec.mint({ id, seq: ledger.seq }),
  });
}

/** Acts on the person's answer. A dismissed question, or one that events have overtaken, leaves the proposal open. */
export async function takeApproval(call: McpCall, { id, seq }: AskedAbout, responses?: Loose, client = "") {
  const { ledger, person, cursor } = call;
  const response = inputResponse(responses, "approval");
  if (!openProposal(ledger, id) || response.kind !== "elicit") return outcomeOf(ledger, id);
  const approve = response.action === "accept" ? response.content?.approve : undefined;
  const isDeclined = response.action === "decline" && !DECLINES_BY_ITSELF.test(client);
  if (isDeclined || approve === false) await person.decline(id, { source: "elicitation" });
  if (approve !== true) return outcomeOf(ledger, id);
  const repair = await person.approve(id, { source: "elicitation", ifSeq: seq }).catch((error) => {
    if (!hasCode(error, "conflict")) throw error;
  });
  if (!repair) return outcomeOf(ledger, id);
  cursor.show((item) => item.provenance.seq === repair.seq || item.retraction?.seq === repair.seq);
  return bounded({ ...repair, proposal: id, outcome: "approved", next: afterRepair(repair) });
}
