import type BetterSqlite from "better-sqlite3";
import { messageOf, RelianceError } from "../../../model/errors.js";
import { requirePackage } from "../../../platform/packages.js";
import { type Driver, RESULT_CODES, type ResultCode } from "./driver.js";

const NODE = process.versions.node;
const INSTALL = 'Run "npm install better-sqlite3@12", or "pnpm add --allow-build=better-sqlite3 better-sqlite3@12".';
const REBUILD = 'Run "npm rebuild better-sqlite3 --ignore-scripts=false", or with pnpm, "pnpm approve-builds".';

function unusable(trouble: string, cure: string, cause?: unknown): RelianceError {
  const advice = `${cure} Node 22.16 and later need no such package.`;
  return new RelianceError("storage", `SQLite cannot be loaded on Node ${NODE}: ${trouble}.`, { advice, cause });
}

function installedVersion(): string {
  try {
    return requirePackage<{ version: string }>("better-sqlite3/package.json").version;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw cause;
    throw unusable('the package "better-sqlite3" is not installed, or could not be compiled', INSTALL, cause);
  }
}

function load(): typeof BetterSqlite {
  const version = installedVersion();
  // Loading its binary there ends the process with a segmentation fault, which nothing can catch.
  if (Number.parseInt(version, 10) >= 13 && Number.parseInt(NODE, 10) < 22)
    throw unusable(`better-sqlite3 ${version} needs Node 22`, INSTALL);
  try {
    const Database = requirePackage<typeof BetterSqlite>("better-sqlite3");
    // The binary loads with the first database. This one has no file that could be blamed for a failure.
    new Database(":memory:").close();
    return Database;
  } catch (cause) {
    const isMissing = /Could not locate the bindings|Cannot find module/.test(messageOf(cause));
    const trouble = isMissing
      ? "is missing, as its install script has not run"
      : "was built for another Node or system";
    throw unusable(`the binary of better-sqlite3 ${version} ${trouble}`, REBUILD, cause);
  }
}

/** The package better-sqlite3. If it cannot be used, the error says why, and what to run. */
export function addonDriver(): Driver {
  const Database = load();
  return {
    name: "better-sqlite3",
    open: (path, { readOnly = false } = {}) => new Database(path, { readonly: readOnly, timeout: 0 }),
    codeOf(error) {
      if (!(error instanceof Database.SqliteError)) return undefined;
      const [, primary] = error.code.split("_");
      return primary in RESULT_CODES ? (primary as ResultCode) : "OTHER";
    },
  };
}
