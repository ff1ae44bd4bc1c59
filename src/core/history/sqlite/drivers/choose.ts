import { refuse } from "../../../model/errors.js";
import { literal } from "../../../model/wording.js";
import { addonDriver } from "./addon.js";
import { builtinDriver } from "./builtin.js";
import type { Driver } from "./driver.js";

let chosen: Driver | undefined;

function choose(wanted: string | undefined): Driver {
  if (!wanted) return builtinDriver() ?? addonDriver();
  if (wanted === "better-sqlite3") return addonDriver();
  return refuse("invalid", `RELIANCE_SQLITE is ${literal(wanted)}. Set it to "better-sqlite3", or leave it unset.`);
}

/** One for the whole process: two copies of SQLite that had the same file open would release each other's locks. */
export function sqliteDriver(): Driver {
  chosen ??= choose(process.env.RELIANCE_SQLITE);
  return chosen;
}
