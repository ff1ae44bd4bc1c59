// The inspector, served or as a file, and the MCP server.
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Option } from "commander";
import { mayHoldLedger } from "../../coding/hooks/installs.js";
import { noteInvocation } from "../../coding/invocation.js";
import { refuse } from "../../core/model/errors.js";
import { literal } from "../../core/model/wording.js";
import { isFile, LEDGER_FILE, locateForAgent } from "../../core/platform/place.js";
import { warn } from "../../core/platform/terminal.js";
import type { Ledger } from "../../index.js";
import { savePrivately } from "../output.js";
import { portNumber } from "../values.js";
import type { Verb, VerbInput } from "../verb.js";
import { installOption } from "./hooks.js";

const stopSignal = () => Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);

/** Never the whole location: a URL can hold a password, and a report is passed around. */
function titleOf({ globals: { name }, location }: Verb): string {
  if (name || !isFile(location)) return name ?? "default";
  const file = resolve(location);
  return basename(file.endsWith(LEDGER_FILE) ? dirname(dirname(file)) : file);
}

async function servePage(ledger: Ledger, port: number, verb: Verb): Promise<void> {
  const { serveInspector } = await import("../../inspector/live/server.js");
  const { url, close } = await serveInspector(ledger, { port, title: titleOf(verb), folder: verb.folder });
  const stopped = stopSignal();
  verb.print({ url }, () => [url]);
  warn("Open this address in a browser. Ctrl-C stops the inspector.");
  await stopped.then(close);
}

async function report(ledger: Ledger, { out }: VerbInput, verb: Verb) {
  if (existsSync(out) && isFile(verb.location) && realpathSync(out) === realpathSync(verb.location)) {
    refuse("invalid", `${literal(out)} is the ledger itself.`, "Name another file with --out.");
  }
  const { reportOf } = await import("../../inspector/report/pack.js");
  await savePrivately(out, await reportOf(ledger, titleOf(verb), verb.folder), true);
  return { out, seq: ledger.seq };
}

async function serveModel({ besideHooks, install, http, host, port, allowHost = [] }: VerbInput, verb: Verb) {
  const { checkExposure, serveMcp } = await import("../../hosts/mcp/serve.js");
  const options = http ? { host, port, allowHost, token: process.env.RELIANCE_MCP_TOKEN } : undefined;
  if (options) checkExposure(options);
  const { as, db, name } = verb.globals;
  // The ledger that the hooks use.
  const usual = locateForAgent(db);
  noteInvocation({ db, name });
  verb.parent?.setOptionValue("db", install && !mayHoldLedger(usual) ? ":memory:" : usual);
  const launch = { as, besideHooks, version: verb.parent?.version() as string, http: options, folder: verb.folder };
  // The person's handle only ever carries out their answers, and writes their own words.
  await verb.withLedger((person) => serveMcp(person.untracked(), launch, stopSignal()), {
    create: true,
    actor: "user",
  });
}

export function addServers(program: Verb): void {
  program
    .verb("ui", "serve the inspector on this machine, and print its address", "ui", "ui --db launch.db --port 4600")
    .option("--port <port>", "the port to listen on; 0 picks a free one", portNumber, 0)
    .runs(({ port }, verb) => verb.withLedger((ledger) => servePage(ledger, port, verb)));
  program
    .verb("report", "write the inspector's view as one read-only HTML file that works offline", "report --out run.html")
    .requiredOption("--out <file>", "the file to write")
    .works(report, (_, { out, seq }) => [`Wrote ${literal(out)}, as of seq ${seq}.`]);
  const ofHttp = (flags: string, description: string): Option => new Option(flags, description).implies({ http: true });
  program
    .verb("mcp", "serve the ledger to a model over MCP; the model acts as agent", "mcp", "mcp --http --port 0")
    .option("--beside-hooks", "offer only the few tools that a coding agent with the hooks needs")
    .addOption(installOption())
    .option("--http", "serve stateless Streamable HTTP in place of stdio, and print the address")
    .addOption(ofHttp("--port <port>", "0 takes a free one").argParser(portNumber).default(7351))
    .addOption(ofHttp("--host <address>", "anything but loopback needs RELIANCE_MCP_TOKEN").default("127.0.0.1"))
    .addOption(ofHttp("--allow-host <names...>", "more names that a request's Host and Origin may have"))
    .runs(serveModel);
}
