import { Unreadable } from "./surroundings.js";

/** Gives up on `work` after a time, whether or not it heeds its signal, and aborts whatever it leaves open. */
export async function withDeadline<T>(timeoutMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Unreadable(`It gave no answer in ${timeoutMs} ms.`)), timeoutMs);
  });
  try {
    return await Promise.race([work(controller.signal), late]);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}
