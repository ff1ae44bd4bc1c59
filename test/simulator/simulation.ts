import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { openOn } from "../../src/core/ledger/open-on.js";
import { loadProbes } from "../../src/core/work/recheck.js";
import { Random } from "../../src/eval/random.js";
import {
  checkAcknowledged,
  checkApprovals,
  checkBudgets,
  checkClosed,
  checkEffects,
  checkFailures,
  checkPayment,
  checkReceipts,
  checkSeries,
  checkUnwound,
} from "./checks.js";
import { Disk } from "./disk.js";
import { Leases } from "./leases.js";
import { Process } from "./process.js";
import { answer, gistOf, meddle, SETUP, script, tolerate } from "./script.js";
import { connect } from "./store.js";
import { restore, silence } from "./store-faults.js";
import { Time } from "./time.js";
import { World } from "./world.js";

const NO_FAULTS = { crash: 0, stall: 0, lostReply: 0, late: 0, refusal: 0, fullDisk: 0, close: 0 };
const SERVICES = ["keyed", "fenced", "fenced", "askable", "plain"];
const RULES = ["Rule.", "Rule. Typo.", "Corrected.", "Corrected. Typo."];
/** For one stage of a schedule. A store may be silent for 200 seconds of it. */
const LIMIT_MS = 240_000;
const HOUR_MS = 3_600_000;

/** One schedule: workers race through a script under faults, the faults stop, and the work must then finish. */
export class Simulation {
  time = new Time();
  world = new World(this);
  disk = new Disk(this);
  leases = new Leases();
  log = [];
  /** The parts of the stored snapshot. */
  snapshot = [];
  silentUntil = 0;
  /** All that happened, in order: `[time, what, to whom]`. */
  trace = [];
  acknowledged = [];
  faults = NO_FAULTS;
  boundaries = 0;
  tokens = 0;
  requests = 0;
  stepsRun = 0;
  price = 1;
  /** The rule or the price has changed, so an effect may be stale. */
  hasChanged = false;
  /** As `id fence`. */
  attemptsRun = new Set();
  #clockOffsetMs = 10 * HOUR_MS;
  #intents = new Set();
  #errors = [];
  #lives = 0;
  #running = [];
  #survivors = [];
  #crashAt;
  #always;

  /** With `crashAt`, the one fault is a crash at the boundary of that number. `always` names a rare trouble to bring on. */
  constructor(seed, { crashAt, always } = {}) {
    const random = new Random(seed);
    this.random = random;
    this.isRemote = random.chance(0.6);
    this.services = [random.pick(SERVICES), random.pick(SERVICES)];
    this.seriesService = random.pick(SERVICES);
    this.announcements = always === "series" ? 4 : !always && random.chance(0.4) ? 2 : 0;
    this.payService = random.pick(SERVICES);
    this.payments =
      always === "payments" || always === "new prices" || (!always && crashAt === undefined && random.chance(0.3))
        ? 4
        : 0;
    this.#crashAt = crashAt;
    this.#always = always;
  }

  /** What every process takes for the time of day. Timers do not go by it. */
  wallClock() {
    return this.time.now + this.#clockOffsetMs;
  }

  /** For a broken promise that is noticed where the library might swallow an error. */
  fail(message) {
    this.#errors.push(new Error(message));
  }

  note(what, subject) {
    this.trace.push([this.time.now, what, subject]);
  }

  fateAt() {
    if (this.faults === NO_FAULTS) return undefined;
    if (++this.boundaries === this.#crashAt || this.random.chance(this.faults.crash)) return "crash";
    return this.random.chance(this.faults.stall) ? "stall" : undefined;
  }

  commit(transaction) {
    assert.equal(transaction.seq, this.log.length + 1, "a write left a gap in history");
    this.log.push(JSON.parse(JSON.stringify(transaction)));
    try {
      this.leases.follow(transaction);
    } catch (error) {
      this.fail(error.message);
    }
    for (const { type, id, fence } of transaction.events) if (type === "intended") this.#intents.add(`${id} ${fence}`);
    this.note("commit", `${transaction.actor.name}: ${transaction.events.map(({ type }) => type)}`);
  }

  checkIntent(id, fence) {
    assert.ok(this.#intents.has(`${id} ${fence}`), `${id} ran before its intent was durable`);
    this.attemptsRun.add(`${id} ${fence}`);
    if (!id.endsWith(":compensation")) this.requests++;
  }

  async run() {
    const { random } = this;
    const cap = random.chance(0.2) ? random.between(1, 5) : 1000;
    await this.#alone((ledger) => ledger.apply([...SETUP, { op: "budget", name: "usd", limit: cap }]));
    const isCorrected = random.chance(this.announcements + this.payments > 0 ? 0.8 : 0.3);
    await this.#race({
      corrections: ["series", "payments"].includes(this.#always) ? 5 : isCorrected ? random.between(1, 3) : 0,
    });
    await this.#finish((id) => id);
    if (this.#always === "silence") await this.#alone(silence(this));
    if (this.#always) return;
    if (random.chance(0.15)) await this.#troubleTheStore();
    if (!random.chance(0.25)) return;
    this.isUnwinding = true;
    await this.#race({ corrections: 0 });
    await this.#finish((id) => `${id}:compensation`);
    checkUnwound(this, this.log);
  }

  open(process, authority) {
    // The steps close over the whole simulation, which is no input of theirs.
    const settings = {
      actor: { name: process.name, authority },
      trackCode: false,
      probes: { price: () => this.price },
    };
    return openOn(connect(this, process), process, settings);
  }

  async #troubleTheStore() {
    if (this.random.chance(0.3)) await this.#alone(silence(this));
    else {
      const { lose, rivals } = restore(this);
      await this.#alone(lose);
      for (const program of rivals) this.#start("user", program);
      await this.#settle();
    }
    await this.#alone((ledger) => this.#check(ledger));
  }

  /** Each schedule has its own mix of faults, and leaves some kinds out, so that none drowns the others. */
  #someFaults() {
    const rate = (most) => (this.#crashAt === undefined && this.random.chance(0.7) ? most * this.random.next() : 0);
    const seldom = (most) => (this.random.chance(0.4) ? rate(most) : 0);
    const usual = { crash: rate(0.08), stall: rate(0.12), lostReply: rate(0.3), late: rate(0.4), refusal: rate(0.3) };
    if (this.#always === "series") usual.late = 0.4;
    return {
      ...usual,
      fullDisk: this.#always === "full disk" ? 0.3 : seldom(0.15),
      close: this.#always === "close" ? 0.9 : seldom(0.9),
    };
  }

  async #race({ corrections }) {
    const { random } = this;
    this.faults = this.#someFaults();
    const worker = (livesLeft) => {
      const again = () => livesLeft > 1 && this.time.sleep(random.between(0, 300)).then(() => worker(livesLeft - 1));
      const program = (ledger, process) => {
        const closing = random.chance(this.faults.close) && this.#closeSoon(ledger, process).then(again);
        return Promise.all([script(this, process, ledger), closing]);
      };
      this.#start("agent", program, again);
    };
    for (let workers = random.between(2, 3); workers > 0; workers--) {
      this.time.sleep(random.between(0, 60)).then(() => worker(3));
    }
    const sometime = (task) => this.time.sleep(random.between(0, 500)).then(task);
    const correct = (ledger) => ledger.revise("rule", { text: random.pick(RULES) }).catch(tolerate);
    this.hasChanged ||= corrections > 0;
    for (let left = this.isUnwinding ? 0 : this.payments * 2; left > 0; left--) {
      sometime(() => this.#start("user", (ledger) => this.#answer(ledger)));
    }
    if (!this.isUnwinding && this.payments > 0 && random.chance(0.5)) sometime(() => this.#raisePrice());
    for (let left = corrections; left > 0; left--) sometime(() => this.#start("user", correct));
    const isTroubled = (chance) => this.#crashAt === undefined && random.chance(chance);
    if (isTroubled(this.#always === "clock" ? 1 : 0.2)) sometime(() => this.#setClockBack());
    for (let left = isTroubled(0.2) ? 4 : 0; left > 0; left--) {
      sometime(() => this.#start("agent", (ledger, process) => meddle(this, process, ledger)));
    }
    this.stepsBlock = !this.isUnwinding && isTroubled(this.#always === "blocking steps" ? 1 : 0.1);
    if (this.stepsBlock) this.note("steps block past their leases");
    await this.#settle();
    this.faults = NO_FAULTS;
    this.stepsBlock = false;
    this.disk.clear();
  }

  /** The worst moment for a price to change is between a yes and the payment. */
  async #answer(ledger) {
    const { seq } = ledger;
    await answer(this, ledger, this.random.chance(0.9) ? "approve" : "decline");
    const chance = this.#always === "new prices" ? 0.5 : this.#always ? 0 : 0.1;
    if (ledger.seq > seq && this.random.chance(chance)) this.#raisePrice();
  }

  #raisePrice() {
    this.price++;
    this.hasChanged = true;
    this.note("price raised");
  }

  /** The user agrees to whatever is asked, and takes back a no by raising the price, so that it is asked anew. */
  async #finishPaying(ledger, process) {
    if (ledger.get("pay")?.phase !== "done") this.#raisePrice();
    await ledger.resume();
    for (let round = 0; round < 2; round++) {
      await script(this, process, ledger);
      await answer(this, ledger, "approve");
    }
    assert.equal(ledger.get("pay")?.phase, "done", "an approved effect could not be finished");
    checkPayment(this, ledger, `${this.price} ${gistOf(ledger.get("rule").text)}`);
  }

  #setClockBack() {
    this.#clockOffsetMs -= HOUR_MS;
    this.note("clock set back");
  }

  /** A graceful shutdown, at any moment of the script. */
  async #closeSoon(ledger, process) {
    await process.sleep(this.random.between(0, 120));
    this.note("close", process.name);
    process.closingAt = this.time.now;
    await ledger.close();
    process.isClosed = true;
  }

  /** With the faults over, the script and a person must get each effect done exactly once. */
  async #finish(effectOf) {
    const ended = this.#survivors.splice(0);
    const survivors = ended.filter(({ isClosed }) => !isClosed);
    await this.#alone(async (ledger, process) => {
      this.#check(ledger);
      for (const closed of ended) if (closed.isClosed) checkClosed(this, closed);
      for (const survivor of survivors) {
        if (survivor.receipts.size > 0) await survivor.ledger.resume();
        checkReceipts(survivor);
      }
      await ledger.budget("usd", 1000);
      // A result whose worker has gone is for a person to supply.
      for (const { id, phase, error } of ledger.items({ kind: "effect" })) {
        const hasHappened = phase === "done" || phase === "compensated";
        if (hasHappened && error) await ledger.settle(id, { phase: "done", result: this.world.performed.get(id)[0] });
      }
      await script(this, process, ledger);
      const { inDoubt } = await ledger.resume();
      // What is left is for a person, who looks at the world.
      for (const id of inDoubt) await this.#settleByHand(ledger, id);
      // That, or a retry that was refused for its first attempt's outdated pins, leaves effects that never happened.
      const isDone = () => this.services.every((_, at) => ledger.get(effectOf(`send:${at}`))?.phase === "done");
      if (!isDone() || this.announcements > 0) await script(this, process, ledger);
      assert.ok(isDone(), "the work could not be finished");
      if (this.payments > 0 && !this.isUnwinding) await this.#finishPaying(ledger, process);
      this.#check(ledger);
      if (this.announcements > 0) checkSeries(this, ledger, gistOf(ledger.get("rule").text));
      for (const { ledger: other } of survivors) {
        await other.sync();
        assert.deepEqual(other.items(), ledger.items(), "a worker's view is not the history's");
      }
    });
  }

  #settleByHand(ledger, id) {
    const { compensates, series, supports } = ledger.get(id);
    const service = compensates
      ? "fenced"
      : series
        ? this.seriesService
        : (this.services[id.at(-1)] ?? this.payService);
    const isOutdated = supports
      .flat()
      .some((pin) => pin.version !== ledger.get(pin.id).version || ledger.get(pin.id).status !== "valid");
    assert.ok(service !== "fenced", `${id} could be asked about, and stayed in doubt`);
    assert.ok(service !== "keyed" || isOutdated, `${id} could be repeated, and stayed in doubt`);
    const [result] = this.world.performed.get(id) ?? [];
    this.note("settled by hand", id);
    return ledger.settle(id, { phase: result ? "done" : "failed", result });
  }

  #check(ledger) {
    checkEffects(this, ledger);
    checkAcknowledged(this, ledger, this.log);
    checkBudgets(this, ledger);
    checkApprovals(this.log);
    checkFailures(ledger);
  }

  #start(authority, program, onDeath) {
    const process = new Process(this, `p${++this.#lives}`, onDeath);
    this.open(process, authority)
      .then(async (ledger) => {
        await program(ledger, process);
        process.ledger = ledger;
      })
      .catch((error) => this.#errors.push(error));
    this.#running.push(process);
  }

  async #alone(program) {
    this.#start("user", program);
    await this.#settle();
  }

  async #settle() {
    // A schedule may never end because of an earlier fault, which is the one to tell.
    await this.time.run(this.time.now + LIMIT_MS).catch((error) => this.#errors.push(error));
    if (this.#errors.length > 0) throw this.#errors[0];
    const alive = this.#running.splice(0).filter(({ isAlive }) => isAlive);
    for (const { name, ledger } of alive) assert.ok(ledger, `${name} waits for something that never comes`);
    this.#survivors = alive;
  }
}

/** Runs the schedule of a seed. If it breaks a promise, the error says how to replay it. */
export async function simulate(seed, options) {
  // Loading takes real time, which no schedule may wait for.
  await loadProbes();
  // A schedule never returns to the event loop, which the test runner needs.
  await setImmediate();
  const simulation = new Simulation(seed, options);
  try {
    await simulation.run();
  } catch (cause) {
    const how = options ? JSON.stringify({ seed, ...options }) : `SIMULATOR_SEED=${seed}`;
    throw Object.assign(new Error(`${cause.message.split("\n")[0]} (${how})`, { cause }), { trace: simulation.trace });
  }
  return simulation;
}
