import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { BIN, cli } from "../support/cli.js";
import { opened } from "../support/given.js";

export const [MODERN, LEGACY] = ["2026-07-28", "2025-11-25"];
export const WAYS = ["stdio", "http"].flatMap((over) => [MODERN, LEGACY].map((version) => ({ over, version })));
export const RULE = "Ship to EU customers only.";

/** Starts `reliance mcp --http` on a free loopback port, and returns the address that it prints. */
export async function listening(project, args = [], env = {}) {
  const child = project.start(["mcp", "--http", "--port", "0", ...args], { env });
  const [url] = await once(createInterface(child.stdout), "line");
  return { url, child };
}

/** The official client on a transport. With `onElicit`, it has a person to ask. */
export async function connect(transport, { version = LEGACY, name = "test", onElicit } = {}) {
  const client = new Client(
    { name, version: "1.0.0" },
    {
      capabilities: onElicit ? { elicitation: {} } : {},
      ...(version === MODERN && { versionNegotiation: { mode: "auto" } }),
    },
  );
  if (onElicit) client.setRequestHandler("elicitation/create", ({ params }) => onElicit(params));
  await client.connect(transport);
  onTestFinished(() => client.close());
  const answer =
    (isError) =>
    async (name, args = {}) => {
      const result = await client.callTool({ name, arguments: args });
      expect(result.isError ?? false, result.content[0].text).toBe(isError);
      expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
      return result.structuredContent;
    };
  return { client, call: answer(false), refused: answer(true) };
}

export const overHttp = (url, options = {}) => new StreamableHTTPClientTransport(new URL(url), options);

/** A project with a user's rule, a real server process on it, and the person's own handle beside that. */
export async function hosted({ over = "stdio", args = [], env = {}, ...options } = {}) {
  const project = cli();
  const person = await opened(project.db);
  await person.record({ id: "region", kind: "instruction", text: RULE });
  const transport =
    over === "http"
      ? overHttp((await listening(project, args, env)).url)
      : new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp", ...args], cwd: project.folder, env });
  const now = async (id) => {
    await person.sync();
    return person.get(id);
  };
  return { project, person, now, ...(await connect(transport, options)) };
}

export const decision = (id, reliesOn = ["region"], more = {}) => ({
  id,
  kind: "decision",
  text: id,
  reliesOn,
  ...more,
});
