import { closeSync, constants, existsSync, fstatSync, openSync, type Stats } from "node:fs";

// Closing any descriptor of a file drops all the locks that the process has on that file, SQLite's included. Another
// process then takes the database for unused, and removes its log. So one that may be in use is left open.

// Should a FIFO take the file's place just now, a blocking open would wait for ever.
const READING = constants.O_RDONLY | constants.O_NONBLOCK;

/** By device and inode. */
const leftOpen = new Map<string, { readonly path: string; readonly fds: number[] }>();

const keyOf = ({ dev, ino }: Stats): string => `${dev} ${ino}`;
const isInUse = (path: string): boolean => existsSync(path.endsWith("-shm") ? path : `${path}-shm`);

function release(path: string, fd: number): void {
  if (!isInUse(path)) {
    closeSync(fd);
    return;
  }
  const key = keyOf(fstatSync(fd));
  if (leftOpen.get(key)?.fds.push(fd)) return;
  for (const [other, { path, fds }] of leftOpen) {
    if (!isInUse(path) && leftOpen.delete(other)) for (const each of fds) closeSync(each);
  }
  leftOpen.set(key, { path, fds: [fd] });
}

/** Lends a descriptor to `read`, which must name the position of each read. */
export async function withDescriptor<T>(path: string, stats: Stats, read: (fd: number) => Promise<T>): Promise<T> {
  const fd = leftOpen.get(keyOf(stats))?.fds.pop() ?? openSync(path, READING);
  try {
    return await read(fd);
  } finally {
    release(path, fd);
  }
}
