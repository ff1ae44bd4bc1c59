import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort, owner, PASSWORD, sql } from "./cluster.mjs";
import { available } from "./needs.js";

const PROGRAM = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find((path) => existsSync(path));

export const HAS_PGBOUNCER = available(PROGRAM !== undefined, "PgBouncer (Debian's `pgbouncer`)");

/** The URL of PgBouncer in transaction mode, on loopback, before the schema at `location`. It ends with the test. */
export async function pgbouncer(location: string, connections = 3): Promise<string> {
  const [{ current_schema: schema }] = await sql(location, "SELECT current_schema");
  const folder = mkdtempSync(join(tmpdir(), "reliance-pgbouncer-"));
  const as = owner();
  if (as.uid) chownSync(folder, as.uid, as.gid);
  const port = await freePort();
  const settings = [
    "[databases]",
    `postgres = host=127.0.0.1 port=${new URL(location).port} connect_query='SET search_path = ${schema}'`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = plain",
    "auth_file = users",
    "pool_mode = transaction",
    `default_pool_size = ${connections}`,
    // Each transaction then goes to another connection, where anything kept in a session would be missed.
    "server_round_robin = 1",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  writeFileSync(join(folder, "users"), `"owner" "${PASSWORD}"\n`);
  const child = spawn(PROGRAM, ["pgbouncer.ini"], { ...as, cwd: folder, env: {}, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
    rmSync(folder, { recursive: true });
  });
  await new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (chunk) => {
      log = log.slice(-2000) + chunk;
      if (log.includes("process up")) resolve(undefined);
    });
    child.on("exit", () => reject(new Error(`PgBouncer did not start:\n${log}`)));
  });
  return `postgres://owner:${PASSWORD}@127.0.0.1:${port}/postgres`;
}
