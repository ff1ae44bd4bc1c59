import type { Scope } from "../../core/model/scope.js";
import type { Brief, BriefOptions, Item, Ledger } from "../../index.js";
import { HostNames, isMadeByHooks } from "../names.js";
import { RuleFiles } from "../project/rule-files.js";
import { CodingSession } from "../session.js";
import type { Host } from "./hosts/host.js";
import type { IrreversibleList } from "./irreversible.js";
import type { HookOptions, Project } from "./project.js";

/** A session as a hook has it, once the ledger is open. Only what the person typed, or wrote in a rule file, goes through `user`. */
export class HookSession extends CodingSession {
  declare readonly folder: Project;
  readonly host: Host;
  readonly flags: HookOptions;
  readonly ruleFiles: RuleFiles;
  readonly irreversible: IrreversibleList;

  constructor(user: Ledger, id: string, project: Project, irreversible: IrreversibleList, flags: HookOptions) {
    const agent = user.as({ name: project.host.name, authority: "agent" });
    super({ user, agent }, new HostNames(id), project, Boolean(flags.judge));
    this.host = project.host;
    this.flags = flags;
    this.ruleFiles = new RuleFiles({ user, agent }, project);
    this.irreversible = irreversible;
  }

  override get reach(): Scope {
    return { ...super.reach, host: [this.host.name] };
  }

  /** The rules in force, and those that wait for the person's approval: a ban can only add a question. */
  get guardingRules(): Item[] {
    return [...this.rules(), ...this.ruleFiles.pendingRules];
  }

  brief(include?: BriefOptions["include"]): Brief {
    const { reach: scope, name: session, host } = this;
    // A long session has tens of thousands of prompts, edits and calls, and the hooks give their own account of those.
    return this.ledger.brief({ scope, session, countTokens: host.sizeOf, include, withoutIds: isMadeByHooks });
  }
}
