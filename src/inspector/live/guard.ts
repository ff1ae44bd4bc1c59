import type { IncomingHttpHeaders } from "node:http";
import { isSecret } from "../../core/platform/secret.js";

/** Any port, since a tunnel may bring the server to another one. */
const LOOPBACK = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

/** Why a request may not be answered, if it may not. */
export function objection(
  { host = "", origin }: IncomingHttpHeaders,
  given: string | null,
  token: string,
): { status: number; message: string } | undefined {
  if (!LOOPBACK.test(host)) return { status: 403, message: "The inspector answers only at 127.0.0.1 or localhost." };
  if (origin !== undefined && origin !== `http://${host}`) {
    return { status: 403, message: "The inspector answers only its own page." };
  }
  if (isSecret(given ?? "", token)) return undefined;
  return { status: 401, message: "The token is missing or out of date. Open the address that `reliance ui` printed." };
}
