import type { Ledger } from "../../index.js";
import { documentOf } from "../document.js";
import { pack } from "./pack.js";

/** The inspector and the ledger as one HTML document, which is read-only and needs no network. */
export async function reportOf(ledger: Ledger, title: string): Promise<string> {
  return documentOf({ title, report: await pack(ledger) }).html;
}
