// An A2A server from the SDK's own parts, on loopback. Plain JavaScript, since the crash tests start it bare.
import { once } from "node:events";
import { AgentCard } from "@a2a-js/sdk";
import { DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, restHandler } from "@a2a-js/sdk/server/express";
import express from "express";

/** The caller's name is taken from the `x-caller` header. `before` is any middleware. */
export async function serve(executor, { extensions = [], port = 0, binding = "JSONRPC", tasks, before = [] } = {}) {
  const app = express();
  const server = app.listen(port, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const card = AgentCard.fromJSON({
    name: "scout",
    supportedInterfaces: [{ url: `${url}/a2a`, protocolBinding: binding, protocolVersion: "1.0" }],
    capabilities: { extensions, streaming: true },
  });
  const requestHandler = new DefaultRequestHandler(card, tasks ?? new InMemoryTaskStore(), executor);
  const userBuilder = async (request) => ({ isAuthenticated: true, userName: request.get("x-caller") ?? "" });
  app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
  app.use("/a2a", ...before, (binding === "JSONRPC" ? jsonRpcHandler : restHandler)({ requestHandler, userBuilder }));
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url, stop };
}
