import * as z from "zod";
import { commandsOf } from "../../calls/shell.js";
import type { EventName } from "../event.js";
import type { Host } from "../hosts/host.js";
import { editJson, type TextEdit } from "./jsonc.js";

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
const LAUNCHED = /^(?:\w+=\S* )*sh -c '.*' reliance hook(?: |$)/;
/** A hook of ours that someone has given a setting that `init` does not write. */
const ADAPTED = /^\w+=| --allow-origin/;
/** The matcher that version 0.1 wrote for `PreToolUse`. */
const EARLIER_MATCHER = `^(${WRITERS})$`;

/** Whether a command line runs `reliance hook`, however it was installed, and nothing else. */
function isOurs({ command = "" }: { command?: string }): boolean {
  if (LAUNCHED.test(command)) return true;
  const [words = [], ...others] = commandsOf(command).map(({ words }) => words);
  const isProgram = (word: string, at: number): boolean =>
    /(?:^|\/)reliance(?:\.js)?$/.test(word) && words[at + 1] === "hook";
  return others.length === 0 && words.some(isProgram);
}

const group = z.looseObject({ hooks: z.array(z.looseObject({ command: z.string().optional() })).optional() });
const hookSettings = z.looseObject({ hooks: z.record(z.string(), z.array(group)).optional() });
const serverSettings = z.looseObject({ mcpServers: z.record(z.string(), z.looseObject({})).optional() });

/** Makes each event run its command once, or with no commands, takes ours out. Other hooks stay where they are. */
export function editHooks(host: Host, commandFor: ((event: EventName) => string) | undefined): TextEdit {
  return editJson(hookSettings, (settings) => {
    const events = settings.hooks ?? {};
    const hadEvents = Object.keys(events).length > 0;
    for (const [event, matcher] of Object.entries(MATCHERS)) {
      const [groups, command] = [events[event] ?? [], commandFor?.(event as EventName)];
      const ours = groups.flatMap(({ hooks = [] }) => hooks.filter(isOurs));
      if (command && ours.length > 0) {
        for (const hook of ours) if (!ADAPTED.test(hook.command ?? "")) hook.command = command;
        const isOnlyOurs = ({ hooks = [] }: (typeof groups)[number]): boolean => hooks.every(isOurs);
        for (const each of groups) if (each.matcher === EARLIER_MATCHER && isOnlyOurs(each)) each.matcher = matcher;
      } else if (command && !host.setup.lacks?.includes(event as EventName)) {
        const hooks = [{ type: "command", command, timeout: TIMEOUT_SECONDS }];
        events[event] = [...groups, { ...(matcher && { matcher }), hooks }];
      } else if (ours.length > 0) {
        events[event] = groups.flatMap((each) => {
          const hooks = each.hooks?.filter((hook) => !ours.includes(hook));
          return hooks?.length === each.hooks?.length ? [each] : hooks?.length ? [{ ...each, hooks }] : [];
        });
        if (events[event].length === 0) delete events[event];
      }
    }
    if (Object.keys(events).length > 0) settings.hooks = events;
    else if (hadEvents) delete settings.hooks;
  });
}

/** Registers the server as `reliance`, or with no words, takes it out. One that someone set up by hand is left. */
export function editServers(words: readonly string[] | undefined, keys?: readonly string[]): TextEdit {
  return editJson(
    serverSettings,
    (settings) => {
      const servers = settings.mcpServers ?? {};
      const old = servers.reliance;
      const line = old && [old.command, old.args].flat().join(" ");
      if (old && !/(?:^|[ /])reliance(?:\.js)? mcp(?: --beside-hooks)?(?: --(?:db|name|install) .*)?$/.test(line))
        return;
      if (words) settings.mcpServers = { ...servers, reliance: { ...old, command: words[0], args: words.slice(1) } };
      else if (old && Object.keys(servers).length === 1) delete settings.mcpServers;
      else delete servers.reliance;
    },
    keys,
  );
}
