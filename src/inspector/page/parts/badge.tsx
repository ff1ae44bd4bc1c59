import { levelOf } from "../../../core/model/item.js";
import type { Kind, Status } from "../../../index.js";
import type { Card } from "../../read/cards.js";
import { Icon, type IconName } from "./icon.js";

export interface Look {
  readonly label: string;
  readonly icon?: IconName;
  readonly tone: "good" | "open" | "doubt" | "bad" | "out";
}

export function statusLook(status: Status): Look {
  const tone = status === "reopened" ? "open" : (["out", "doubt", "good"] as const)[levelOf(status)];
  return { label: status, icon: status, tone };
}

/** A tick beside a criterion or a question reads as "done", so it is given only once that is so. */
export function answerLook({ kind, met }: Card): Look {
  const [yes, no] = kind === "question" ? ["answered", "open"] : ["met", "unmet"];
  return met ? { label: yes, icon: "valid", tone: "good" } : { label: no, icon: "unmet", tone: "open" };
}

/** An effect goes by its phase, and a stale one is the worst news that the page has. */
export function lookOf(card: Card): Look {
  const { status, phase, stale, met } = card;
  if (met !== undefined && status === "valid") return answerLook(card);
  if (stale) return { label: "stale", icon: "warning", tone: "bad" };
  return { ...statusLook(status), ...(phase && { label: phase.replace("-", " ") }) };
}

export const Badge = ({ label, icon, tone }: Look) => (
  <span class={`badge ${tone}`}>
    {icon && <Icon name={icon} />}
    <span>{label}</span>
  </span>
);

export const KindLabel = ({ kind }: { kind: Kind }) => (
  <span class={`kind ${kind}`}>
    <Icon name={kind} /> <span class="clip">{kind}</span>
  </span>
);
