import { join } from "node:path";
import { isPlainFile } from "../../core/platform/disk.js";
import type { Item, Ledger } from "../../index.js";
import { type Folder, scopeOf } from "../folder.js";
import { FILE } from "../names.js";
import { FileItems } from "./file-items.js";

/** Looks made on the agent's behalf go under this name, which tells them from what it saw for itself. */
export const CHECKER = { name: "file check", authority: "agent" } as const;

/** One item for each file that any session has read, with a probe, for recorded work to rely on. */
export class ProbedFiles extends FileItems {
  constructor(ledger: Ledger, folder: Folder) {
    super(ledger, folder, FILE);
  }

  known(names: readonly string[]): Item[] {
    return names.flatMap((name) => this.get(name) ?? []);
  }

  /** Takes any change to these files for someone else's. It gives the work that this reopens. */
  check(names: readonly string[]): Promise<readonly string[]> {
    return this.#recheck(this.ledger.as(CHECKER), names, true);
  }

  /** Notes that the agent has these files as they are now. Of those that it has `changed` itself, none reopens anything. */
  async note(changed: readonly string[], used: readonly string[]): Promise<readonly string[]> {
    const { root, isRooted, worktree } = this.folder;
    await this.#recheck(this.ledger, changed, false);
    const read = used.filter((name) => !changed.includes(name));
    const reopened = await this.#recheck(this.ledger, read, true);
    const records = used
      .filter((name) => !this.get(name) && isPlainFile(join(root, name)))
      .map((name) => ({
        ...({ op: "record", kind: "observation", authority: "tool" } as const),
        id: this.idOf(name),
        scope: worktree === undefined ? undefined : scopeOf(this.folder),
        text: `The file ${name}`,
        probe: { type: "file" as const, path: isRooted ? name : join(root, name) },
      }));
    await this.apply(records);
    return reopened;
  }

  async #recheck(handle: Ledger, names: readonly string[], material: boolean): Promise<readonly string[]> {
    const ids = this.known(names).map(({ id }) => id);
    return ids.length > 0 ? (await handle.recheck(ids, { material })).reopened : [];
  }
}
