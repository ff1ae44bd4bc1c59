import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const says = (message) => ({ body: { choices: [{ message }], usage: { total_tokens: 5000 } } });

export const calls = (name, input) =>
  says({
    content: null,
    tool_calls: [
      {
        id: "call_1",
        type: "function",
        function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
      },
    ],
  });

/** Reopens every plan that the request names. */
export const reopensAll = ({ messages }) =>
  calls("answer", { reopen: JSON.stringify(messages).match(/\w+-\w+-plan/g) ?? [] });

/** A scripted model on a loopback port, for one test. A script that returns nothing drops the connection. */
export async function modelServer(script) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ url: request.url, authorization: request.headers.authorization, ...body });
    const reply = script(body, requests.length);
    if (!reply) return response.destroy();
    response.writeHead(reply.status ?? 200, reply.headers).end(JSON.stringify(reply.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, endpoint: `http://127.0.0.1:${server.address().port}/v1` };
}
