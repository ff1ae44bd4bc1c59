import * as z from "zod";
import { shellWord } from "../../invocation.js";
import type { EventName } from "../event.js";
import type { Host } from "../hosts/host.js";
import { runsOnlyOurs, runsOurs } from "../own-command.js";
import { editJson, type JsonChange, type TextEdit } from "./jsonc.js";

const WRITERS = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|apply_patch|mcp__.*";
export const MATCHERS: Readonly<Record<EventName, string | undefined>> = {
  SessionStart: undefined,
  SubagentStart: undefined,
  UserPromptSubmit: undefined,
  PreToolUse: `^(${WRITERS}|CronCreate|ScheduleWakeup)$`,
  PreSkillShellCommand: undefined,
  PostToolUse: `^(Read|${WRITERS})$`,
  PostToolUseFailure: `^(${WRITERS})$`,
  Stop: undefined,
};
const TIMEOUT_SECONDS = 30;
/** A hook of ours that someone has given a setting that `init` does not write. */
const ADAPTED = /^\w+=| --allow-origin/;
/** The arguments that `init` gives a server. */
const OUR_SERVER = / mcp(?: --beside-hooks)?(?: --(?:db|name|install) .*)?$/;
/** The matcher that version 0.1 wrote for `PreToolUse`. */
const EARLIER_MATCHER = `^(${WRITERS})$`;

const isOurs = ({ command = "" }: { command?: string }): boolean => runsOnlyOurs(command, "hook");

const group = z.looseObject({ hooks: z.array(z.looseObject({ command: z.string().optional() })).optional() });
const hookSettings = z.looseObject({ hooks: z.record(z.string(), z.array(group)).optional() });
const serverSettings = z.looseObject({ mcpServers: z.record(z.string(), z.looseObject({})).optional() });

/** The changes to one event's groups of hooks that make it run `command` once, or with no command, take ours out. */
function changesTo(event: EventName, groups: z.output<typeof group>[], command?: string): JsonChange[] {
  const matcher = MATCHERS[event];
  const changes = groups.flatMap(({ hooks = [], matcher: old }, place): JsonChange[] => {
    const path = ["hooks", event, place];
    const ours = [...hooks.entries()].filter(([, hook]) => isOurs(hook));
    const isAllOurs = ours.length > 0 && ours.length === hooks.length;
    if (!command) return isAllOurs ? [[path]] : ours.map(([at]) => [[...path, "hooks", at]]);
    const outdated = ours.filter(([, { command: had = "" }]) => had !== command && !ADAPTED.test(had));
    const commands = outdated.map(([at]): JsonChange => [[...path, "hooks", at, "command"], command]);
    return isAllOurs && old === EARLIER_MATCHER && old !== matcher
      ? [...commands, [[...path, "matcher"], matcher]]
      : commands;
  });
  const added = { matcher, hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] };
  // Beside a line of the person's own that runs the hook for all the same calls, ours would record each event twice.
  const isRun = groups.some(({ hooks = [], matcher: old }) =>
    hooks.some((hook) => isOurs(hook) || ((!old || old === matcher) && runsOurs(hook.command ?? "", "hook"))),
  );
  if (command && !isRun) return [[["hooks", event, groups.length], added]];
  // From the end, so that a removal moves nothing that is yet to be changed.
  return changes.reverse();
}

/** Makes each event that a host has run its command. Other people's hooks stay where they are. */
export function editHooks(host: Host, commandFor?: (event: EventName) => string): TextEdit {
  const events = (Object.keys(MATCHERS) as EventName[]).filter((event) => !host.setup.lacks?.includes(event));
  return editJson(hookSettings, ({ hooks }) =>
    events.flatMap((event) => changesTo(event, hooks?.[event] ?? [], commandFor?.(event))),
  );
}

/** Registers the server as `reliance`, or with no words, takes it out. One that someone set up by hand is left. */
export function editServers(words: readonly string[] | undefined, keys?: readonly string[]): TextEdit {
  function changes({ mcpServers: { reliance: old } = {} }: z.output<typeof serverSettings>): JsonChange[] {
    const lineOf = (all: readonly unknown[]): string => all.map((word) => shellWord(String(word))).join(" ");
    const line = old && lineOf([old.command, old.args].flat());
    if (line === (words && lineOf(words)) || (old && !(OUR_SERVER.test(line) && runsOnlyOurs(line, "mcp")))) return [];
    return [[["mcpServers", "reliance"], words && { ...old, command: words[0], args: words.slice(1) }]];
  }
  return editJson(serverSettings, changes, keys);
}
