// A bank at its least helpful: it ignores idempotency keys, and pays whatever arrives. It can be asked afterwards.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** `onPayment` runs when the money has left, before the reply. */
export async function startBank(onPayment) {
  const payments = [];
  const server = createServer(async (request, response) => {
    const { key, invoice } = await json(request);
    if (request.url === "/pay") {
      payments.push({ key, invoice: invoice.id, receipt: `receipt-${payments.length + 1}` });
      await onPayment();
    }
    response.end(JSON.stringify({ receipt: payments.findLast((payment) => payment.key === key)?.receipt }));
  }).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, payments };
}

async function ask(path, body) {
  const response = await fetch(process.env.BANK_URL + path, { method: "POST", body: JSON.stringify(body) });
  return (await response.json()).receipt;
}

export const bank = {
  pay: (key, invoice) => ask("/pay", { key, invoice }),
  /** It never says `{ done: false }`, since a request that it has not seen may still be on its way. */
  async find(key) {
    const result = await ask("/find", { key });
    return result && { done: true, result };
  },
};
