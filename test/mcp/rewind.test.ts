import { expect, test } from "vitest";
import { decision, hosted } from "./host.js";

test("a model gives up its own work, is told what stays outside, and cannot undo a correction that it has not read", async () => {
  const { call, refused, person, now } = await hosted();
  await call("brief");
  const { seq } = await call("record", decision("plan"));
  await call("record", decision("cache", ["plan"]));
  await call("record", { id: "mail", kind: "effect", text: "Told them.", reliesOn: ["cache"] });
  const commands = [{ op: "rewind", to: seq, reason: "Slower." }];
  expect(await call("apply", { commands, dryRun: true })).toMatchObject({ outside: [{ id: "mail", stale: true }] });
  expect((await refused("apply", { commands: [...commands, ...commands] })).code).toBe("invalid");

  await person.revise("plan", { text: "Corrected" });
  expect((await refused("apply", { commands })).code).toBe("conflict");
  expect((await now("cache")).status).toBe("reopened");
  await call("why", { id: "plan" });
  expect(await call("apply", { commands })).toMatchObject({ outside: [{ id: "mail", stale: true }] });
  expect(JSON.stringify(await call("brief"))).toContain("[cache v1, given up]");
});

test("a model orders its questions, and resume says which is next", async () => {
  const { call } = await hosted();
  await call("record", { id: "first", kind: "question", text: "Where?" });
  await call("record", { id: "second", kind: "question", text: "When?", after: ["first"] });
  expect((await call("resume")).upNext).toEqual([{ id: "first", failed: [] }]);
});
