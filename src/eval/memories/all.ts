import { declared, extracted } from "./edges.js";
import { eventSourced, replan } from "./event-sourced.js";
import { fullHistory } from "./history.js";
import { ledgerMemory } from "./reliance.js";
import { retrieval, temporal } from "./retrieval.js";
import { summary } from "./summary.js";

/** The built-in architectures, by the names that a report gives them. */
export const architectures = Object.freeze({
  "full-history": fullHistory,
  retrieval,
  temporal,
  summary,
  "event-sourced": eventSourced,
  replan,
  reliance: ledgerMemory(declared()),
  "reliance-noisy": ledgerMemory(declared({ dropped: 0.1, added: 0.1 })),
  "reliance-extracted": ledgerMemory(extracted),
});
