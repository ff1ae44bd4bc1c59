// A PostgreSQL cluster of our own, in a temporary folder and on a free loopback port. The benchmarks use it too.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
const folders = [
  ...versions.map((version) => join(DEBIAN, version, "bin")),
  ...(process.env.PATH ?? "").split(delimiter),
];

export const BINARIES = folders.find(
  (folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")),
);
export const PASSWORD = "correct-horse";

/** The server refuses to run as root. */
export function owner() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  return { uid: id("-u"), gid: id("-g") };
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** The rows of one query, on a connection of its own. */
export async function sql(url, text, values) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export async function startCluster() {
  const folder = mkdtempSync(join(tmpdir(), "reliance-pg-"));
  const data = join(folder, "data");
  const as = { ...owner(), cwd: folder, env: { LC_ALL: "C" } };
  if (as.uid) chownSync(folder, as.uid, as.gid);
  writeFileSync(join(folder, "password"), PASSWORD);
  const setUp = ["-D", data, "-U", "owner", "-E", "UTF8", "--auth=password", "--pwfile=password", "--no-sync"];
  execFileSync(join(BINARIES, "initdb"), setUp, as);

  const port = await freePort();
  const url = `postgres://owner:${PASSWORD}@127.0.0.1:${port}/postgres`;
  let server;
  let databases = 0;

  function start() {
    const flags = ["-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""];
    server = spawn(join(BINARIES, "postgres"), flags, { ...as, stdio: ["ignore", "ignore", "pipe"] });
    return new Promise((resolve, reject) => {
      let log = "";
      server.stderr.on("data", (chunk) => {
        log = log.slice(-2000) + chunk;
        if (log.includes("ready to accept connections")) resolve();
      });
      server.on("exit", () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
    });
  }

  /** With no checkpoint and no goodbye, so that the next start recovers from the log. */
  async function crash() {
    if (server.kill("SIGQUIT")) await once(server, "exit");
  }

  await start();
  return {
    ...{ port, data, start, crash },
    /** A URL with nothing at it yet. A schema is much quicker to make than a database. */
    async database() {
      const name = `test_${++databases}`;
      await sql(url, `CREATE SCHEMA ${name}`);
      return `${url}?options=-csearch_path%3D${name}`;
    },
    async remove() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
