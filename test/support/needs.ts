import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Whether something that tests need is here. Without it they skip with a line, and under CI they fail. */
export function available(found, what) {
  if (found) return true;
  if (process.env.CI === "true") throw new Error(`CI needs ${what}.`);
  console.warn(`Skipping the tests that need ${what}.`);
  return false;
}

/** The path of outside data, which is kept beside the checkout, or `undefined`. */
export function sharedData(name) {
  const path = fileURLToPath(new URL(`../../../shared/data/${name}`, import.meta.url));
  return available(existsSync(path), `../shared/data/${name}`) ? path : undefined;
}
