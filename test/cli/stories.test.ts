import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { sharedData } from "../support/needs.js";

test("the demo's correction reopens three things, spares two, and one reaffirmation restores another", () => {
  const shell = cli();
  const [, wednesday, reaffirmed] = shell.json(["demo"]);
  expect(wednesday).toMatchObject({ reopened: ["rollout", "capacity", "announcement"], preserved: ["database"] });
  expect(reaffirmed.restored).toEqual(["rollout", "announcement"]);
  expect(shell.ok(["demo"])).toMatch(
    /Left alone \(1\)\n +design [^$]*\$ reliance why[^$]*was: Nothing may ship outside the EU/,
  );
  expect(readdirSync(shell.folder)).toEqual([]);
});

const debian = sharedData("debian");

test.runIf(debian)(
  "of 3,605 Debian packages downstream of libblas3, the 13 that break reopen, and why says how",
  () => {
    const shell = cli();
    const unzip = (name) => gunzipSync(readFileSync(`${debian}/${name}`));
    const expected = JSON.parse(unzip("bookworm.expected.json.gz")).find(
      ({ retract }) => String(retract) === "libblas3",
    );
    expect(shell.ok(["apply", "-"], { input: unzip("bookworm.jsonl.gz") })).toMatch(/^Applied 64,274 commands/);

    const { reopened } = shell.json(["retract", "libblas3"]);
    expect([expected.reachable, reopened.length]).toEqual([3605, 13]);
    expect(reopened.toSorted()).toEqual(expected.reopened.toSorted());
    expect(shell.ok(["why", reopened.at(-1)])).toMatch(/└─ libblas3 {2}retracted/);
  },
);
