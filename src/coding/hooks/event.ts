import { resolve } from "node:path";
import * as z from "zod";
import { fieldsOf, inputOf } from "../../agent/loose.js";
import { parse } from "../../core/model/parse.js";

/** Hosts add fields without notice, so no schema is strict. A hook builds only the one that it needs. */
const eventWith = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object({
    session_id: z.string().default(""),
    transcript_path: z.string().max(4096).nullish(),
    cwd: z
      .string()
      .default(".")
      .transform((cwd) => resolve(cwd)),
    /** Set inside a subagent. */
    agent_id: z.string().max(200).nullish(),
    agent_type: z.string().nullish(),
    /** Only Codex sends this. */
    turn_id: z.unknown().optional(),
    ...shape,
  });
const ofCall = () =>
  eventWith({
    tool_name: z.string().min(1).max(200),
    tool_input: z.unknown().optional().transform(inputOf),
    tool_use_id: z.string().min(1).max(200).optional(),
    tool_response: z.unknown().optional(),
    error: z.string().optional(),
    is_interrupt: z.boolean().optional(),
  });

const EVENTS = {
  SessionStart: () => eventWith({ source: z.string().optional() }),
  SubagentStart: () => eventWith({}),
  UserPromptSubmit: () => eventWith({ prompt: z.string(), source: z.string().optional() }),
  PreToolUse: ofCall,
  PreSkillShellCommand: ofCall,
  PostToolUse: ofCall,
  PostToolUseFailure: ofCall,
  Stop: () => eventWith({ stop_hook_active: z.boolean().default(false), session_crons: z.unknown().optional() }),
};

export type EventName = keyof typeof EVENTS;
export type HookEvent<Name extends EventName = EventName> = {
  [Each in Name]: { readonly hook_event_name: Each } & z.output<ReturnType<(typeof EVENTS)[Each]>>;
}[Name];
export type CallEvent = HookEvent<"PreToolUse" | "PreSkillShellCommand" | "PostToolUse" | "PostToolUseFailure">;

export const isBeforeCall = (event: HookEvent): event is HookEvent<"PreToolUse" | "PreSkillShellCommand"> =>
  event.hook_event_name === "PreToolUse" || event.hook_event_name === "PreSkillShellCommand";

/** Whether a call goes on after it has reported. */
export const isInBackground = ({ tool_response }: CallEvent, line = ""): boolean =>
  Boolean(fieldsOf(tool_response).backgroundTaskId) || /(?<![&>|])&(?![&>])/.test(line);

/** The event that a host sent, or `undefined` for one that the hooks have no use for. */
export function parseEvent(input: unknown): HookEvent | undefined {
  const { hook_event_name } = parse(z.object({ hook_event_name: z.string() }), input, "the hook's event");
  if (!Object.hasOwn(EVENTS, hook_event_name)) return undefined;
  const fields = parse(EVENTS[hook_event_name as EventName](), input, `the ${hook_event_name} event`);
  return { ...fields, hook_event_name } as HookEvent;
}
