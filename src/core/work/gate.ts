import type { Actor } from "../model/authority.js";
import type { Checked, Command } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import { frozen } from "../model/json.js";
import { quote } from "../model/wording.js";
import { outsideSteps } from "./steps/nesting.js";

/**
 * The host's say on each command, before it is decided. `hold` records content as `unverified`.
 * It must not write to the ledger: later writes wait for its answer.
 */
export type Gate = (command: Command, actor: Actor) => GateRuling | Promise<GateRuling>;

type GateRuling = "accept" | "hold" | "refuse";

/** The command as the gate lets it through. */
export async function throughGate<T extends Checked>(gate: Gate, command: T, actor: Actor): Promise<T> {
  const verdict = await outsideSteps(() => gate(frozen(command), actor));
  if (verdict === "accept") return command;
  if (verdict !== "hold" && verdict !== "refuse") refuse("invalid", 'A gate returns "accept", "hold" or "refuse".');
  const { op } = command;
  // An effect cannot be doubtful by decree, and whoever is held must not vouch their way out.
  const cannotBeHeld =
    ["intend", "confirm", "approve"].includes(op) || ("kind" in command && command.kind === "effect");
  if (verdict === "refuse" || cannotBeHeld) {
    const subject = "id" in command && command.id !== undefined ? ` ${quote(command.id)}` : "";
    refuse("authority", `The write gate does not let ${quote(actor.name)} ${op}${subject}.`);
  }
  return op === "record" || op === "put" || op === "revise" ? { ...command, unverified: true } : command;
}
