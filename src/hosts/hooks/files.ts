import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Item, Ledger, Repair } from "../../index.js";
import { LIMITS } from "../../model/limits.js";
import { isWithin } from "../../platform/location.js";
import { recentHistory, type Session } from "./session.js";

const FILE = "file:";
/** Looks made on the agent's behalf go under this name, which tells them from what it saw for itself. */
const CHECKER = { name: "file check", authority: "agent" } as const;

export const checker = ({ ledger }: Session): Ledger => ledger.as(CHECKER);

function unless<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** The names of those files that are inside the project. Every way of writing one file's path gives one name. */
export function namesOf({ root }: Pick<Session, "root">, paths: readonly string[]): string[] {
  const realRoot = unless(() => realpathSync(root)) ?? root;
  const names = paths.flatMap((path) => {
    const real = unless(() => realpathSync(path)) ?? unless(() => join(realpathSync(dirname(path)), basename(path)));
    return isWithin(realRoot, real ?? path) ? [relative(realRoot, real ?? path).replaceAll(sep, "/")] : [];
  });
  // The rest of an id must fit too.
  return [...new Set(names)].filter((name) => name.length < LIMITS.idLength - 32 && !name.startsWith(".reliance/"));
}

export const fileId = (name: string): string => FILE + name;

/** The file that an item of the hooks' stands for. */
export function fileOf({ id, probe }: Item): string | undefined {
  return id.startsWith(FILE) && probe?.type === "file" ? id.slice(FILE.length) : undefined;
}

export function knownFiles({ ledger }: Session, names: readonly string[]): Item[] {
  return names.flatMap((name) => ledger.get(fileId(name)) ?? []);
}

const idsOf = (items: readonly Item[]): string[] => items.map(({ id }) => id);

/** Before an edit: a change that is there already is someone else's, and must not pass as the agent's. */
export async function checkFiles(session: Session, names: readonly string[]): Promise<void> {
  const known = knownFiles(session, names);
  if (known.length > 0) await checker(session).recheck(idsOf(known));
}

/** After an edit: the agent's own change reopens nothing. */
export async function noteOwnChanges(session: Session, names: readonly string[]): Promise<void> {
  const known = knownFiles(session, names);
  if (known.length > 0) await session.ledger.recheck(idsOf(known), { material: false });
}

/** Notes that the agent has seen these files as they are now. Their content is not stored. */
export async function noteSeen(session: Session, names: readonly string[]): Promise<Repair | undefined> {
  const { ledger, root, isRooted } = session;
  const known = idsOf(knownFiles(session, names));
  const fresh = names.filter((name) => !ledger.get(fileId(name)) && unless(() => statSync(join(root, name)).isFile()));
  const observation = { op: "record", kind: "observation", authority: "tool" } as const;
  const repair = known.length > 0 ? await ledger.recheck(known) : undefined;
  const commands = [
    ...fresh.map((name) => ({
      ...observation,
      id: fileId(name),
      text: `The file ${name}`,
      probe: { type: "file" as const, path: isRooted ? name : join(root, name) },
    })),
    // Reading a version that a check found first changes nothing in the item, so it needs a mark of its own.
    ...knownFiles(session, names)
      .filter((item) => !wasSeen(session, item.id, item))
      .map((item) => ({ ...observation, id: markId(item.id, item), text: `Read ${fileOf(item)} again` })),
  ];
  if (commands.length > 0) await ledger.apply(commands);
  return repair;
}

const markId = (id: string, { version }: Pick<Item, "version">): string => `read:${version}:${id}`;

function wasSeen({ ledger }: Session, id: string, version: Pick<Item, "version" | "provenance">): boolean {
  const isOwn = version.version === 1 || version.provenance.actor.name === ledger.actor.name;
  return isOwn || ledger.get(markId(id, version)) !== undefined;
}

/** The files that differ from when the agent last saw them, whether this look found that or an earlier one did. */
export async function changedFiles(session: Session, found: Repair): Promise<Item[]> {
  const { ledger } = session;
  const earlier = (await recentHistory(session))
    .filter(({ actor }) => actor.name !== ledger.actor.name)
    .flatMap(({ events }) => events.flatMap((event) => (event.type === "probed" ? [event.id] : [])));
  return [...new Set([...found.changed.map(({ id }) => id), ...earlier])].flatMap((id) => {
    const item = ledger.get(id);
    if (item?.probe?.type !== "file") return [];
    const seen = ledger.versions(id).findLast((version) => wasSeen(session, id, version));
    return item.status === "gone" || seen?.fingerprint !== item.fingerprint ? [item] : [];
  });
}
