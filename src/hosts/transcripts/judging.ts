import type { Hearing } from "../../agent/judge/judge.js";
import { Reader } from "../../agent/reader.js";
import { handlesOf, Session } from "../../agent/session.js";
import { isBan } from "../../coding/project/prohibitions.js";
import type { Command, Ledger, Repair } from "../../index.js";
import { logged } from "./replay.js";

class LoggedSession extends Session {
  readonly commands: Command[] = [];
  repairs: Repair[] = [];

  override isBan(sentence: string): boolean {
    return isBan(sentence);
  }

  /** A rule that the person has confirmed, or that a live session keeps, does not go back to waiting. */
  override placed(command: Command): Command[] {
    return [
      command.op === "revise" && this.ledger.get(command.id)?.status !== "unverified" ? command : logged(command),
    ];
  }

  protected override async send(handle: Ledger, commands: readonly Command[], seen?: number): Promise<Repair> {
    const repair = await super.send(handle, commands, seen);
    this.commands.push(...commands);
    this.repairs.push(repair);
    return repair;
  }
}

/** Has a judge read a session that is on record, as it would have while that went on. It adds to `repairs` as it writes. */
export async function judgeSession(ledger: Ledger, name: string, hearing: Hearing, repairs: Repair[] = []) {
  const session = Object.assign(new LoggedSession(handlesOf(ledger), name), { repairs });
  await new Reader(session, hearing).catchUp();
  return session.commands;
}
