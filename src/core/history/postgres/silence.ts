import { Interrupted } from "../faults.js";

/** A server that sends nothing for this long is taken to be gone, though its sockets be open. */
export const SILENCE_MS = 10_000;

/** For a statement that goes through a whole ledger before it answers. */
export const SLOW_MS = 60_000;

const TICK_MS = 1000;

/**
 * Waits for a reply, for as long as `heard` keeps changing. It counts ticks and not time, since a process that was
 * itself blocked has not listened.
 */
export function unlessSilent<T>(reply: Promise<T>, heard: () => unknown, silenceMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    let last = heard();
    let silentMs = 0;
    const timer = setInterval(() => {
      silentMs = heard() === last ? silentMs + TICK_MS : 0;
      last = heard();
      if (silentMs < silenceMs) return;
      clearInterval(timer);
      reject(
        new Interrupted(`PostgreSQL cannot be reached: it has been silent for ${silentMs / 1000} s.`, { silentMs }),
      );
    }, TICK_MS);
    reply.then(resolve, reject).finally(() => clearInterval(timer));
  });
}
