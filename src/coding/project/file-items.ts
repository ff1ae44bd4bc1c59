import type { Command, Item, Ledger, Repair } from "../../index.js";
import { type Folder, sharedName } from "../folder.js";

/** One item for each of some files of a checkout. An item's id is `prefix` and then its file's name. */
export class FileItems {
  protected readonly ledger: Ledger;
  protected readonly folder: Folder;
  readonly #prefix: string;

  constructor(ledger: Ledger, folder: Folder, prefix: string) {
    this.ledger = ledger;
    this.folder = folder;
    this.#prefix = prefix;
  }

  idOf(name: string): string {
    return this.#prefix + sharedName(this.folder, name);
  }

  /** A file's item, unless a rewind has taken that back. */
  get(name: string): Item | undefined {
    const item = this.ledger.get(this.idOf(name));
    return item?.rewound ? undefined : item;
  }

  protected async apply(commands: readonly Command[]): Promise<Repair | undefined> {
    return commands.length > 0 ? this.ledger.apply(commands) : undefined;
  }
}
