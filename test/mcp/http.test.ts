import { once } from "node:events";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { connect, listening, overHttp } from "./host.js";

async function statusOf(url, headers = {}) {
  const plain = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const sent = request(url, { method: "POST", headers: { ...plain, ...headers } });
  sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }));
  const [response] = await once(sent, "response");
  return response.resume().statusCode;
}

test("it listens on loopback, checks Host and Origin, and stops when told to", async () => {
  const { url, child } = await listening(cli(), ["--allow-host", "proxy.test"]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  expect(await statusOf(url)).toBe(200);
  expect(await statusOf(url, { origin: "http://localhost:3000", host: "proxy.test" })).toBe(200);
  expect(await statusOf(url, { host: "other.test" })).toBe(403);
  expect(await statusOf(url, { origin: "https://other.test" })).toBe(403);
  expect(await statusOf(new URL("/elsewhere", url))).toBe(404);
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("with a token, every request must bear it", async () => {
  const { url } = await listening(cli(), [], { RELIANCE_MCP_TOKEN: "made-up" });
  expect(await statusOf(url)).toBe(401);
  expect(await statusOf(url, { authorization: "Bearer wrong" })).toBe(401);
  const { call } = await connect(overHttp(url, { requestInit: { headers: { authorization: "Bearer made-up" } } }));
  expect((await call("resume")).seq).toBe(0);
});

test.each(["0.0.0.0", "::", ""])("without a token, it refuses to start on %j", (host) => {
  const project = cli();
  const options = { env: { RELIANCE_MCP_TOKEN: "" }, timeout: 60_000 };
  const { status, stderr } = project.run(["mcp", "--http", "--port", "0", "--host", host], options);
  expect([status, existsSync(project.db)]).toEqual([1, false]);
  expect(stderr).toContain("RELIANCE_MCP_TOKEN");
});

test("a port that is taken is a refusal, and one that cannot be is a wrong flag", async () => {
  const project = cli();
  const { port } = new URL((await listening(project)).url);
  expect(project.run(["mcp", "--port", port])).toMatchObject({ status: 1, stderr: expect.stringContaining("--port") });
  expect(project.run(["mcp", "--port", "70000"]).status).toBe(2);
});
