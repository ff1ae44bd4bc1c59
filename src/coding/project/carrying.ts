// A file's entry is about its content. Formatting that content, moving it or bringing it back is not looking at it.
import * as z from "zod";
import { shortDigest } from "../../agent/names.js";
import { repin } from "../../agent/repin.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { isWithdrawn, type Pin } from "../../core/model/item.js";
import type { Command, Item } from "../../index.js";
import { checkoutKey, type Folder } from "../folder.js";
import type { CodingCall, CodingSession } from "../session.js";
import { digestOf } from "./tree.js";
import { digestIn, type FileRecords, fileWritten } from "./written.js";

const closedEntry = () =>
  z.object({ name: z.string(), seq: z.number(), pins: z.array(z.object({ id: z.string(), version: z.number() })) });
/** An entry that a write or a deletion closed: what the file was listed for, with the content that it had up to `seq`. */
type ClosedEntry = z.output<ReturnType<typeof closedEntry>>;
const CLOSED = new BookmarkFamily("closed-entry:", closedEntry);
const UNDER_IT = { rule: "constraint", evidence: "its content was written under it" };

type Checkout = Omit<FileRecords, "seen">;

const keyOfEntry = (folder: Folder, name: string): string => `${checkoutKey(folder)}:${shortDigest(name)}`;

/** For each of these files that is a copy of another written one, or that one moved, the other's item. */
function originsOf({ folder, written }: CodingSession, names: readonly string[]): Map<string, Item> {
  const byDigest = new Map(names.length > 0 ? written.beginning("").map((file) => [digestIn(file), file]) : []);
  return new Map(
    names.flatMap((name) => {
      const origin = byDigest.get(digestOf(folder, name) ?? "");
      return origin && fileWritten(origin) !== name ? [[name, origin]] : [];
    }),
  );
}

/** For each of these files that is listed, the wordings that it is behind on. */
function listedAmong({ ledger, written }: CodingSession, names: readonly string[]): Map<string, ClosedEntry["pins"]> {
  const files = names.flatMap((name) => written.get(name) ?? []).filter(({ status }) => !isWithdrawn(status));
  const sessions = [...new Set(files.map(({ session }) => session))];
  const lags = new Map(
    sessions.flatMap((session) => ledger.behind({ session })).map(({ id, changes }) => [id, changes]),
  );
  const isBehind = ({ id, version }: Pin): boolean => {
    const now = ledger.get(id) as Item;
    return now.version !== version || isWithdrawn(now.status);
  };
  const entries = files.map((file): [string, ClosedEntry["pins"]] => {
    const behind = file.status === "reopened" ? file.supports.flat().filter(isBehind) : [];
    const under = (lags.get(file.id) ?? []).flatMap(({ id, had }) => (had ? { id, version: had } : []));
    return [fileWritten(file), [...behind, ...under].map(({ id, version }) => ({ id, version }))];
  });
  return new Map(entries.filter(([, pins]) => pins.length > 0));
}

function pinning(file: Item | undefined, pins: readonly Pin[]): Command[] {
  if (pins.length === 0 || file?.authority !== "agent" || isWithdrawn(file.status)) return [];
  const byId = new Map(pins.map((pin) => [pin.id, { ...pin, inferred: pin.inferred ?? UNDER_IT }]));
  return [repin(file, (set) => [...set.filter(({ id }) => !byId.has(id)), ...byId.values()])];
}

function isBack({ ledger, written, folder }: Checkout, { name, seq }: ClosedEntry): boolean {
  const [file, digest] = [written.get(name), digestOf(folder, name)];
  const versions = file && digest ? ledger.versions(file.id) : [];
  return versions.some((each) => each.provenance.seq <= seq && digestIn(each) === digest);
}

/** Records the files that a call has changed. That closes the entries of those which it names, and no others. */
export async function recordWriting(
  session: CodingSession,
  call: CodingCall,
  changed: readonly string[],
): Promise<void> {
  const { ledger, written, folder } = session;
  const { seq } = ledger;
  const named = new Set([...call.edits, ...call.touches]);
  const origins = originsOf(session, call.edits.length > 0 ? [] : changed);
  const listed = listedAmong(session, [...changed, ...Array.from(origins.values(), fileWritten)]);
  await session.edit(call, changed);
  const [commands, returned]: [Command[], ClosedEntry[]] = [[], []];
  for (const name of changed) {
    const file = written.get(name) as Item;
    const [origin, pins, key] = [origins.get(name), listed.get(name), keyOfEntry(folder, name)];
    const closed = pins ? { name, seq, pins } : CLOSED.get(ledger, key);
    if (origin)
      commands.push(...pinning(file, [...origin.supports.flat(), ...(listed.get(fileWritten(origin)) ?? [])]));
    else if (pins && !named.has(name) && !isWithdrawn(file.status)) commands.push(...pinning(file, pins));
    // What the agent writes out itself, it has looked at.
    else if (closed && call.edits.includes(name) && isBack(session, closed)) commands.push(CLOSED.set(null, key));
    else if (closed && pins) commands.push(CLOSED.set(closed, key));
    else if (closed) returned.push(closed);
  }
  if (commands.length > 0) await ledger.apply(commands);
  await listReturned(session, returned);
}

/** Lists again the files whose listed content is back, which git can do unannounced. Says whether there were any. */
export async function listReturned(session: Checkout, entries?: readonly ClosedEntry[]): Promise<boolean> {
  const { ledger, written, folder } = session;
  const back = [...(entries ?? CLOSED.all(ledger, checkoutKey(folder)).values())].filter((each) =>
    isBack(session, each),
  );
  for (const { name, pins } of back) {
    if (written.get(name)?.status === "retracted") await ledger.apply(written.again([name]));
    await ledger.apply([...pinning(written.get(name), pins), CLOSED.set(null, keyOfEntry(folder, name))]);
  }
  return back.length > 0;
}
