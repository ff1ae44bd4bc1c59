import { type Driver, RESULT_CODES, type ResultCode, type Sqlite } from "./driver.js";

/** The part of `node:sqlite` that is used. The types of Node 20, which the project builds with, do not have it. */
interface Builtin {
  DatabaseSync: new (
    path: string,
    options: { readOnly: boolean },
  ) => Pick<Sqlite, "prepare" | "exec" | "close"> & { readonly isOpen: boolean; readonly isTransaction: boolean };
}

const CODE_NAMES = new Map(Object.entries(RESULT_CODES).map(([name, number]) => [number, name as ResultCode]));

/** Before these versions `node:sqlite` is missing, or lacks full-text search and `isTransaction`. */
export function hasBuiltin(nodeVersion: string): boolean {
  const [major, minor] = nodeVersion.split(".").map(Number);
  return major >= 24 || (major === 22 && minor >= 16);
}

/** Node 22 calls the module experimental as it loads. Hosts show whatever a hook prints, so that one warning is dropped. */
function loadQuietly(): Builtin | undefined {
  const { emitWarning } = process;
  process.emitWarning = (warning, ...rest) => {
    if (!String(warning).startsWith("SQLite is an experimental feature"))
      Reflect.apply(emitWarning, process, [warning, ...rest]);
  };
  try {
    return process.getBuiltinModule("node:sqlite") as Builtin | undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** Node's own SQLite, unless this Node lacks it or was told to leave it out. */
export function builtinDriver(): Driver | undefined {
  const builtin = hasBuiltin(process.versions.node) ? loadQuietly() : undefined;
  if (!builtin) return undefined;
  return {
    name: "node:sqlite",
    open(path, { readOnly = false } = {}) {
      const db = new builtin.DatabaseSync(path, { readOnly });
      return {
        get open() {
          return db.isOpen;
        },
        get inTransaction() {
          return db.isOpen && db.isTransaction;
        },
        prepare: (source) => db.prepare(source),
        exec: (source) => db.exec(source),
        close() {
          if (db.isOpen) db.close();
        },
      };
    },
    codeOf(error) {
      const { code, errcode } = Object(error);
      // An extended code has its primary code in the low byte.
      return code === "ERR_SQLITE_ERROR" ? (CODE_NAMES.get(errcode & 0xff) ?? "OTHER") : undefined;
    },
  };
}
