import { sqliteDriver } from "../../src/core/history/sqlite/drivers/choose.js";

/** Opens a file behind the library's back. It takes the library's driver, since another would not see its locks. */
export const openDatabase = (path: string) => sqliteDriver().open(path);

/** Takes the write lock, and returns the function that gives it up. */
export function lockFile(path: string): () => void {
  const db = openDatabase(path);
  db.exec("BEGIN IMMEDIATE");
  return () => db.close();
}

/** Runs one statement, and returns its rows. */
export function query(path: string, source: string, ...values) {
  const db = openDatabase(path);
  try {
    db.exec("PRAGMA busy_timeout = 5000");
    const statement = db.prepare(source);
    // better-sqlite3 gives rows only for a statement that has columns.
    if ("reader" in statement && !statement.reader) return statement.run(...values);
    return statement.all(...values).map((row) => ({ ...row }));
  } finally {
    db.close();
  }
}

/** As the `.backup` and `.restore` of SQLite's shell do. */
export async function copyDatabase(from: string, to: string): Promise<void> {
  if (sqliteDriver().name === "better-sqlite3") {
    const source = openDatabase(from);
    return source.backup(to).finally(() => source.close());
  }
  const { backup, DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const source = new DatabaseSync(from);
  await backup(source, to).finally(() => source.close());
}
