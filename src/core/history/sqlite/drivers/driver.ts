/** Parameters go by position. Text comes back as a string, a number as a number, and a blob as a `Uint8Array`. */
type SqliteValue = string | number | bigint | Uint8Array | null;

export interface SqliteStatement<Row = unknown> {
  run(...values: SqliteValue[]): { readonly changes: number | bigint; readonly lastInsertRowid: number | bigint };
  get(...values: SqliteValue[]): Row | undefined;
  all(...values: SqliteValue[]): Row[];
  /** Nothing may be written through the same connection until the loop has ended. */
  iterate(...values: SqliteValue[]): Iterable<Row>;
}

/** An open database. It never waits for a lock: it fails with `BUSY`. */
export interface Sqlite {
  readonly open: boolean;
  readonly inTransaction: boolean;
  prepare(source: string): SqliteStatement;
  exec(source: string): void;
  /** Closing twice does no harm. */
  close(): void;
}

/** The primary result codes that the store tells apart, by SQLite's own numbers. */
export const RESULT_CODES = { BUSY: 5, READONLY: 8, IOERR: 10, CORRUPT: 11, FULL: 13, CANTOPEN: 14, NOTADB: 26 };

export type ResultCode = keyof typeof RESULT_CODES | "OTHER";

/** All that the store needs of a binding to SQLite. */
export interface Driver {
  readonly name: "node:sqlite" | "better-sqlite3";
  open(path: string, options?: { readonly readOnly?: boolean }): Sqlite;
  /** `undefined` for an error that is not SQLite's. */
  codeOf(error: unknown): ResultCode | undefined;
}
