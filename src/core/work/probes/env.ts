import { createHmac } from "node:crypto";
import type { Sighting } from "../../model/probe.js";
import { found, GONE, type ProbeOf, type Surroundings } from "./surroundings.js";

/** A salted digest, never the value. The name is part of it, so two variables do not show that they are equal. */
export function lookAtEnv({ name }: ProbeOf<"env">, { salt }: Surroundings): Sighting {
  if (!Object.hasOwn(process.env, name)) return GONE;
  return found(createHmac("sha256", salt).update(`${name}=${process.env[name]}`).digest("hex"));
}
