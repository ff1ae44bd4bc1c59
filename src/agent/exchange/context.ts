import type { Ledger } from "../../index.js";
import type { CallReader } from "../action.js";
import type { Turn } from "../chat/turn.js";
import type { Suggestion } from "../inference/infer.js";
import type { LiveCall, RunSession } from "../live.js";
import type { ToolContext } from "../tools/pointing.js";
import type { CheckedOptions } from "./options.js";
import { asSent, type RequestedCall } from "./request.js";

/** What is particular to a framework. */
export interface Framework {
  readonly calls: CallReader;
  /** Names the work, over many messages, beside or in the place of the option `run`. */
  readonly thread?: string;
  /** Undoes what the framework has made of a tool's result. */
  readonly asReturned?: (output: unknown) => unknown;
}

/** Where an exchange stands when its model gets a brief, or when a call of the model's runs. */
export interface RunContext extends ToolContext<RunSession> {
  readonly seen: number;
  readonly turn?: Turn;
  readonly options: CheckedOptions;
  readonly framework: Framework;
  /** A step around the agent relies on what is read through this handle, so only what the model is shown is. */
  readonly tracked: Ledger;
}

/** A call from when it begins until the model has been shown its result. */
export interface StartedCall extends RequestedCall {
  /** The ledger's position when its tool began. */
  since: number;
  readonly handoffs: Suggestion[];
  hasFailed?: boolean;
  /** The id of the effect that gave its result. */
  effect?: string;
}

export const isEffectIn = ({ effects }: CheckedOptions, tool: string): boolean => Object.hasOwn(effects, tool);

export function liveCall(
  { framework, options, seen }: RunContext,
  { name, input }: Omit<RequestedCall, "id">,
): LiveCall {
  return {
    ...framework.calls.actionOf({ name, input: asSent(input) }, () => isEffectIn(options, name) || undefined),
    seen,
  };
}
