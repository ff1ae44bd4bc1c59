export const AUTHORITIES = ["tool", "agent", "user", "system"] as const;

/** Whose word something is: `tool` < `agent` < `user` < `system`. */
export type Authority = (typeof AUTHORITIES)[number];

/** Who is writing. */
export interface Actor {
  readonly name: string;
  readonly authority: Authority;
}

export function outranks(a: Authority, b: Authority): boolean {
  return AUTHORITIES.indexOf(a) > AUTHORITIES.indexOf(b);
}

export function higher(a: Authority, b: Authority): Authority {
  return outranks(a, b) ? a : b;
}

export function lower(a: Authority, b: Authority): Authority {
  return outranks(a, b) ? b : a;
}
