/** A `Pool` from the `pg` package. It is described here so that our types do not need `@types/pg`. */
export interface Pool {
  readonly idleCount: number;
  connect(): Promise<unknown>;
}
