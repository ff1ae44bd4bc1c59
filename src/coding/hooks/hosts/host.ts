import type { Loose } from "../../../agent/loose.js";
import type { Ending } from "../../../agent/steps.js";
import type { KnownFile } from "../../project/rule-files.js";
import type { EventName, HookEvent } from "../event.js";

/** All that differs between coding agents. They send the same events. To add one, write one of these and list it in `all.ts`. */
export interface Host {
  readonly name: string;
  /** Whether an event is this host's, where no `--host` says. */
  sends(event: Loose): boolean;
  /** A text's size, in the units of `MOST_CONTEXT`. */
  sizeOf(text: string): number;
  /** Whether a hook can have the person asked about a call. */
  readonly canAsk: boolean;
  /** The folder that the session was started in, if the host shows it. `here` is where it started the hook. */
  homeOf(event: HookEvent, here: string | undefined): string | undefined;
  /** The file in which it logs this agent's calls. */
  transcriptOf(event: HookEvent): string | undefined;
  /** How a call ended, if this line of the transcript says what the call's own event does not. */
  endingOn(line: Loose, callId: string): Ending | undefined;
  /** Whether the transcript that begins with this line is of a run that a model started. */
  isDelegated?(firstLine: Loose): boolean;
  /** Whether it puts one of the rule files before this agent's model by itself, at the start or when it applies. */
  loads(file: KnownFile, all: readonly KnownFile[], event: HookEvent): boolean;
  readonly cutsLongFiles?: boolean;
  readonly setup: HostSetup;
}

/** The JSON file of hooks, and the file of MCP servers, in JSON or TOML. */
export interface SettingsFiles {
  readonly hooks: string;
  readonly servers: string;
  /** The keys under which a JSON file has its `mcpServers`. */
  readonly serversAt?: readonly string[];
}

/** What `reliance init` writes for a host. Its own files are those that a project shares. */
export interface HostSetup extends SettingsFiles {
  /** The files for one person in one project, if the host has any. */
  local?(root: string): SettingsFiles;
  /** The files for all of a person's projects. */
  global(): SettingsFiles;
  readonly lacks?: readonly EventName[];
  /** The variable that holds the project's folder when a hook runs. */
  readonly folderVariable?: string;
  /** What the person does after `init`. */
  readonly nextStep: string;
}
