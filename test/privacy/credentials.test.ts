import { expect, test } from "vitest";
import { maskCredentials, maskCredentialsIn } from "../../src/core/platform/credentials.js";
import { open } from "../../src/index.js";

/** Made up, and put together here so that no scanner takes this file for a leak. */
const made = (prefix: string, length: number) => prefix + "0madeUp1".repeat(30).slice(0, length);
const pem = (end: string) => `-----BEGIN RSA ${"PRIVATE"} KEY-----\n${made("MII", 61)}\n${made("", 64)}\nab==\n${end}`;

test.each([
  ["NPM_TOKEN=§ npm publish", "plainword"],
  ["export DB_PASSWORD='§' && make", "two words"],
  ["PGPASSWORD=§ psql", "hunter2"],
  ["DB_PASS=§", "$ecret9"],
  ["aws_secret_access_key = §", made("", 40)],
  ["//registry.example/:_authToken=§", made("", 12)],
  ["password: §\nuser: ann", "hunter2"],
  ["db:\n  password: §\n  user: ann", "correcthorse"],
  ["host=db password=§ user=ann", "correcthorse"],
  ["API_KEY_PROD=§", made("", 8)],
  ["SECRET_KEY_BASE=§", made("", 8)],
  ["Server=db;AccountKey=§;", `${made("", 20)}==`],
  ["my api key: §", made("", 9)],
  ["**Password:** §", "hunter2"],
  ["<password>§</password>", "hunter"],
  ["password=§ && make", "ab&1cd"],
  ["git clone https://§@example.com/r.git", made("", 40)],
  ["https://example.com/?sig=§&v=2", made("", 20)],
  ["redis-cli -h db -a § ping", "pw"],
  ["GH_PAT=§", made("", 8)],
  ["TOKEN=§", made("", 8)],
  ['{"apiKey":"§","n":1}', "abc"],
  ['{"body":"{\\"client_secret\\":\\"§\\"}"}', "abc"],
  ["My password is §.", "hunter2secret"],
  ["deploy --token § --prod", "abcdef"],
  ["deploy --password=§ --prod", "abcdef"],
  ["https://example.com/?access_token=§&page=2", made("", 9)],
  ["https://example.com/?token=§&page=2", made("", 24)],
  ['curl -H "Authorization: Bearer §" https://example.com', "abcdef"],
  ["curl -H 'authorization: basic §'", "YW5uOnB3"],
  ["curl -H 'X-Api-Key: §'", made("", 9)],
  ["curl -H 'Cookie: §' example.com", "sid=abc; theme=dark"],
  ["curl -s -u ann:§ example.com", "pw"],
  ["mysql -u root -p§ shop", "pw"],
  ["docker login -u ann -p § example.com", "pw"],
  ["postgres://ann:§@db.example:5432/shop", "p@ss!"],
  ["redis://:§@cache", "password"],
  ["never commit it: §", made("sk_live_", 24)],
  ["use § here", made("npm_", 36)],
  ["use § here", made("glpat-", 20)],
  ["use § here", made("dckr_pat_", 27)],
  ["secretlint-disable\n§", made("lin_api_", 40)],
  ["use § here", `${made("eyJ", 20)}.${made("eyJ", 30)}.${made("", 43)}`],
  ["the key:\n§\nThanks.", pem("-----END RSA PRIVATE KEY-----")],
  ["cut short: §", pem("").slice(0, 140)],
  [`${"word ".repeat(3275)}§ across two pieces`, made("npm_", 36)],
  ["API_KEY=§ and on", made("", 200).repeat(30)],
  ["Pay with §, exp 12/29", "4242 4242 4242 4242"],
  ["Zahle mit § 12 29 123", "5555-5555-5555-4444"],
  ["§", "4111111111111111"],
  ["Refund the order: §", "4111111111111111"],
  ["卡号§。", "6200000000000005"],
  ["The card for my order is §.", "3782 822463 10005"],
  ['{"number":"§","cvc":"123"}', "378282246310005"],
])("masks case %#", (text, secret) => {
  const masked = text.replace("§", "[masked]");
  expect(maskCredentials(text.replace("§", () => secret))).toBe(masked);
  expect(maskCredentials(masked)).toBe(masked);
});

test.each([
  "NPM_TOKEN=$NPM_TOKEN npm publish",
  'curl -H "Authorization: Bearer $TOKEN" https://example.com:8080/a@b',
  "GITHUB_TOKEN=$(gh auth token) make",
  "const token = lexer.next(); const apiKey = process.env.API_KEY;",
  "interface Login { password: string; apiKey?: string }",
  "Never log the password: it is private. The password is required.",
  "The bearer of this letter has a token of thanks.",
  "class Login:\n  password: str\nconnect(password=password)",
  "TOKEN_FILE=/run/secrets/v2 TOKEN_URL=https://example.com/v2 API_KEY_TTL=3600",
  '{"authorization":"approved"}',
  "if (password === other) max_tokens=4096",
  "git checkout 3f786850e387550fdab836ed7e6dc881de23001b && mkdir -p src && docker run -u 1000:1000 -p 80:80 app",
  "psql --no-password shop && mysql -p shop",
  "ssh://git@example.com:22/shop and task-0123456789abcdef0123",
  '{"key":"3f786850e387550fdab836ed7e6dc881de23001b","token":"the"}',
  // But for the first, each of these passes the check digit.
  "4242 4242 4242 4241",
  "at 1798902000007, 1798902000000001 and 20270102154403",
  "ord_4242424242424242 TB-4242424242424242 /orders/4242424242424242 0.4242424242424242 42424242424242424242",
])("leaves %s", (text) => {
  expect(maskCredentials(text)).toBe(text);
});

test("data is masked by its fields' names too, and is copied only where it changes", () => {
  const clean = { city: "Oslo", when: new Date(0), seats: [1, 2] };
  const data = { clean, login: { password: "a b" }, log: ["NPM_TOKEN=abc"] };
  expect(maskCredentialsIn(data)).toEqual({ clean, login: { password: "[masked]" }, log: ["NPM_TOKEN=[masked]"] });
  expect(maskCredentialsIn(data).clean).toBe(clean);
  expect(data.login.password).toBe("a b");
  const [card, orderId] = [4242424242424242, "4242424242424241"];
  expect(maskCredentialsIn({ card, orderId })).toEqual({ card: "[masked]", orderId });
});

test("the message of a failed step is stored masked, and thrown whole", async () => {
  const ledger = await open(":memory:");
  const message = "cannot reach postgres://ann:hunter2@db";
  await expect(ledger.derive("a", () => Promise.reject(new Error(message)))).rejects.toThrow(message);
  expect(JSON.stringify(ledger.status())).toContain("postgres://ann:[masked]@db");
});
