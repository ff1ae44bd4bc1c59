import { expect, onTestFinished, test, vi } from "vitest";
import { opened } from "../support/given.js";

test("each item expires in its time, also after a refused write had put it off", async () => {
  const ledger = await opened(":memory:");
  vi.useFakeTimers({ toFake: ["Date"], now: 1000 });
  onTestFinished(() => void vi.useRealTimers());
  const quote = (at) => ({
    op: "record",
    id: `${at}`,
    kind: "observation",
    text: "A quote.",
    expiresAt: at === 3 ? 2000 : 5000 + at,
  });
  await ledger.apply(Array.from({ length: 200 }, (_, at) => quote(at)));
  const expiredAt = async (now) => {
    vi.setSystemTime(now);
    return (await ledger.recheck()).changed.map(({ id }) => id);
  };
  expect(await expiredAt(1999)).toEqual([]);
  vi.setSystemTime(2000);
  const refused = [
    { op: "revise", id: "3", expiresAt: 9000 },
    { op: "intend", id: "pay" },
    { op: "retract", id: "none" },
  ];
  await expect(ledger.apply(refused)).rejects.toMatchObject({ code: "unknown-item" });
  expect(await expiredAt(2000)).toEqual(["3"]);
  expect(await expiredAt(5001)).toEqual(["0", "1"]);
  expect(await expiredAt(6000)).toHaveLength(197);
});
