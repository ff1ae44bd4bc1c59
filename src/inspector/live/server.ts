import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Folder } from "../../coding/folder.js";
import { messageOf, refuse } from "../../core/model/errors.js";
import { isSecret } from "../../core/platform/secret.js";
import { type Ledger, RelianceError } from "../../index.js";
import { documentOf } from "../document.js";
import { inSteps } from "../present/text.js";
import { routesOf } from "./routes.js";

const BODY_BYTES = 32 * 1024 * 1024;
/** Any port, since a tunnel may bring the server to another one. */
const LOOPBACK = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

/** Why a request may not be answered, if it may not. */
function objection({ headers: { host = "", origin } }: IncomingMessage, hasToken: boolean): [number, string] | false {
  if (!LOOPBACK.test(host)) return [403, "The inspector answers only at 127.0.0.1 or localhost."];
  if (origin !== undefined && origin !== `http://${host}`) return [403, "The inspector answers only its own page."];
  return !hasToken && [401, "The token is missing or out of date. Open the address that `reliance ui` printed."];
}

function send(response: ServerResponse, status: number, body: string, type = "text/plain"): void {
  response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
}

async function inputOf(request: IncomingMessage, query: URLSearchParams): Promise<unknown> {
  const isWrite = request.method === "POST";
  if (isWrite && !(Number(request.headers["content-length"]) <= BODY_BYTES)) {
    refuse("limit", `A request states its length, which is ${BODY_BYTES} bytes at most.`);
  }
  const json = isWrite ? await text(request) : (query.get("input") ?? "{}");
  try {
    return JSON.parse(json);
  } catch {
    return refuse("invalid", "The request is not JSON.");
  }
}

/** Serves the inspector on loopback, as the handle's actor. `folder` is where a coding agent would work on this ledger. */
export async function serveInspector(
  ledger: Ledger,
  { port, title, folder }: { port: number; title: string; folder?: Folder },
) {
  const token = randomBytes(24).toString("hex");
  const routes = routesOf(ledger, folder);
  const page = documentOf({ title, actor: ledger.actor });
  const watchers = new Set<ServerResponse>();
  const announce = (watcher: ServerResponse) => watcher.write(`retry: 1000\ndata: ${ledger.seq}\n\n`);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    response.setHeader("content-security-policy", `${page.policy}; frame-ancestors 'none'`);
    response.setHeader("x-content-type-options", "nosniff");
    response.setHeader("referrer-policy", "no-referrer");
    response.setHeader("cache-control", "no-store");
    const [path, search] = (request.url as string).split("?");
    const query = new URLSearchParams(search);
    const refusal = objection(request, isSecret(query.get("token") ?? "", token));
    if (refusal) return send(response, ...refusal);

    const call = `${request.method} ${path}`;
    if (call === "GET /") return send(response, 200, page.html, "text/html");
    if (call === "GET /api/positions") {
      watchers.add(response.writeHead(200, { "content-type": "text/event-stream" }));
      return announce(response.on("close", () => watchers.delete(response)));
    }
    const route = routes.get(call);
    if (!route) return send(response, 404, "The inspector has nothing at this address.");
    const input = await inputOf(request, query);
    await ledger.sync();
    return send(response, 200, JSON.stringify(await route(input)), "application/json");
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error) => {
      if (!(error instanceof RelianceError) || error.code === "storage") return send(response, 500, messageOf(error));
      // An error's advice names calls and options that the page does not have.
      const message = inSteps([error.problem, error.outcome].join(" ").trim());
      return send(response.setHeader("reliance-code", error.code), 400, message);
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new RelianceError("invalid", `Port ${port} cannot be used (${error.code}). --port 0 picks a free one.`);
  });

  // However busy a writer is, pages hear of it a few times a second.
  let timer: NodeJS.Timeout | undefined;
  const unsubscribe = ledger.subscribe(() => {
    timer ??= setTimeout(() => {
      timer = undefined;
      watchers.forEach(announce);
    }, 150);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      unsubscribe();
      clearTimeout(timer);
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
