import type { Item } from "../../index.js";
import { showId } from "./text.js";

/** To the second, since a lease is short. */
const moment = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;

export function showLease({ holder, startedAt, expiresAt, live }: NonNullable<Item["lease"]>): string {
  return `begun by ${showId(holder)} at ${moment(startedAt)}, ${live ? "live until" : "lapsed at"} ${moment(expiresAt)}`;
}
