import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { Ledger } from "../../src/core/ledger/ledger.js";
import { LedgerCommands } from "../../src/core/ledger/ledger-commands.js";
import { LedgerView } from "../../src/core/ledger/ledger-view.js";
import { OPS, schemaOf } from "../../src/core/model/commands.js";
import { routesOf } from "../../src/inspector/live/routes.js";
import { hosted } from "../mcp/host.js";
import { opened } from "../support/given.js";

const read = (path) => readFileSync(path, "utf8");
const entries = Object.entries(JSON.parse(read("package.json")).exports);

function exported() {
  return entries.flatMap(([path, { types }]) => {
    const name = `reliance-graph${path.slice(1)}`;
    if (!types) return [`file ${name}`];
    const listed = [...read(types).matchAll(/^export (?:type )?\{(.*?)\}/gms)].flatMap(([, names]) => names.split(","));
    const declared = [...read(types).matchAll(/^export (?:declare )?(?:function|interface|const|class|type) (\w+)/gm)];
    const names = [...listed.map((each) => each.trim().split(" ").at(-1)), ...declared.map(([, each]) => each)];
    return names.filter(Boolean).map((each) => `export ${name} ${each}`);
  });
}

/** The fields of the options that callers pass, and of the main values that they get. */
function shapes() {
  const files = new Set(entries.flatMap(([, { types }]) => (types ? [join(types)] : [])));
  const wanted =
    /Options$|^(Item|Wording|Provenance|Repair|Overview|Resumption|Proposal|Brief|BoundaryCheck|Attempt|Hit)$/;
  const found = [];
  for (const file of files) {
    const text = read(file);
    for (const [, path] of text.matchAll(/from "(\..*)\.js"/g)) files.add(join(dirname(file), `${path}.d.ts`));
    for (const [, name, body] of text.matchAll(/^export interface (\w+).*?\{$(.*?)^\}/gms)) {
      if (!wanted.test(name) || /history|writer|types/.test(file)) continue;
      for (const [, field] of body.matchAll(/^ {4}(?:readonly )?(\w+\??)/gm)) found.push(`field ${name} ${field}`);
    }
  }
  return found;
}

function members() {
  return [LedgerView, { name: "Ledger", prototype: LedgerCommands.prototype }, Ledger].flatMap(({ name, prototype }) =>
    Object.getOwnPropertyNames(prototype).flatMap((member) => (member === "constructor" ? [] : `${name}.${member}`)),
  );
}

function fields() {
  return OPS.flatMap((op) =>
    Object.entries(schemaOf(op).shape).flatMap(([name, { type }]) =>
      name === "op" ? [] : `command ${op} ${name}${type === "optional" ? "?" : ""}`,
    ),
  );
}

function verbs() {
  const program = createProgram();
  return [program, ...program.commands].flatMap((verb) => {
    const prefix = verb === program ? "reliance" : `reliance ${verb.name()}`;
    const aliases = verb.aliases().map((alias) => `reliance ${alias}`);
    return [`${prefix} ${verb.usage()}`, ...aliases, ...verb.options.map(({ flags }) => `${prefix} ${flags}`)];
  });
}

async function tools() {
  const { tools } = await (await hosted()).client.listTools();
  return tools.flatMap(({ name, inputSchema: { properties = {}, required = [] } }) => [
    `tool ${name}`,
    ...Object.keys(properties).map((field) => `tool ${name} ${field}${required.includes(field) ? "" : "?"}`),
  ]);
}

test("the public surface is as listed. Add to the list with care, and never take from it", async () => {
  const [, codes] = /type ErrorCode = (.*?);/s.exec(read("dist/core/model/errors.d.ts"));
  const surface = [
    ...exported(),
    ...members(),
    ...shapes(),
    ...fields(),
    ...codes.match(/[\w-]+/g).map((code) => `error ${code}`),
    ...verbs(),
    ...(await tools()),
    ...[...routesOf(await opened()).keys()].map((route) => `route ${route}`),
  ];
  await expect(`${[...new Set(surface)].sort().join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
