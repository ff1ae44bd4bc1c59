import { createHash } from "node:crypto";
import { RelianceError } from "../../model/errors.js";
import { digest } from "../../model/json.js";
import type { Sighting } from "../../model/probe.js";
import { quote } from "../../model/wording.js";
import { withDeadline } from "./deadline.js";
import { found, GONE, type ProbeLook, type ProbeOf, type Surroundings, Unreadable } from "./surroundings.js";

const TIMEOUT_MS = 10_000;
const MOST_REDIRECTS = 10;
const MOST_BYTES = 32 * 1024 * 1024;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

function checkUrl(url: URL, { origins }: Surroundings): void {
  const isAllowed = origins.some((origin) => URL.canParse(origin) && new URL(origin).origin === url.origin);
  if (!isAllowed || !/^https?:$/.test(url.protocol)) {
    throw new RelianceError("invalid", `${quote(url.origin)} is not among the origins that open() allowed for probes.`);
  }
  if (url.username || url.password) {
    throw new RelianceError("invalid", "A probe's URL cannot hold a user name or password. Use a custom probe.");
  }
}

/** Redirects are followed by hand, so that each origin is checked before it is asked. */
async function follow(url: URL, surroundings: Surroundings, signal: AbortSignal): Promise<Response> {
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    checkUrl(url, surroundings);
    const response = await fetch(url, { redirect: "manual", signal });
    const location = response.headers.get("location");
    if (!REDIRECTS.has(response.status) || location === null) return response;
    await response.body?.cancel();
    url = new URL(location, url);
  }
  throw new Unreadable(`It redirects more than ${MOST_REDIRECTS} times.`);
}

async function hashBody({ body }: Response): Promise<string | undefined> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) return undefined;
    hash.update(chunk);
  }
  return hash.digest("hex");
}

/** A server weakens a tag when it compresses the body, so the two forms count as one. */
function sightEtag(etag: string, url: string): Sighting {
  const strong = etag.replace(/^W\//, "");
  // A tag speaks for one resource only, and a redirect may come to lead to another.
  const former = [strong, `W/${strong}`].map((form) => digest([new URL(url).pathname, form]));
  return found(former[0], { former });
}

async function fingerprintOf(response: Response): Promise<string> {
  const hash = await hashBody(response);
  if (hash) return hash;
  // The last resort: a date moves when nothing changed, and misses two changes in one second.
  const modified = response.headers.get("last-modified");
  if (modified) return digest([modified, response.headers.get("content-length")]);
  throw new Unreadable(`It is larger than ${MOST_BYTES} bytes, and has no ETag or Last-Modified.`);
}

/** The ETag if there is one, else a hash of the body. */
export function aimAtHttp(probe: ProbeOf<"http">, surroundings: Surroundings): ProbeLook {
  checkUrl(new URL(probe.url), surroundings);
  return () =>
    withDeadline(probe.timeoutMs ?? TIMEOUT_MS, async (signal) => {
      const response = await follow(new URL(probe.url), surroundings, signal);
      if (response.status === 404 || response.status === 410) return GONE;
      if (!response.ok) throw new Unreadable(`The server answered ${response.status}.`);
      const etag = response.headers.get("etag");
      if (etag) return sightEtag(etag, response.url);
      const fingerprint = await fingerprintOf(response);
      return found(fingerprint, { former: [fingerprint] });
    });
}
