// What a person can do to an item. Each gives `false` where it does not apply.
import { outranks } from "../../../core/model/authority.js";
import { type Force, isWithdrawn } from "../../../core/model/item.js";
import type { Command } from "../../../index.js";
import { figure } from "../../present/text.js";
import type { Card } from "../../read/cards.js";
import type { ItemDetail } from "../../read/detail.js";
import type { TroubledCard } from "../../read/members.js";
import { boot } from "../client.js";
import type { DoneText } from "../state.js";
import { called, exactTime, type Nameable } from "../words.js";
import type { RepairButton } from "./actions.js";
import type { FormFields } from "./drafts.js";
import { bringingBack, Edit } from "./edit.js";
import { ForceField, filledIn, jsonIn, TextField } from "./fields.js";
import { EvidenceField } from "./picker.js";
import { SupportsEditor } from "./supports.js";

type ButtonIfAny = RepairButton | false;

const [EDIT, SUPPORTS] = ["Edit…", "Change supports…"];

/** One command about one item, and what to say once it is done. */
export const commandOn = (op: Command["op"], card: Nameable, did: string, fields = {}) => ({
  commands: [{ op, id: card.id, ...fields } as Command],
  done: `${did} ${called(card)}`,
});

/** A recorded call says what was done, and so has no words to edit. */
export const isEditable = ({ phase, accepted, role }: Card): boolean => !phase && !accepted && role !== "call";

export const editing = (card: Card): ButtonIfAny => isEditable(card) && { label: EDIT, inPanelOf: card };

export function reaffirming(card: Card): RepairButton {
  return {
    label: "Reaffirm",
    hint: "Looked again, and it is still right",
    ...commandOn("reaffirm", card, "Reaffirmed"),
  };
}

export function retracting(card: Card, label = "Retract…"): ButtonIfAny {
  const { phase, accepted, status, authority } = card;
  return (
    !phase && !accepted && !isWithdrawn(status) && { label, authority, ...commandOn("retract", card, "Retracted") }
  );
}

/** For an item that is in doubt, and not out. */
export function confirming(card: Card): RepairButton {
  return { label: "Confirm…", hint: "Say that it is right as it stands", ...commandOn("confirm", card, "Confirmed") };
}

function disputing(card: Card): ButtonIfAny {
  const note = "It becomes doubtful, and what rests on it uncertain, until you confirm or revise it.";
  return (
    !card.phase && !isWithdrawn(card.status) && { label: "Dispute…", note, ...commandOn("dispute", card, "Disputed") }
  );
}

export function overruling(card: TroubledCard): ButtonIfAny {
  const note = "This says that the change does not touch it. Only the judge's edges go.";
  const write = commandOn("infer", card, "Overruled the judge on", { drop: card.judged });
  return card.judged.length > 0 && !card.accepted && { label: "Overrule the judge…", note, ...write };
}

function makingOwn(card: Card): ButtonIfAny {
  const { authority = card.authority } = boot.actor ?? {};
  if (card.accepted || isWithdrawn(card.status) || !outranks(authority, card.authority)) return false;
  return {
    label: "Make it mine…",
    note: "From then on an agent can only propose a change to it, even when it is reopened. This cannot be taken back.",
    commands: [{ op: "revise", id: card.id, authority, material: false }],
    done: `Made ${called(card)} your own`,
  };
}

/** For an approval that has not been used, or whose effect has failed. */
export function takingBack(proposal: string | undefined, effect: Nameable): ButtonIfAny {
  const write = commandOn("decline", effect, "Took back the approval of", { id: proposal });
  return proposal !== undefined && { label: "Take the approval back…", ...write };
}

const SETTLEMENTS = {
  running: ["done", "failed"],
  "in-doubt": ["done", "failed"],
  done: ["compensated", "failed"],
  failed: ["done"],
  compensated: [],
} as const;

function whatFollows({ phase, lease }: Card, as: string): string {
  if (as === "done") return "This says that it happened, so it will never be run again.";
  if (as === "compensated") {
    return "This undoes nothing. It says that you have undone it outside already, and that cannot be taken back. Whatever rests on it reopens, and doing it again takes a new effect.";
  }
  if (phase === "running") {
    const worker = lease ? `${lease.holder} holds it until ${exactTime(lease.expiresAt)}, and` : "it";
    return `It is still running: ${worker} may yet finish. Once it is settled as failed it can be run again, so it may happen twice.`;
  }
  const unless = phase === "done" ? "It is on record as done. If it did happen" : "If it did happen after all";
  return `This says that it did not happen, so it can be run again. ${unless}, it will then happen twice.`;
}

/** What a person can say of an effect. */
export function settlements(card: Card): RepairButton[] {
  return (card.phase && !card.accepted ? SETTLEMENTS[card.phase] : []).map((phase) => ({
    label: `Settle as ${phase}…`,
    commands: ({ result }) => [{ op: "settle", id: card.id, phase, result: jsonIn("result", result) }],
    done: `Settled ${called(card)} as ${phase}`,
    children: (
      <>
        <p class={`callout ${phase === "done" ? "out" : "bad"}`}>{whatFollows(card, phase)}</p>
        {phase === "done" && (
          <TextField name="result" label="Its result, as JSON, for the agent to go on with (optional)" class="code" />
        )}
      </>
    ),
  }));
}

/** An answer counts only while it is valid, and it rests on what it answers. */
export function answered(card: Card, verb: string, otherwise: string): DoneText {
  return ({ changed }) => {
    const status = changed.at(-1)?.status;
    if (status === "valid") return `${verb} ${called(card)}`;
    return `Recorded, but ${called(card)} is still ${otherwise}: what you wrote is ${status}, like what it rests on`;
  };
}

/** A criterion is met only by something that rests on evidence. */
export function meeting(card: Card): ButtonIfAny {
  if (card.kind !== "criterion" || card.met) return false;
  const commands = ({ text, evidence }: FormFields): Command[] => {
    if (!evidence) throw new Error("Pick the item that shows it, such as a test run.");
    const { id, version } = evidence as Card;
    const answer = { text: filledIn(text, "The text"), answers: card.id, reliesOn: [{ id, version }] };
    return [{ op: "record", kind: "observation", ...answer }];
  };
  const children = [
    <TextField key="text" name="text" label="How it is met" rows={2} />,
    <EvidenceField key="evidence" of={card} />,
  ];
  return {
    label: "Say how it is met…",
    isTyped: true,
    commands,
    children,
    read: [card.id],
    done: answered(card, "Met", "unmet"),
  };
}

export function capping(name: string, limit: number | null): RepairButton {
  const commands = ({ cap = limit ?? "" }: FormFields): Command[] => {
    const limit = Number(String(cap).trim() || Number.NaN);
    if (!(limit >= 0 && Number.isFinite(limit))) throw new Error("A cap is a number of zero or more, such as 1500.50.");
    return [{ op: "budget", name, limit }];
  };
  const children = <TextField name="cap" label="Cap" initial={String(limit ?? "")} />;
  return { label: "Change the cap…", isTyped: true, commands, children, done: `Changed the cap of ${name}` };
}

export const ADDING_RULE: RepairButton = {
  label: "Add a rule…",
  isTyped: true,
  done: "Added the rule",
  commands({ text, name = "", force, scope }) {
    const terms = { text: filledIn(text, "A rule"), force: force as Force, scope: jsonIn("scope", scope, {}) };
    return [{ op: "record", kind: "instruction", id: String(name).trim() || undefined, ...terms }];
  },
  children: (
    <>
      <TextField name="text" label="The rule" rows={3} />
      <ForceField initial="must" />
      <details>
        <summary>More fields</summary>
        <TextField name="name" label="Id (optional)" />
        <TextField name="scope" label="Scope, as JSON" class="code" placeholder='{ "env": "prod" }' />
      </details>
    </>
  ),
};

export const rewinding = (to: number, head: number): RepairButton => ({
  label: "Rewind to here…",
  note: `Items go back to what they said at step ${figure(to)}, and the work recorded since is retracted. Effects, spending and your own rules and messages stay, and no file is touched.`,
  rewindTo: to,
  done: `Rewound to step ${figure(to)}. Rewinding to step ${figure(head)} undoes that.`,
});

/** For the card of reopened work, or of a stale effect. */
export const mendings = (card: TroubledCard): ButtonIfAny[] => [
  card.canReaffirm && reaffirming(card),
  editing(card),
  !card.accepted && !card.canReaffirm && { label: SUPPORTS, inPanelOf: card },
  card.stale ? (settlements(card)[0] ?? false) : retracting(card),
];

/** All that can be done to an item, for its panel. */
export function repairs(detail: ItemDetail): ButtonIfAny[] {
  const { item, card } = detail;
  const { status, phase, accepted, disputes, heard, stale } = item;
  const isDoubted = status === "unverified" || heard === true || disputes !== undefined;
  return [
    (status === "reopened" || stale === true) && card.canReaffirm && reaffirming(card),
    isWithdrawn(status) ? !accepted && bringingBack(detail) : !phase && isDoubted && confirming(card),
    overruling(card),
    ...settlements(card),
    takingBack(item.approval, card),
    meeting(card),
    isEditable(card) && { label: EDIT, form: <Edit detail={detail} /> },
    !accepted && { label: SUPPORTS, form: <SupportsEditor card={card} /> },
    disputing(card),
    retracting(card),
    makingOwn(card),
  ];
}
