import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { groupBy } from "../../src/core/model/collections.js";

const DECLARED =
  /^(?:export (?:async )?(?:function\*?|const|let)|(?:export )?(?:abstract )?(?:class|interface|type)) (\w+)/gm;

test("each type and each exported name has one meaning", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => /\.tsx?$/.test(file));
  const declarations = files.flatMap((file) =>
    Array.from(readFileSync(join("src", file), "utf8").matchAll(DECLARED), ([, name]) => ({ name, file })),
  );
  const clashes = [...groupBy(declarations, ({ name }) => name)].filter(([, [first, ...others]]) =>
    others.some(({ file }) => file !== first.file),
  );
  // Each adapter has these two, with the same meaning.
  expect(clashes.map(([name]) => name).sort()).toEqual(["judgeWith", "reliance"]);
});
