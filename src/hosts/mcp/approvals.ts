import { randomBytes } from "node:crypto";
import { createRequestStateCodec, inputRequired, inputResponse } from "@modelcontextprotocol/server";
import type { Cursor } from "../../agent/cursor.js";
import { hasCode } from "../../core/model/errors.js";
import { sameJson } from "../../core/model/json.js";
import { firstFew, literal } from "../../core/model/wording.js";
import type { Command, Item, Ledger, Proposal, Repair } from "../../index.js";
import { afterRepair } from "./advice.js";
import { bounded, RESULT_LENGTH } from "./bounded.js";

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

/** Puts a model's proposals to the person. Only their answer applies one. */
export class Approvals {
  constructor(
    private readonly person: Ledger,
    private readonly model: Ledger,
    private readonly cursor: Cursor,
    private readonly canAsk: boolean,
  ) {}

  /** The proposal is durable before anyone is asked, so `reliance approve` works whatever becomes of the question. */
  async propose(commands: readonly Command[], seen: number | undefined): Promise<object> {
    const { model } = this;
    // A user who has just changed a rule through a hook should not be asked to approve the same words.
    const preview = this.#preview(commands, seen);
    if (preview?.seq === model.seq) return bounded({ ...preview, next: "It is so already, and nothing has changed." });
    const isSame = (open: Proposal): boolean => sameJson(open.commands, commands);
    const { id } = model.status().proposals.find(isSame) ?? (await model.propose(commands, { seen }));
    const proposal = this.#open(id);
    if (!proposal || !this.canAsk || proposal.needs === "system") return this.#outcome(id);
    const message = this.#question(proposal);
    // Nobody should approve what a dialog has cut short.
    if (message.length > RESULT_LENGTH) return this.#outcome(id);
    return inputRequired({
      inputRequests: { approval: inputRequired.elicit({ message, requestedSchema: FORM }) },
      requestState: await askedCodec.mint({ id, seq: model.seq }),
    });
  }

  /** Acts on the person's answer. A dismissed question, or one that events have overtaken, leaves the proposal open. */
  async answer({ id, seq }: AskedAbout, responses: Record<string, unknown> | undefined, client = ""): Promise<object> {
    const response = inputResponse(responses, "approval");
    const proposal = this.#open(id);
    if (!proposal || response.kind !== "elicit") return this.#outcome(id);
    const approve = response.action === "accept" ? response.content?.approve : undefined;
    const isDeclined = response.action === "decline" && !DECLINES_BY_ITSELF.test(client);
    if (isDeclined || approve === false) await this.person.decline(id, { source: "elicitation" });
    if (approve !== true) return this.#outcome(id);
    const repair = await this.person.approve(id, { source: "elicitation", ifSeq: seq }).catch((error) => {
      if (!hasCode(error, "conflict")) throw error;
    });
    if (!repair) return this.#outcome(id);
    this.cursor.show((item) => item.provenance.seq === repair.seq || item.retraction?.seq === repair.seq);
    return bounded({ ...repair, proposal: id, outcome: "approved", next: afterRepair(repair) });
  }

  /** What the commands would do if the person gave them, where the person may. */
  #preview(commands: readonly Command[], seen: number | undefined): Repair | undefined {
    try {
      return this.person.whatIf(commands, { seen });
    } catch (error) {
      if (!hasCode(error, "authority")) throw error;
      return undefined;
    }
  }

  #open(id: string): Proposal | undefined {
    return this.model.status().proposals.find((proposal) => proposal.id === id);
  }

  async #outcome(id: string): Promise<object> {
    const [last] = (await this.model.history(id)).flatMap(({ events }) => events).slice(-1);
    const outcome = last.type === "approved" || last.type === "declined" ? last.type : "proposed";
    const next = {
      approved: "The user has approved this. Call resume to learn what it reopened.",
      declined: "The user declined this. Keep to what stands.",
      proposed: `Nothing has changed: this is not yours to decide, so it is now a proposal. Keep to what stands, and ask the user to run: reliance approve ${id}`,
    }[outcome];
    return bounded({ seq: this.model.seq, proposal: id, outcome, whatIf: this.#open(id)?.whatIf, next });
  }

  /** Everything that the model wrote is quoted, so that it cannot pose as our own words. */
  #question({ commands, items, changed, whatIf }: Proposal): string {
    const present = items.flatMap((id): Item | [] => this.model.get(id) ?? []);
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
}
