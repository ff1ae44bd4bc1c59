import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { project, projectOfCommand } from "./project.js";

const RETRACT = JSON.stringify({ commands: [{ op: "retract", id: "region" }], seen: 1 });

/** Not `fetch`, which will not send a Host of our choosing. */
async function ask(url, path, { headers = {}, body = undefined } = {}) {
  const sent = request(new URL(path, url), { method: body ? "POST" : "GET", headers }).end(body);
  const [response] = await once(sent, "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test("reads and writes need the token, a loopback Host, and the page's own Origin", async () => {
  const { ledger, ui } = await project();
  const { url } = await ui();
  const { search, origin } = new URL(url);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{48}$/);
  for (const [path, body] of [["/"], ["/api/summary"], ["/api/positions"], ["/api/apply", RETRACT]]) {
    const status = async (query, headers = {}) => (await ask(url, path + query, { headers, body })).status;
    expect(await status("")).toBe(401);
    expect(await status("?token=wrong")).toBe(401);
    expect(await status(search, { host: "localhost.example" })).toBe(403);
    expect(await status(search, { origin: "http://127.0.0.1:1" })).toBe(403);
    expect(await status(search, { origin: "null" })).toBe(403);
  }
  await ledger.sync();
  expect(ledger.seq).toBe(1);

  expect((await ask(url, `/api/apply${search}`, { headers: { origin }, body: RETRACT })).status).toBe(200);
  await ledger.sync();
  expect(ledger.get("region").status).toBe("retracted");
});

test("the page has a strict policy, and keeps its libraries' licences", async () => {
  const { url } = await (await project()).ui();
  const { headers, body } = await ask(url, url);
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-.*frame-ancestors 'none'$/,
  );
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  for (const library of ["preact", "signals", "dagre", "d3-zoom", "diff"]) expect(body).toContain(`/*! ${library}\n`);
});

test("a bad request gets a reason, and the server goes on", async () => {
  const { url } = await (await project()).ui();
  const { search } = new URL(url);
  const refusal = (words) => ({ status: 400, body: expect.stringContaining(words) });
  expect(await ask(url, `/api/apply${search}`, { body: "{" })).toMatchObject(refusal("not JSON"));
  expect(await ask(url, `/api/apply${search}`, { body: '{"commands":7,"seen":1}' })).toMatchObject(refusal("a list"));
  expect(await ask(url, `/api/summary${search}&input={"at":9}`)).toMatchObject(refusal("history ends at 1"));
  expect(await ask(url, `/api/picture${search}&input={"reach":64000}`)).toMatchObject(refusal("reach"));
  expect((await ask(url, `/nothing${search}`)).status).toBe(404);
  expect((await ask(url, `/api/summary${search}`)).status).toBe(200);
});

test("redacted words leave the past that the server has read already, and the report", async () => {
  const { ledger, ui, report } = await projectOfCommand();
  await ledger.revise("region", { text: "Anywhere.", reason: "Nothing may ship was too strict." });
  const { url } = await ui();
  const tells = async (name, input) =>
    (await ask(url, `/api/${name}${new URL(url).search}&input=${input}`)).body.includes("Nothing may ship");
  const past = async () => [await tells("summary", '{"at":1}'), await tells("history", '{"upTo":2,"limit":8}')];
  expect(await past()).toEqual([true, true]);
  await ledger.redact("region");
  expect(await past()).toEqual([false, false]);
  const html = readFileSync(fileURLToPath(report()), "utf8");
  expect(["Nothing may ship", "Frankfurt"].map((words) => html.includes(words))).toEqual([false, true]);
});

test("the verbs refuse a port in use and a bad --out, and the server stops cleanly", async () => {
  const { reliance, db, ui } = await projectOfCommand();
  const { url, child } = await ui();
  const refusal = (words) => ({ status: 1, stderr: expect.stringContaining(words) });
  expect(reliance.run(["ui", "--db", db, "--port", new URL(url).port])).toMatchObject(refusal("EADDRINUSE"));
  expect(reliance.run(["ui", "--db", db, "--port", "70000"]).status).toBe(2);
  expect(reliance.run(["report", "--db", db, "--out", db])).toMatchObject(refusal("the ledger itself"));
  expect(reliance.run(["report", "--db", db, "--out", "."])).toMatchObject(refusal("Cannot write"));
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
});
