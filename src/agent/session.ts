import { lower } from "../core/model/authority.js";
import { type ErrorCode, hasCode, refuse } from "../core/model/errors.js";
import { isInForce } from "../core/model/item.js";
import { defined } from "../core/model/json.js";
import type { Scope } from "../core/model/scope.js";
import type { Command, Item, Ledger, Repair } from "../index.js";
import type { Finding } from "./findings/finding.js";

export type ItemFacts = Omit<Item, "supports">;

/** The agent's own handle, and one for what the user said, which has their authority if the caller does. */
export interface Handles {
  readonly agent: Ledger;
  readonly user: Ledger;
}

/** A session keeps its own account of what its model has read, so a step around it relies on none of these handles' reads. */
export function handlesOf(ledger: Ledger): Handles {
  if (!ledger?.actor) refuse("invalid", "The first argument must be an open ledger, as from `await open(…)`.");
  const { name, authority } = ledger.actor;
  const as = (role: "agent" | "user"): Ledger =>
    ledger.untracked().as({ name: name === authority ? role : name, authority: lower(authority, role) });
  return { agent: as("agent"), user: as("user") };
}

/** One chat, run or coding session, as a ledger holds it. It keeps nothing itself, so any process can make one afresh. */
export class Session {
  /** Acts as `agent`. */
  readonly ledger: Ledger;
  readonly user: Ledger;

  constructor(
    { agent, user }: Handles,
    /** Its items have this as their `session`. It is empty for the work that has none. */
    readonly name: string,
    readonly scope?: Scope,
    /** Whose chat it is, if that is known. A rule can then outlast it, and a change can reach their other chats. */
    readonly userId?: string,
  ) {
    this.ledger = agent;
    this.user = user;
  }

  /** Its items, or the latest so many of them, oldest first. */
  items(limit?: number): Item[] {
    return this.find({ newestFirst: true, limit }).toReversed();
  }

  /** Those of its items that fit a filter. */
  find(filter: Parameters<Ledger["items"]>[0]): readonly Item[] {
    return this.name ? this.ledger.items({ ...filter, session: this.name }) : [];
  }

  /** The rules that bind it. */
  rules(scope = this.scope): Item[] {
    return this.ledger
      .items({ kind: "instruction", scope })
      .filter((rule) => isInForce(rule) && !this.#isAnothers(rule, scope));
  }

  /** Whether its model may be shown an item: its own, its user's, or one that is for everyone in its scope. */
  sees(item: ItemFacts): boolean {
    return this.isUsers(item) || !this.#isAnothers(item, this.scope);
  }

  /** Whether an item is from one of the chats of this session's user. */
  isUsers({ scope, session }: ItemFacts): boolean {
    return session !== undefined && scope.user?.length === 1 && scope.user[0] === this.userId;
  }

  /** The other chats of its user, oldest first. */
  otherChats(): Session[] {
    const { ledger: agent, user, userId } = this;
    const memberships = userId === undefined ? [] : agent.items({ session: `user:${userId}` });
    return memberships
      .map(({ scope }) => new Session({ agent, user }, `chat:${scope.conversation[0]}`, scope, userId))
      .filter(({ name }) => name !== this.name);
  }

  /** This session, and then the other chats of its user. */
  allChats(): Session[] {
    return [this, ...this.otherChats()];
  }

  /** Whether a sentence forbids a path or a command by name. */
  isBan(_sentence: string): boolean {
    return false;
  }

  /** The work of other sessions that may rest on some words of the user's. */
  mayRestOn(_words: string): Item[] {
    return [];
  }

  /**
   * What this kind of session writes for one of a finding's commands. `id` is the rule or the value. A rule that is
   * meant to last applies in all of its user's chats.
   */
  placed(command: Command, finding: Finding, id: string): Command[] {
    if (this.userId === undefined || finding.type !== "rule" || finding.lasts !== "always") return [command];
    const { conversation: _, ...scope } = this.scope ?? {};
    if (command.op === "record") return [{ ...command, scope }];
    const rule = this.ledger.get(id);
    const isNarrow = command.op === "bookmark" && rule?.heard && rule.session === this.name && rule.scope.conversation;
    return isNarrow ? [command, { op: "revise", id, scope, heard: true, source: rule.provenance.source }] : [command];
  }

  /** Reads and writes again for as long as the write is refused with `code` because another writer got in first. */
  async retrying<Result>(code: ErrorCode, attempt: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const { seq } = this.ledger;
      try {
        return await attempt();
      } catch (error) {
        if (!hasCode(error, code) || this.ledger.seq === seq) throw error;
      }
    }
  }

  /** Writes what the user's own words come to. */
  write(commands: readonly Command[]): Promise<Repair> {
    return this.send(this.user, commands);
  }

  /** Writes what a judge has done, as of the position that it was shown. */
  note(commands: readonly Command[], seen?: number): Promise<Repair> {
    return this.send(this.user.as({ name: "judge", authority: this.user.actor.authority }), commands, seen);
  }

  /** The command that says whether an item is still to be read. */
  marking(id: string, unread: boolean): Command {
    return { op: "revise", id, unread, authority: this.ledger.get(id)?.authority };
  }

  /** The command that takes a change off all the work so far. What the session itself changed lists nothing. */
  passingOver(id: string): Command {
    return { op: "triage", id, session: this.name, upTo: this.items(1)[0]?.id };
  }

  /** Of what its brief may hold of other sessions, only rules reach this one, and not those only read in a transcript. */
  #isAnothers({ id, kind, session, scope: own, status }: ItemFacts, scope: Scope | undefined): boolean {
    if (!this.ledger.isFor(id, { scope, session: this.name || undefined })) return true;
    if (session === this.name || session === undefined || own.conversation) return false;
    return kind !== "instruction" || status === "unverified";
  }

  protected send(handle: Ledger, commands: readonly Command[], seen?: number): Promise<Repair> {
    return handle.apply(commands, defined({ seen }));
  }
}
