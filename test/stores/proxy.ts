import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Stands between a client and the server at `location`, on loopback, and cuts the line on cue. */
export async function proxy(location: string) {
  const url = new URL(location);
  const port = Number(url.port);
  const sockets = new Set<Socket>();
  let cue: { pattern: RegExp; from: "client" | "server" } | undefined;
  let cuts = 0;
  let isSilent = false;

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, source, target] of [
      ["client", client, upstream],
      ["server", upstream, client],
    ] as const) {
      sockets.add(source);
      source.on("error", () => {}).on("close", () => target.destroy());
      source.on("data", (chunk) => {
        if (isSilent) return;
        if (cue?.from !== from || !cue.pattern.test(chunk.toString("latin1"))) return void target.write(chunk);
        cue = undefined;
        cuts++;
        source.destroy();
      });
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  url.port = String(server.address().port);
  return {
    url: url.href,
    cuts: () => cuts,
    /** From now on nothing arrives, either way, and every socket stays open. */
    silence() {
      isSilent = true;
    },
    /** New connections work again, and the old ones end. */
    mend() {
      isSilent = false;
      for (const socket of sockets) socket.destroy();
    },
    /** The next message from that side that matches is lost, with its connection. */
    cutAt(from: "client" | "server", pattern: RegExp) {
      cue = { from, pattern };
    },
  };
}
