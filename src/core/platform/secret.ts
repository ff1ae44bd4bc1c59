import { hash, timingSafeEqual } from "node:crypto";

/** Compares digests, so that the time it takes tells nothing of the secret, not even its length. */
export function isSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));
}
