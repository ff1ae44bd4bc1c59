import { type FSWatcher, watch } from "node:fs";
import { getOrMake } from "../../model/collections.js";

const POLL_MS = 50;
/** So many ledgers are looked at in each poll, in turn. With more, the file system says which cannot wait for theirs. */
const LOOKS_PER_POLL = 10;
/** A commit reaches the log before others can see it, so a log that changed is looked at for this many polls. */
const BUSY_POLLS = 20;

interface LogWatcher {
  /** The path of the write-ahead log. */
  readonly log: string;
  /** Cheaper than `wake`, and it does not notice a history that was replaced. */
  hasNews(): boolean;
  wake(): void;
}

interface WatchedLog {
  readonly watchers: Set<LogWatcher>;
  listener?: FSWatcher | "unavailable";
}

/** The one that has waited longest comes first. */
const watchers = new Set<LogWatcher>();
const logs = new Map<string, WatchedLog>();
const busyPolls = new Map<WatchedLog, number>();
let timer: NodeJS.Timeout | undefined;

function listen(path: string, log: WatchedLog): void {
  const changed = (): void => void busyPolls.set(log, BUSY_POLLS);
  try {
    log.listener = watch(path, { persistent: false }, changed).on("error", changed);
  } catch {
    // The system limits how many files may be watched. These ledgers still get their turn.
    log.listener = "unavailable";
  }
  changed();
}

function poll(): void {
  for (const [log, left] of busyPolls) {
    for (const watcher of log.watchers) if (watcher.hasNews()) watcher.wake();
    if (left > 1) busyPolls.set(log, left - 1);
    else busyPolls.delete(log);
  }
  for (const watcher of [...watchers].slice(0, LOOKS_PER_POLL)) {
    watchers.delete(watcher);
    watchers.add(watcher);
    watcher.wake();
  }
}

/** One timer serves all the ledgers of a process, so that idle ones cost about the same however many there are. */
export function watchLog(watcher: LogWatcher): () => void {
  const log = getOrMake(logs, watcher.log, (): WatchedLog => ({ watchers: new Set() }));
  log.watchers.add(watcher);
  watchers.add(watcher);
  timer ??= setInterval(poll, POLL_MS);
  if (watchers.size > LOOKS_PER_POLL) for (const [path, each] of logs) if (!each.listener) listen(path, each);
  // For whatever was written before it listened.
  if (log.listener) busyPolls.set(log, busyPolls.get(log) ?? 1);
  return () => {
    log.watchers.delete(watcher);
    watchers.delete(watcher);
    if (log.watchers.size > 0) return;
    if (log.listener !== "unavailable") log.listener?.close();
    logs.delete(watcher.log);
    if (watchers.size > 0) return;
    clearInterval(timer);
    timer = undefined;
    busyPolls.clear();
  };
}
