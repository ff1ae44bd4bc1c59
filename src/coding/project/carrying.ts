// A file's entry is about its content. Moving that content, or bringing it back, is not looking at it.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { versionAt } from "../../agent/cursor.js";
import { shortDigest } from "../../agent/names.js";
import { repin } from "../../agent/repin.js";
import { isWithdrawn, type Pin } from "../../core/model/item.js";
import type { Command, Item } from "../../index.js";
import { foldersOf } from "../calls/files.js";
import { natureOfCommand } from "../calls/programs.js";
import { programOf } from "../calls/wrappers.js";
import { scopeOf } from "../folder.js";
import type { CodingCall, CodingSession } from "../session.js";
import { namesIn } from "../workspace.js";

interface Move {
  readonly from: string;
  readonly to: string;
  readonly isCopy: boolean;
}

/** An entry that a write or a deletion closed: what the file was listed for, with the content that it had up to `seq`. */
type Closed = { name: string; seq: number; pins: { id: string; version: number }[] };

/** What a call has written, which of that an editing tool wrote, and the position before any of it was noted. */
interface Writing {
  readonly written: readonly string[];
  readonly edits: readonly string[];
  readonly moves: readonly Move[];
  readonly seq: number;
}

const MOST_MOVES = 1000;
const GLOB = /[*?[{]/;
const UNDER_IT = { rule: "constraint", evidence: "its content was written under it" };

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Whether a command line changes only the times, modes or owners of files. */
export function keepsContent({ commands }: CodingCall): boolean {
  return commands.every(
    (command) =>
      natureOfCommand(command) === "lookup" ||
      (/^(?:touch|chmod|chown)$/.test(programOf(command.words[0])) && command.writes.length === 0),
  );
}

export class Carrying {
  readonly #session: CodingSession;
  readonly #prefix: string;

  constructor(session: CodingSession) {
    this.#session = session;
    this.#prefix = `closed-entry:${shortDigest(scopeOf(session.folder))}:`;
  }

  /** The written files that a command line has moved or copied. */
  async movesBy({ commands, cwd, changes }: CodingCall): Promise<Move[]> {
    const moves: Move[] = [];
    for (const [at, folder] of changes.length > 0 ? foldersOf(commands).entries() : []) {
      const [first, ...args] = commands[at].words;
      const words = [programOf(first), ...args.filter((arg) => /^[^-]/.test(arg))];
      const [verb, ...operands] = words[0] === "git" ? words.slice(1) : words;
      if (verb !== "mv" && verb !== "cp") continue;
      const paths = operands.map((operand) => resolve(cwd, folder, operand));
      for (const source of namesIn(this.#session.folder, paths.slice(0, -1))) {
        moves.push(...(await this.#movesOf(source, paths[paths.length - 1], verb)));
      }
    }
    return moves.slice(0, MOST_MOVES);
  }

  /** Runs `record`, which closes the entries of the written files, and then lists again what is still unread. */
  async around({ written, edits, moves, seq }: Writing, record: () => Promise<void>): Promise<void> {
    const { ledger, workspace } = this.#session;
    const listed = this.#listed([...written, ...moves.map(({ from }) => from)]);
    const carried = moves.map(({ from, to }) => ({
      to,
      pins: [...(this.#session.written.get(from)?.supports[0] ?? []), ...(listed.get(from) ?? [])],
    }));
    await record();
    const commands = carried.flatMap(({ to, pins }) => this.#pinning(to, pins));
    const returned: Closed[] = [];
    for (const name of written) {
      const [pins, closed] = [listed.get(name), ledger.bookmark(this.#nameOf(name)) as Closed | undefined];
      const now = pins && workspace.known([name]).length > 0 ? { name, seq, pins } : closed;
      if (!now) continue;
      // What the agent writes out itself, it has looked at.
      if (edits.includes(name) && (await this.#isBack(now))) commands.push(this.#noting(name, null));
      else if (now !== closed) commands.push(this.#noting(name, now));
      else returned.push(now);
    }
    if (commands.length > 0) await ledger.apply(commands);
    await this.listReturned(returned);
  }

  /** Lists again the files whose listed content is back, which git can do unannounced. Says whether there were any. */
  async listReturned(
    entries = Object.values(this.#session.ledger.bookmarks(this.#prefix)) as Closed[],
  ): Promise<boolean> {
    const { ledger, written } = this.#session;
    const { seq } = ledger;
    for (const entry of entries) {
      if (!(await this.#isBack(entry))) continue;
      const { name, pins } = entry;
      if (written.get(name)?.status === "retracted") await ledger.apply(written.again([name]));
      await ledger.apply([...this.#pinning(name, pins), this.#noting(name, null)]);
    }
    return ledger.seq > seq;
  }

  async #movesOf(source: string, target: string, verb: string): Promise<Move[]> {
    const { folder, written } = this.#session;
    const [stem] = source.split(GLOB);
    const isPattern = stem !== source;
    const parent = dirname(isPattern ? `${stem}*` : source);
    const moves: Move[] = [];
    for (const from of written.beginning(stem)) {
      if (!isPattern && from !== source && !from.startsWith(`${source}/`)) continue;
      // The target is either a folder to go into, or the new name.
      const paths = [join(target, relative(parent, from)), ...(isPattern ? [] : [target + from.slice(source.length)])];
      const [to] = namesIn(folder, paths.filter(isFile));
      if (to === undefined || to === from) continue;
      const isCopy = existsSync(join(folder.root, from));
      // A source that is still there was not moved, and the copying may have failed.
      if (isCopy && (verb === "mv" || (await this.#digestOf(from)) !== (await this.#digestOf(to)))) continue;
      moves.push({ from, to, isCopy });
    }
    return moves;
  }

  /** For each of these files that is listed, the wordings that it is behind on. */
  #listed(names: readonly string[]): Map<string, Closed["pins"]> {
    const { ledger, written } = this.#session;
    const files = names.flatMap((name) => {
      const file = written.get(name);
      return file && !isWithdrawn(file.status) ? { name, file } : [];
    });
    const since = files.reduce((least, { file }) => Math.min(least, file.underRules ?? least), ledger.seq);
    const hasChanged = ({ status, version, provenance }: Item): boolean =>
      isWithdrawn(status) || (version > 1 && provenance.seq > since);
    // This runs at every edit, and the whole status is seldom needed.
    const mayBeListed = files.length > 0 && ledger.items({ kind: "instruction" }).some(hasChanged);
    const review = new Map(mayBeListed ? ledger.status().review.map(({ id, rules }) => [id, rules]) : []);
    const isBehind = ({ id, version }: Pin): boolean => {
      const now = ledger.get(id) as Item;
      return now.version !== version || isWithdrawn(now.status);
    };
    const entries = files.map(({ name, file }): [string, Closed["pins"]] => {
      const behind = file.status === "reopened" ? file.supports.flat().filter(isBehind) : [];
      const under = (review.get(file.id) ?? []).map((id) => ({
        id,
        version: versionAt(ledger, id, file.underRules as number) ?? 1,
      }));
      return [name, [...behind, ...under].map(({ id, version }) => ({ id, version }))];
    });
    return new Map(entries.filter(([, pins]) => pins.length > 0));
  }

  #pinning(name: string, pins: readonly Pin[]): Command[] {
    const file = this.#session.written.get(name);
    if (pins.length === 0 || file?.authority !== "agent" || isWithdrawn(file.status)) return [];
    const byId = new Map(pins.map((pin) => [pin.id, { ...pin, inferred: pin.inferred ?? UNDER_IT }]));
    return [repin(file, (set) => [...set.filter(({ id }) => !byId.has(id)), ...byId.values()])];
  }

  async #isBack({ name, seq }: Closed): Promise<boolean> {
    const { ledger, workspace } = this.#session;
    const digest = await this.#digestOf(name);
    const earlier = ledger.versions(workspace.idOf(name)).filter(({ provenance }) => provenance.seq <= seq);
    return digest !== undefined && earlier.some(({ fingerprint }) => fingerprint === digest);
  }

  /** As a file probe would give it. */
  async #digestOf(name: string): Promise<string | undefined> {
    const [path, hash] = [join(this.#session.folder.root, name), createHash("sha256")];
    try {
      if (!isFile(path)) return undefined;
      for await (const chunk of createReadStream(path)) hash.update(chunk);
      return hash.digest("hex");
    } catch {
      return undefined;
    }
  }

  #nameOf(name: string): string {
    return this.#prefix + shortDigest(name);
  }

  #noting(name: string, value: Closed | null): Command {
    return { op: "bookmark", name: this.#nameOf(name), value };
  }
}
