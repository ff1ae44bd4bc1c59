import { upcast } from "../../../upgrade/events.js";
import { FORMAT } from "../../model/events.js";
import { literal } from "../../model/wording.js";
import type { Writer } from "../../writer/writer.js";

/**
 * A header, then each transaction as one line, followed by a line for each of its events. The header counts the
 * transactions and each transaction counts its events, so a file that was cut short anywhere shows it.
 */
export async function* exportLines(writer: Writer): AsyncGenerator<string> {
  writer.checkOpen();
  // Asked first, since an export does not wait for a server that is down, and catching up would.
  await writer.store.has(writer.position);
  await writer.catchUp();
  const { identity, seq: upTo } = writer.view;
  yield `${literal({ reliance: "export", format: FORMAT, identity, transactions: upTo })}\n`;
  for await (const transaction of writer.store.read({ upTo })) {
    const [{ seq, id, actor, time }, events] = [transaction, upcast(transaction)];
    yield `${literal({ seq, id, actor, time, events: events.length })}\n`;
    for (const event of events) yield `${literal(event)}\n`;
  }
}
