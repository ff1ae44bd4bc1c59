// Every tool that a model can be given, and what it is told of each. A host offers those that it has an answer for.
import * as z from "zod";
import { type Command, schemaOf } from "../../core/model/commands.js";
import * as field from "../../core/model/fields.js";

/** Rules arrive word for word or not at all, so a brief is refused where other answers are cut. */
export const MOST_BRIEF_TOKENS = 20_000;

const scope = z.record(z.string(), z.union([z.string(), z.array(z.string())]));
const seen = field.seq.optional().describe("The seq of the last result that you read.");
const support = z.union([z.string(), z.looseObject({})]);
const briefed = z.string().describe("An id from the brief");
const entries = z.array(z.string().trim().min(1).max(300)).max(100).optional();
const OPS = ["record", "put", "revise", "reaffirm", "justify", "retract", "dispute", "confirm", "rewind"] as const;

/** Plainer shapes for the fields whose full schema is long, or has none in JSON. */
const PLAIN: Record<string, z.ZodType> = {
  data: z.unknown(),
  input: z.unknown(),
  result: z.unknown(),
  scope,
  reliesOn: z.array(support),
  supports: z.array(z.array(support)),
  supersedes: z.array(z.string()),
  about: z.string(),
  contradicts: z.array(z.string()),
  after: z.array(z.string()),
  expiresAt: z.string(),
  cost: z.record(z.string(), z.number()),
  probe: z.object({
    type: z.enum(["file", "tree", "git"]),
    path: z.string().optional(),
    globs: z.array(z.string()).optional(),
    ref: z.string().optional(),
  }),
};

/** `only` says that a tool replaces and clears nothing. MCP calls any other destructive, though history keeps it all. */
const tool = <Shape extends z.ZodRawShape>(description: string, takes: Shape, only?: "reads" | "adds") => ({
  description,
  takes,
  only,
  isCommand: false,
});

/** A tool that is one command. `hints` names some of its fields, each with what a model should know about it. */
function command(op: Command["op"], description: string, hints: Record<string, string>, only?: "adds") {
  const shape = schemaOf(op)?.shape as Record<string, z.ZodType>;
  const fields = Object.entries(hints).map(([name, hint]) => {
    const schema = PLAIN[name]?.optional() ?? shape[name];
    return [name, hint ? schema.describe(hint) : schema];
  });
  return {
    ...tool<Record<string, z.ZodType>>(description, { ...Object.fromEntries(fields), seen }, only),
    isCommand: true,
  };
}

export const TOOLS = {
  resume: tool(
    "Call this first in a session, and after any interruption or loss of context. It looks again at the files behind what was recorded, and lists what others corrected, the work to redo (agenda), actions that may have happened (inDoubt) and criteria still unmet.",
    {},
    "adds",
  ),
  brief: tool(
    "Get what you must work by now: every rule in force word for word, the criteria, what is reopened or in doubt, and as much else as fits (omitted counts the rest). Call it when you start, before a large step, and when a result lists unread. It overrides anything older in your context.",
    {
      maxTokens: field.seq.optional().describe(`At most ${MOST_BRIEF_TOKENS}. Default: the rules, and 4000 more.`),
      scope: scope.optional().describe("Leave out what applies only elsewhere."),
    },
    "reads",
  ),
  record: command(
    "record",
    `Record something that later work will rest on, as soon as you find it out, assume it, decide it or make it. One claim per item.
To choose reliesOn, ask of each earlier item: if that changed, would I have to look at this again? List those, rules included, and not all that you happened to read. An item with no reliesOn is never reopened.
To meet a criterion, record the evidence (a test run, with a tree probe), then an item that relies on it and has answers.`,
    {
      id: "A short name that stays, such as db-choice.",
      kind: "observation: what you saw. assumption: not checked. decision: what you chose. artifact: what you made. instruction: a standing rule. criterion: what done means. question: still open. effect: an outside action already taken (for one to come, use intend).",
      text: "What it says, complete enough to be read without this conversation.",
      data: "Any JSON that goes with the text.",
      reliesOn:
        'Ids that are all needed. {"all":{"kind":"instruction"}} (or by prefix or scope) is every such item, and there being no others; {"unless":"ID"} holds while ID is missing or withdrawn.',
      supports: 'In place of reliesOn, for reasons that each suffice: [["a","b"],["c"]] is (a and b) or c.',
      answers: "The criterion or question that this meets.",
      supersedes: "Ids that this replaces.",
      about: "Its subject, such as price:LH401. Items that differ on one subject conflict.",
      contradicts: "Ids that cannot be right if this is.",
      after: "For a criterion or question: those best met first.",
      scope: 'Where it applies, such as {"env":"prod"}; not what it says. Leave out for everywhere.',
      force: "For an instruction. Default: must.",
      probe: "How resume can tell that it changed: a file, a tree of files, or a git ref, inside the project.",
      expiresAt: "ISO time after which it is in doubt.",
      unverified: "Hold it as doubtful until confirmed.",
      pinned: "Put it in every brief.",
      source: "The file, URL or message that it came from.",
    },
  ),
  revise: command(
    "revise",
    `Change an item that turned out wrong, or that you have redone. Only the fields you give are replaced. The result's reopened lists, in order, the work to look at again; leave all other work alone.
When the user changes one of their rules, call this too: it becomes a proposal that they approve, and until then the old rule binds you.`,
    {
      id: "",
      text: "",
      data: "",
      reliesOn: "Give it only if the grounds have changed.",
      supports: "",
      scope: "",
      force: "",
      about: "",
      contradicts: "",
      after: "",
      material: "false for a change of wording alone, which reopens nothing.",
      reason: "Why it changed.",
    },
  ),
  reaffirm: command(
    "reaffirm",
    "Say that you have looked at a reopened item (or a stale effect) again, and that it is still right. Call why first, to read what changed. The work that rests on it comes back with it.",
    { id: "", reliesOn: "Give it only if the grounds have changed.", supports: "", reason: "Why it still holds." },
  ),
  ledger_correct: tool(
    "Call this first when the user changes or takes back a value or a rule, or turns down what you chose. It says which work rested on the old one.",
    {
      was: z.string().describe("Their earlier words, exactly and as few as will do. Or the id of a rule or a call"),
      now: z.string().describe("Their later words, exactly as typed"),
      withdraws: z.boolean().nullish().describe("True if those lift the rule, and put nothing in its place"),
    },
  ),
  ledger_rule: tool(
    "Keeps a constraint that the user has laid down, or says what a rule of theirs forbids.",
    {
      words: z.string().describe("Their sentence, exactly, as they typed it or as an instruction file has it"),
      lasts: z
        .enum(["session", "always"])
        .nullish()
        .describe("always, if they typed it and mean it for later sessions too"),
      forbids: z
        .strictObject({
          paths: entries.describe('Not to be changed, as in .gitignore, from the folder of the file: "gen/"'),
          commands: entries.describe(
            'Not to be run: first words, and options in any order. "git push --force" also catches -f, "--force*" any option that begins so, and "pip" also pip3. "!ENTRY" is an exception',
          ),
        })
        .nullish()
        .describe("Adds to what the user is asked about before a call"),
    },
    "adds",
  ),
  reviewed: tool(
    "Say that you have looked at all the work that a change left listed, and that what you did not redo is still right. Never call it without looking.",
    { rule: field.id.describe("The changed rule or file, as you were told it"), seen },
  ),
  why: tool(
    "Read an item, with why it holds or what broke it. Call it before you repair reopened work or overrule a decision. The item comes first; each id under because has an entry of its own, and was holds the wording that has since changed.",
    { id: field.id, offset: field.seq.optional().describe("Entries to skip, to read on where a result was cut.") },
    "reads",
  ),
  search: tool(
    "Find items by words, in all of history: to get an id, or to see whether something was settled before. A hit must have every word. One that is outdated, retracted or superseded is history: do not act on it.",
    { words: z.string(), limit: field.ordinal.max(100).optional() },
    "reads",
  ),
  apply: tool(
    `Make several changes at once, all or nothing, or one that has no tool of its own. Each command is {op, id, reason?, ...}.
record, revise, reaffirm: the fields of those tools. put: record, or revise if the id exists. retract: it is no longer true or wanted. dispute: you doubt it. confirm: undo a doubt or a retraction. justify: add reliesOn as one more reason that suffices alone.
Alone, {op: "rewind", to: SEQ, reason} gives up all work since that seq. Files and actions stay.`,
    {
      commands: z.array(z.looseObject({ op: z.enum(OPS), id: z.string().optional() })),
      dryRun: z.boolean().optional().describe("Only report what it would reopen."),
      seen,
    },
  ),
  intend: command(
    "intend",
    "Call this before an outside action that must not happen twice: a payment, a message, a deploy. Act only if the result has proceed: true, then call settle. It stops you if the action is done already, may have happened, or rests on something that no longer holds.",
    {
      id: "From the action's place in the work, such as invoice:acme:2026-12, so that you would choose the same id after losing your memory. Never random.",
      text: "What you are about to do.",
      reliesOn: "The decisions and rules that make it right.",
      input: "Its arguments.",
      scope: "",
      cost: 'Charged to budgets first, such as {"usd":2}.',
      idempotent: "true only if doing it twice is harmless.",
    },
    "adds",
  ),
  settle: command(
    "settle",
    "Say what became of an action: right after you take it, or once you have found out about one that is in doubt. Never guess.",
    {
      id: "",
      phase:
        "done: it happened. failed: you are sure that it did not. in-doubt: you cannot tell, as after a timeout. compensated: it was undone.",
      result: "What it returned, such as a receipt.",
      error: "",
      fence: "As intend gave it.",
    },
  ),
  handoff: tool(
    "Call this before you delegate to another agent, and put the result's text in its prompt unchanged. That holds the task, every rule that binds it, and what was done already. If any of it changes later, this handoff is reopened: call again, and send the new text.",
    {
      id: field.id.describe("A name for this delegation. Use it again to renew it."),
      task: z.string(),
      for: z.array(field.id).optional().describe("The ids that the task is about. What they rest on goes too."),
      scope: scope.optional(),
      to: field.id.optional().describe("Who receives it."),
      budget: z.record(z.string(), field.amount).optional().describe("Its share of each budget."),
      seen,
    },
  ),
  complete: tool(
    "Call this before you tell the user that the work is finished. It fails, saying what is left, unless every criterion is met, nothing is reopened, and no action is in doubt or stale.",
    {},
    "adds",
  ),
  ledger_why: tool("Says what an item relies on, and what has changed.", { id: briefed }, "reads"),
  ledger_reaffirm: tool(
    "Keeps reopened, stale or listed work that is still right. Given a change, it keeps all that is listed for it.",
    { id: briefed, reason: z.string().describe("Why it is still right") },
  ),
  ledger_withdraw: tool(
    "Drops work that you have redone or told the user is out of date, or notes that you have undone an action. Given a change, it drops all that it reopened. It changes nothing outside.",
    { id: briefed, reason: z.string().describe("Why. For an action, name the tool whose result shows it undone") },
  ),
};

export type ToolName = keyof typeof TOOLS;
export type InputOf<Name extends ToolName> = z.output<z.ZodObject<(typeof TOOLS)[Name]["takes"]>>;

/** How a host answers some of the tools. */
export type ToolAnswers<Context, Answer> = {
  readonly [Name in ToolName]?: (input: InputOf<Name>, context: Context) => Answer | Promise<Answer>;
};

/** Every character is paid for on each model call, and no model comes near the limits of a field. */
export function jsonSchemaOf(input: z.ZodObject): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      for (const key of ["minLength", "maxLength", "propertyNames"] as const) delete jsonSchema[key];
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return schema;
}
