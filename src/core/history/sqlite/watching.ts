import { type FSWatcher, watch } from "node:fs";
import { getOrMake } from "../../model/collections.js";

const POLL_MS = 50;
/** So many ledgers are woken in each poll, in turn. With more, the file system says which cannot wait for theirs. */
const WAKES_PER_POLL = 10;
/** A commit reaches the log before others can see it, so a log that changed is looked at for this many polls. */
const BUSY_POLLS = 20;

interface LogWatcher {
  /** Cheaper than `wake`, and it does not notice a history that was replaced. */
  hasNews(): boolean;
  wake(): void;
}

interface WatchedLog {
  readonly watchers: Set<LogWatcher>;
  busyPolls: number;
  listener?: Pick<FSWatcher, "close">;
}

/** The one that has waited longest comes first. */
const watchers = new Set<LogWatcher>();
const logs = new Map<string, WatchedLog>();
let timer: NodeJS.Timeout | undefined;

function listen(path: string, log: WatchedLog): WatchedLog["listener"] {
  const changed = () => Object.assign(log, { busyPolls: BUSY_POLLS });
  changed();
  try {
    return watch(path, { persistent: false }, changed).on("error", changed);
  } catch {
    // The system limits how many files may be watched. These ledgers still get their turn.
    return { close() {} };
  }
}

function poll(): void {
  for (const [path, log] of watchers.size > WAKES_PER_POLL ? logs : []) {
    log.listener ??= listen(path, log);
    if (log.busyPolls-- > 0) for (const watcher of log.watchers) if (watcher.hasNews()) watcher.wake();
  }
  for (const watcher of [...watchers].slice(0, WAKES_PER_POLL)) {
    watchers.delete(watcher);
    watchers.add(watcher);
    watcher.wake();
  }
}

/** Watches a write-ahead log. One timer serves a whole process, so idle ledgers cost about the same however many there are. */
export function watchLog(path: string, watcher: LogWatcher): () => void {
  const log = getOrMake(logs, path, (): WatchedLog => ({ watchers: new Set(), busyPolls: 0 }));
  log.watchers.add(watcher);
  // For whatever was written before it listened.
  log.busyPolls = Math.max(log.busyPolls, 1);
  watchers.add(watcher);
  timer ??= setInterval(poll, POLL_MS);
  return () => {
    log.watchers.delete(watcher);
    watchers.delete(watcher);
    if (log.watchers.size === 0 && logs.delete(path)) log.listener?.close();
    if (watchers.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}
