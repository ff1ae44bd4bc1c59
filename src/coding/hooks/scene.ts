import type { Ledger } from "../../index.js";
import type { RuleFiles } from "../project/rule-files.js";
import type { CodingSession } from "../session.js";
import type { Host } from "./hosts/host.js";
import type { Project } from "./project.js";

/** What a hook works with once the ledger is open. */
export interface Scene {
  readonly host: Host;
  readonly project: Project;
  /** Acts as `agent`. */
  readonly session: CodingSession;
  /** Only for what the person typed, or wrote in a rule file. */
  readonly user: Ledger;
  readonly ruleFiles: RuleFiles;
  readonly isGuest: boolean;
  /** The command that `--judge` names. */
  readonly judge?: string;
}
