import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv4, isIPv6 } from "node:net";
import { hostHeaderValidation, originValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, type McpServerFactory } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { messageOf, RelianceError } from "../../core/model/errors.js";
import { quote } from "../../core/model/wording.js";
import { isSecret } from "../../core/platform/secret.js";
import type { Ledger } from "../../index.js";
import { type McpOptions, serversFor } from "./server.js";

interface HttpOptions {
  readonly host: string;
  readonly port: number;
  /** More names that requests may give as their Host or Origin. */
  readonly allowHost: readonly string[];
  readonly token?: string;
}

/** Refuses an address that other machines could reach without a token. */
export function checkExposure({ host, token }: HttpOptions): void {
  if (token || host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."))) return;
  const advice = "Set RELIANCE_MCP_TOKEN to a bearer token that clients must send, or leave out --host.";
  throw new RelianceError("invalid", `${quote(host)} is not a loopback address, so others could reach it.`, { advice });
}

/** Serves stateless Streamable HTTP at `/mcp`, and prints that address. */
async function serveHttp(
  servers: McpServerFactory,
  { host, port, allowHost, token }: HttpOptions,
  stopped: Promise<unknown>,
) {
  const inUrl = (name: string): string => (isIPv6(name) ? `[${name}]` : name.toLowerCase());
  const names = ["localhost", "127.0.0.1", "::1", host, ...allowHost].map(inUrl);
  const guards = [hostHeaderValidation(names), originValidation(names)];
  const handler = createMcpHandler(servers);
  const handle = toNodeHandler(handler);
  const server = createServer((request, response) => {
    if (!guards.every((passes) => passes(request, response))) return;
    const [, given = ""] = /^Bearer +(.*)$/i.exec(request.headers.authorization ?? "") ?? [];
    if (token && !isSecret(given, token)) {
      response.writeHead(401, { "www-authenticate": "Bearer" }).end("This server needs its bearer token.\n");
    } else if (/^\/(?:mcp\/?)?(?:\?|$)/.test(request.url ?? "")) void handle(request, response);
    else response.writeHead(404).end("MCP is served at /mcp.\n");
  });
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new RelianceError("invalid", `Cannot listen: ${messageOf(cause)}. Try another --port or --host.`, { cause });
  });
  process.stdout.write(`http://${inUrl(host)}:${(server.address() as AddressInfo).port}/mcp\n`);
  await stopped;
  server.close();
  await handler.close();
  server.closeAllConnections();
}

/** Serves until the client hangs up, or the process is `stopped`. */
export async function serveMcp(
  person: Ledger,
  options: McpOptions & { http?: HttpOptions },
  stopped: Promise<unknown>,
) {
  const servers = serversFor(person, options);
  if (options.http) return serveHttp(servers, options.http, stopped);
  const server = serveStdio(servers, { onerror: (error) => process.stderr.write(`${error.message}\n`) });
  await Promise.race([stopped, once(process.stdin, "end"), once(process.stdin, "close")]);
  await server.close();
}
