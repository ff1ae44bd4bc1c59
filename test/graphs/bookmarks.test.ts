import { expect, test } from "vitest";
import * as z from "zod";
import { BookmarkFamily } from "../../src/core/model/bookmarks.js";
import { opened } from "../support/given.js";

test("a family reads its own bookmarks, and takes a value of another shape as missing", async () => {
  const ledger = await opened();
  const places = new BookmarkFamily("place:", () => z.object({ line: z.int() }));
  await ledger.apply([
    places.set({ line: 2 }, "b"),
    places.set({ line: 1 }, "a"),
    { op: "bookmark", name: "place:c", value: { line: "three" } },
    { op: "bookmark", name: "other:a", value: { line: 4 } },
  ]);
  expect(["a", "c", "d"].map((key) => places.get(ledger, key))).toEqual([{ line: 1 }, undefined, undefined]);
  expect([...places.all(ledger).keys()]).toEqual(["a", "b"]);
  await ledger.apply([places.set(null, "a")]);
  expect(ledger.bookmark("place:a")).toBeUndefined();
});
