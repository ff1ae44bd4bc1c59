import { useEffect, useRef, useState } from "preact/hooks";
import type { Command } from "../../../index.js";
import { FORCES } from "../../../model/item.js";
import type { Detail } from "../../read/detail.js";
import type { Facts } from "../../read/source.js";
import { ImpactView } from "../parts/impact.js";
import { Problem, Section } from "../parts/section.js";
import { Long } from "../parts/text.js";
import { useAnswer, useSession, useWrite } from "../session.js";
import { pretty } from "../words.js";

type Props = { detail: Detail; close(): void };

interface PreviewProps {
  command: Command;
  done: string;
  seen: number;
  close(): void;
}

/** What a command would do, kept fresh while others write, and the choice to apply it. */
function Preview({ command, done, seen, close }: PreviewProps) {
  const { foresee } = useSession();
  const { write, isBusy, error: refusal } = useWrite(seen, close);
  const { data, error, isBehind } = useAnswer("preview", isBusy ? undefined : { commands: [command], seen });
  useEffect(() => {
    foresee(error ? undefined : data?.repair);
    return () => foresee(undefined);
  }, [data, error]);
  return (
    <Section title="What would happen">
      <div aria-live="polite">
        {!data && !error && <p class="quiet">{isBusy ? "Applying…" : "Working it out…"}</p>}
        {data && !error && <ImpactView impact={data.impact} isForeseen />}
      </div>
      <Problem message={refusal ?? error} />
      <div class="actions decide">
        <button
          type="button"
          class="primary"
          disabled={isBusy || isBehind || Boolean(error)}
          onClick={() => write(done, command)}
        >
          Apply
        </button>
        <button type="button" onClick={close}>
          Cancel
        </button>
        <span class="note">Nothing is written until then.</span>
      </div>
    </Section>
  );
}

export function Retract({ detail: { item, seq }, close }: Props) {
  const [reason, setReason] = useState("");
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);
  const command = { op: "retract", id: item.id, ifSeq: seq, reason: reason || undefined } as const;
  return (
    <>
      <Section title="What if it were retracted?">
        <p class="content">
          <Long text={item.text} />
        </p>
        <label>
          Reason (optional)
          <input ref={field} value={reason} onInput={(event) => setReason(event.currentTarget.value)} />
        </label>
      </Section>
      <Preview command={command} done={`Retracted ${item.id}`} seen={seq} close={close} />
    </>
  );
}

/** Only the fields that the person touched: a text area rewrites line ends, which would pass for a change. */
function revisionOf(form: HTMLFormElement, item: Facts, ifSeq: number): Command {
  const fields = form.elements as unknown as Record<string, HTMLInputElement | undefined>;
  const edited = (name: string): string | undefined => {
    const { value, defaultValue } = fields[name] ?? {};
    return value === defaultValue?.replace(/\r\n?/g, "\n") ? undefined : value;
  };
  const json = (name: string, blank: unknown) => {
    const text = edited(name);
    try {
      return text === undefined ? undefined : text.trim() ? JSON.parse(text) : blank;
    } catch (error) {
      throw new Error(`The ${name} is not JSON. ${(error as Error).message}`);
    }
  };
  return {
    op: "revise",
    id: item.id,
    ifSeq,
    text: edited("text"),
    data: json("data", null),
    scope: json("scope", {}),
    force: fields.force?.value as Facts["force"],
    material: fields.wording?.checked ? false : undefined,
    reason: edited("reason"),
  };
}

export function Edit({ detail: { item, seq }, close }: Props) {
  const [{ command, error }, setDraft] = useState<{ command?: Command; error?: string }>({});
  const text = useRef<HTMLTextAreaElement>(null);
  useEffect(() => text.current?.focus(), []);
  const preview = (event: Event): void => {
    event.preventDefault();
    try {
      setDraft({ command: revisionOf(event.currentTarget as HTMLFormElement, item, seq) });
    } catch (problem) {
      setDraft({ error: (problem as Error).message });
    }
  };
  return (
    <>
      <Section title="What if it said this?">
        <form class="stack" onSubmit={preview} onInput={() => setDraft({})}>
          <label>
            Text
            <textarea ref={text} name="text" rows={3} defaultValue={item.text} />
          </label>
          <label>
            Reason (optional)
            <input name="reason" />
          </label>
          <details open={item.data !== undefined}>
            <summary>More fields</summary>
            {item.force && (
              <label>
                Force
                <select name="force">
                  {[item.force, ...FORCES.filter((force) => force !== item.force)].map((force) => (
                    <option key={force}>{force}</option>
                  ))}
                </select>
              </label>
            )}
            <label>
              Data, as JSON
              <textarea name="data" class="code" rows={3} defaultValue={pretty(item.data)} />
            </label>
            <label>
              Scope, as JSON
              <input name="scope" class="code" defaultValue={JSON.stringify(item.scope)} />
            </label>
            <label class="check">
              <input type="checkbox" name="wording" /> Only the wording changes, so reopen nothing
            </label>
          </details>
          <Problem message={error} />
          <div class="actions">
            <button type="submit" class={command ? undefined : "primary"}>
              Preview
            </button>
            {!command && (
              <button type="button" onClick={close}>
                Cancel
              </button>
            )}
          </div>
        </form>
      </Section>
      {command && <Preview command={command} done={`Revised ${item.id}`} seen={seq} close={close} />}
    </>
  );
}
