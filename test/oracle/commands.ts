import { isDeepStrictEqual as equal } from "node:util";
import { equalWithin } from "./scopes.js";
import { type Authority, type Entry, find, type Pin, present, rank, type State } from "./state.js";

/** One transaction in progress. Commands change `state` in place. */
export interface Transaction {
  state: State;
  actor: { name: string; authority: Authority };
  seq: number;
  seen: number;
  named: Set<string>;
  /** Items that superseded a rule. */
  successors: Set<string>;
  /** The code of every fault, since any one of them may be reported. */
  faults: Set<string>;
}

function check(tx: Transaction, condition: unknown, code: string): void {
  if (!condition) tx.faults.add(code);
}

const sameContent = (a, b) => a.text === b.text && a.force === b.force && equal(a.data, b.data);
const sameWording = (a, b) => sameContent(a, b) && equalWithin(a.scope, b.scope);
const distinct = <T>(values: T[], same: (a: T, b: T) => boolean) =>
  values.filter((value, at) => values.findIndex((other) => same(value, other)) === at);
const within = (a: Pin[], b: Pin[]) => a.every((pin) => b.some((other) => equal(pin, other)));
const asSets = (supports: Pin[][]) =>
  distinct(supports, (a, b) => within(a, b) && within(b, a)).map((set) => distinct(set, equal));

function claimOf({ actor }: Transaction, command, kind: string): Authority {
  if (command.authority) return command.authority;
  if (kind === "instruction" || kind === "criterion") return actor.authority;
  return actor.authority === "tool" ? "tool" : "agent";
}

/** What revising, retracting and superseding share: they take the item's authority, and may raise it. */
function takeOver(tx: Transaction, command, entry: Entry): void {
  check(tx, rank(tx.actor.authority) >= rank(entry.authority), "authority");
  const claim = claimOf(tx, command, entry.kind);
  if (rank(claim) > rank(entry.authority)) entry.authority = claim;
}

function pin(tx: Transaction, member): Pin {
  if (typeof member !== "string") return { id: member.id, version: member.version };
  const versions = tx.state.get(member)?.versions ?? [];
  const known = versions.findLastIndex((version) => version.seq <= tx.seen || version.seq === tx.seq);
  return { id: member, version: Math.max(known + 1, 1) };
}

function supportsOf(tx: Transaction, command): Pin[][] | undefined {
  const sets = command.reliesOn ? [command.reliesOn].filter((set) => set.length > 0) : command.supports;
  return sets && asSets(sets.map((set) => set.map((member) => pin(tx, member))));
}

function wordingOf(tx: Transaction, { kind, text = "", data, force, scope = {} }) {
  check(tx, kind === "instruction" || force === undefined, "invalid");
  return { text, data, force: kind === "instruction" ? (force ?? "must") : undefined, scope };
}

/** Clears what the actor may, and says whether that was everything. */
function clear({ actor }: Transaction, entry: Entry): boolean {
  entry.disputes = entry.disputes.filter((dispute) => rank(dispute.authority) > rank(actor.authority));
  if (rank(actor.authority) >= rank(entry.authority)) {
    Object.assign(entry, { unverified: false, out: undefined });
  }
  return entry.disputes.length === 0 && !entry.unverified && !entry.out;
}

function putOut(tx: Transaction, command, id: string, supersededBy?: string): void {
  const entry = find(tx.state, id);
  tx.named.add(id);
  check(tx, entry.kind !== "effect" && id !== supersededBy, "invalid");
  const { authority } = entry;
  takeOver(tx, command, entry);
  if (entry.out && entry.out.by === supersededBy && entry.authority === authority) return;
  entry.out = { by: supersededBy, seq: tx.seq };
  if (supersededBy && entry.kind === "instruction") tx.successors.add(supersededBy);
}

function isRepeat(tx: Transaction, command, entry: Entry): boolean {
  const claimsMore = rank(claimOf(tx, command, entry.kind)) > rank(entry.authority);
  return entry.kind === command.kind && sameWording(entry.declared, wordingOf(tx, command)) && !claimsMore;
}

function record(tx: Transaction, command): void {
  const { id, kind } = command;
  const [declared, authority] = [wordingOf(tx, command), claimOf(tx, command, kind)];
  check(tx, kind !== "instruction" || authority !== "tool", "authority");
  if (tx.state.has(id)) {
    check(tx, isRepeat(tx, command, find(tx.state, id)), "exists");
    return;
  }
  tx.state.set(id, {
    id,
    kind,
    authority,
    versions: [{ ...declared, meaning: 1, seq: tx.seq }],
    supports: supportsOf(tx, command) ?? [],
    declared,
    out: undefined,
    disputes: [],
    unverified: command.unverified ?? false,
    phase: kind === "effect" ? (command.phase ?? "done") : undefined,
    seq: tx.seq,
  });
  for (const old of command.supersedes ?? []) putOut(tx, command, old, id);
}

function put(tx: Transaction, command): void {
  const entry = tx.state.get(command.id);
  if (!entry || entry.kind !== command.kind || isRepeat(tx, command, entry)) {
    record(tx, command);
    return;
  }
  check(tx, entry.kind !== "instruction" || claimOf(tx, command, entry.kind) !== "tool", "authority");
  entry.declared = wordingOf(tx, command);
  revise(tx, { ...command, ...entry.declared });
  for (const old of command.supersedes ?? []) putOut(tx, command, old, entry.id);
}

function revise(tx: Transaction, command): void {
  const entry = find(tx.state, command.id);
  takeOver(tx, command, entry);
  const last = present(entry);
  const next = wordingOf(tx, { ...last, ...command, kind: entry.kind });
  check(tx, command.material !== false || next.force === last.force, "invalid");

  const material = command.material !== false && !sameContent(last, next);
  if (!sameWording(last, next)) {
    const like = material ? entry.versions.findLast((version) => sameContent(version, next)) : last;
    const meaning = like?.meaning ?? entry.versions.length + 1;
    entry.versions = [...entry.versions, { ...next, meaning, seq: tx.seq }];
  }
  if (material) clear(tx, entry);
  if (command.unverified) entry.unverified = true;

  const afresh = entry.supports.length === 1 && command.material !== false;
  const unnamed = afresh ? supportsOf(tx, { reliesOn: entry.supports[0].map(({ id }) => id) }) : entry.supports;
  entry.supports = supportsOf(tx, command) ?? unnamed;
}

function justify(tx: Transaction, command): void {
  const entry = find(tx.state, command.id);
  const added = supportsOf(tx, command) ?? [];
  check(tx, rank(tx.actor.authority) >= rank(entry.authority), "authority");
  check(tx, entry.supports.length > 0 && added.length > 0, "invalid");
  entry.supports = asSets([...entry.supports, ...added]);
}

function dispute(tx: Transaction, command): void {
  const entry = find(tx.state, command.id);
  check(tx, entry.kind !== "effect", "invalid");
  const raised = { authority: command.authority ?? tx.actor.authority, by: tx.actor.name, seq: tx.seq };
  entry.disputes = distinct([...entry.disputes, raised], (a, b) => a.by === b.by && a.authority === b.authority);
}

export const COMMANDS = {
  record,
  put,
  revise,
  reaffirm: revise,
  justify,
  dispute,
  retract: (tx: Transaction, command) => putOut(tx, command, command.id),
  confirm: (tx: Transaction, command) => check(tx, clear(tx, find(tx.state, command.id)), "authority"),
};
