import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { opened } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";
import { onDurableStores } from "./places.js";
import { proxy } from "./proxy.js";

const cluster = postgres();

/** Eight processes that write to one ledger as fast as they can. They also race to make it. */
function fleet(location: string) {
  const acknowledged = new Map<string, number>();
  let started = 0;
  let killed = 0;

  function start() {
    const args = [join(import.meta.dirname, "worker.mjs"), location, `${started++}`];
    const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
    const worker = { child, writes: 0, closed: once(child, "close") };
    onTestFinished(() => void child.kill("SIGKILL"));
    createInterface(child.stdout).on("line", (line) => {
      const [name, seq] = line.split(" ");
      acknowledged.set(name, Number(seq));
      worker.writes++;
    });
    return worker;
  }
  const workers = Array.from({ length: 8 }, start);

  return {
    /** Waits until each has written some more. Nobody lets up meanwhile, so a writer that starves fails the test. */
    async allAdvance(by: number) {
      const goals = workers.map(({ writes }) => writes + by);
      const behind = () => workers.filter(({ writes }, at) => writes < goals[at]).length;
      await expect.poll(behind, { timeout: 60_000, interval: 20 }).toBe(0);
    },
    async killAndReplace(at: number) {
      workers[at].child.kill("SIGKILL");
      await workers[at].closed;
      killed++;
      workers[at] = start();
    },
    async finishAndCheck() {
      for (const { child } of workers) child.stdin.end();
      for (const { closed } of workers) expect(await closed).toEqual([0, null]);
      const ledger = await opened(location);
      const stored = new Map<string, number>();
      for (const { seq, events } of await ledger.history()) {
        expect(events).toMatchObject([{ type: "recorded" }, { type: "spent", name: events[0].id }]);
        stored.set(events[0].id, seq);
      }
      expect([...acknowledged].filter(([name, seq]) => stored.get(name) !== seq)).toEqual([]);
      // A writer that was killed may have had one write that was durable and not yet acknowledged.
      expect(stored.size - acknowledged.size).toBeLessThanOrEqual(killed);
      expect(await ledger.verify()).toMatchObject({ ok: true, seq: stored.size });
    },
  };
}

onDurableStores((fresh) => {
  test("of eight writers, some are killed and none starves: each acknowledged write is there once", async () => {
    const writers = fleet(await fresh());
    for (const victims of [
      [0, 1, 2],
      [2, 3, 4],
    ]) {
      await writers.allAdvance(10);
      for (const at of victims) await writers.killAndReplace(at);
    }
    await writers.allAdvance(20);
    await writers.finishAndCheck();
  });
}, cluster);

test.skipIf(!HAS_POSTGRES)(
  "PostgreSQL crashes under load, twice: nothing is lost or doubled, and handles recover",
  async () => {
    const location = await cluster.database();
    const writers = fleet(location);
    await writers.allAdvance(10);
    const subscriber = await opened(location);
    const heard: number[] = [];
    const from = subscriber.seq;
    subscriber.subscribe(({ seq }) => heard.push(seq));
    for (let crashes = 0; crashes < 2; crashes++) {
      await cluster.crash();
      await cluster.start();
      await writers.allAdvance(10);
    }
    await writers.finishAndCheck();
    const { seq } = await opened(location);
    await expect
      .poll(() => heard, { timeout: 20_000 })
      .toEqual(Array.from({ length: seq - from }, (_, at) => from + at + 1));
  },
);

test.skipIf(!HAS_POSTGRES)(
  "connections are cut between commit and reply, under load: nothing is lost or doubled",
  async () => {
    const line = await proxy(await cluster.database());
    const writers = fleet(line.url);
    await writers.allAdvance(1);
    for (let cuts = 1; cuts <= 20; cuts++) {
      line.cutAt("server", /COMMIT\0/);
      await expect.poll(line.cuts, { timeout: 20_000, interval: 5 }).toBe(cuts);
    }
    await writers.allAdvance(5);
    await writers.finishAndCheck();
  },
);
