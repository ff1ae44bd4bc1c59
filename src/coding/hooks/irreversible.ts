import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../core/model/errors.js";
import { inMainCheckout } from "../../core/platform/worktree.js";
import { IRREVERSIBLE } from "../calls/irreversible.js";
import { type Stamps, stampOf } from "../project/tree.js";
import { readSettings } from "./init/jsonc.js";

export interface IrreversibleList {
  readonly entries: readonly string[];
  readonly warning?: string;
  /** Of the paths at which it was looked for. While it cannot be read, no stamp vouches for it. */
  readonly stamps: Stamps;
}

const LIST_FILE = join(".reliance", "hooks.json");

/** The defaults, as the project amends them. A list that cannot be read leaves the defaults in force. */
export function irreversibleIn(root: string): IrreversibleList {
  const paths = [root, inMainCheckout(root)].map((folder) => join(folder, LIST_FILE));
  const stamps = Object.fromEntries(paths.map((path) => [path, stampOf(path) ?? null]));
  const file = paths.find(existsSync);
  if (!file) return { entries: IRREVERSIBLE, stamps };
  try {
    const schema = z.strictObject({ irreversible: z.array(z.string().trim().min(1)).optional() });
    const given = readSettings(new TextDecoder().decode(readFileSync(file)), file, schema).irreversible ?? [];
    const irreversible = given.map((entry) => entry.trim());
    const isKept = (entry: string): boolean => !entry.startsWith("!") && !irreversible.includes(`!${entry}`);
    return { entries: [...IRREVERSIBLE, ...irreversible].filter(isKept), stamps };
  } catch (error) {
    const warning = `reliance: ${LIST_FILE} cannot be read, so only the default list applies. ${messageOf(error)}`;
    return { entries: IRREVERSIBLE, warning, stamps: { [file]: null } };
  }
}
