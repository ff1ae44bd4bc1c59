import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { outranks } from "../../../core/model/authority.js";
import type { Authority, Command } from "../../../index.js";
import { Button, ImpactView, Problem, tallyOf } from "../parts/index.js";
import { type DoneText, dismissOutcome, foreseen, go, usePage, useQuery, useWrite } from "../state.js";
import { type FormFields, useField, useForm } from "./drafts.js";
import { Cancel, CheckField, TextField } from "./fields.js";

/** A write that a person is about to make. */
export interface Decision {
  /** A function makes them from the form's fields, and throws what is wrong with those. */
  readonly commands?: readonly Command[] | ((fields: FormFields) => readonly Command[]);
  /** In the place of commands. */
  readonly rewindTo?: number;
  /** Other items that the commands were made in view of. The write is refused if one has changed. */
  readonly read?: readonly string[];
  readonly done: DoneText;
  /** What it means, for the top of the form. */
  readonly note?: string;
  /** The form's fields, and whatever else there is to read first. */
  readonly children?: ComponentChildren;
  /** There are words to type, so no preview comes until one is asked for. From then on it follows them. */
  readonly isTyped?: boolean;
  /** Something to deal with first. It stands in the place of the preview. */
  readonly obstacle?: ComponentChildren;
  /** The item's authority. If the person's is higher, they are offered to make the change their own. */
  readonly authority?: Authority;
  /** On the button that writes. */
  readonly verb?: string;
}

export const since = (seen: number, commands: readonly Command[]) => ({
  seen,
  commands: commands.map((command) => ({ ...command, ifSeq: seen })),
});

const TOO_EARLY = { message: "Not applied: this preview came after your click. Read it, and click again." };

/** A reason, what the commands would do, kept fresh while others write, and the choice. */
function Preview({
  commands,
  rewindTo,
  read,
  done,
  authority,
  verb = "Apply",
}: Decision & { commands: readonly Command[] }) {
  const { writer, route } = usePage();
  const { seen, fields, isBehind: isOvertaken, close, catchUp } = useForm();
  const reason = String(fields.reason ?? "").trim() || undefined;
  const notes = { ...(reason && { reason }), ...(fields.own === true && { authority: writer?.authority }) };
  const noted = commands.map((command) => ({ ...command, ...notes }));
  const change = rewindTo === undefined ? { ...since(seen, noted), read } : { rewindTo, seen, reason };
  const {
    write,
    isBusy,
    error: refusal,
    forget,
  } = useWrite(() => {
    close();
    // A rewind leads back to the present.
    if (rewindTo !== undefined) go(route);
  });
  const { data, error, isBehind } = useQuery("preview", isBusy ? undefined : change);
  const impact = data && !data.isIdle && !error ? data.impact : undefined;
  const isReady = impact !== undefined && !isBehind;
  useEffect(() => {
    // What the last write did would pass for what this one would do.
    if (data) dismissOutcome();
    foreseen.value = error ? undefined : data?.repair;
    return () => (foreseen.value = undefined);
  }, [data, error]);

  // A click that comes while the preview is on its way waits for it, and counts if it shows what the person saw.
  const offer = JSON.stringify([change, impact]);
  const [clicked, setClicked] = useState<string>();
  const [refused, setRefused] = useState<string>();
  useEffect(() => {
    if (!clicked || isBehind) return;
    setClicked(undefined);
    setRefused(isReady && clicked !== offer ? offer : undefined);
    if (isReady && clicked === offer) write(done, change);
  }, [clicked, isBehind]);

  const problem = refusal ?? error;
  const canCatchUp = isOvertaken && (problem?.code === "conflict" || problem?.code === "unsupported");
  const goOn = (): void => {
    forget();
    catchUp();
  };
  return (
    <>
      <TextField name="reason" label="Reason (optional)" />
      {writer && authority && outranks(writer.authority, authority) && (
        <CheckField name="own" label="Make it my own, so that an agent cannot overwrite it" />
      )}
      <section aria-label="What would happen" aria-live="polite">
        {!data && !error && <p class="quiet">{isBusy ? "Applying…" : "Working it out…"}</p>}
        {data?.isIdle && !error && <p class="callout out">This would change nothing, so there is nothing to apply.</p>}
        {impact && <ImpactView impact={impact} isForeseen />}
      </section>
      <Problem error={problem ?? (refused === offer ? TOO_EARLY : undefined)} />
      <div class="decide bar wrap">
        {canCatchUp && <Button label="Preview it on what it says now" onClick={goOn} />}
        {!canCatchUp && (
          <Button class="primary" label={verb} aria-disabled={!isReady} onClick={() => setClicked(offer)} />
        )}
        <Cancel />
        {/* This bar stays in view when the preview does not. */}
        <span class="note">{(isReady && tallyOf(impact).join(", ")) || "Nothing is written until then."}</span>
      </div>
    </>
  );
}

function commandsIn({ commands = [] }: Decision, fields: FormFields): { commands?: readonly Command[]; error?: Error } {
  try {
    return { commands: typeof commands === "function" ? commands(fields) : commands };
  } catch (error) {
    return { error: error as Error };
  }
}

/** Every form: its fields, and then a preview, once there is something to write. */
export function Decide(decision: Decision) {
  const { note, children, isTyped, obstacle, rewindTo } = decision;
  const { fields } = useForm();
  const [isAsked, setAsked] = useField("previewed", !isTyped);
  const { commands = [], error } = isAsked && !obstacle ? commandsIn(decision, fields) : {};
  const isPreviewed = commands.length > 0 || rewindTo !== undefined;
  const preview = (event: Event): void => {
    event.preventDefault();
    setAsked(true);
  };
  return (
    <>
      <form class="stack" onSubmit={preview}>
        {note && <p class="quiet">{note}</p>}
        {children}
        <Problem error={error} />
        {obstacle}
        {!isPreviewed && !obstacle && (
          <div class="bar">
            {isTyped && <Button type="submit" class="primary" label="Preview" />}
            <Cancel />
          </div>
        )}
      </form>
      {isPreviewed && <Preview {...decision} commands={commands} />}
    </>
  );
}
