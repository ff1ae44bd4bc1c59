import type { ComponentChildren } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Command } from "../../../index.js";
import type { TroubledCard } from "../../read/members.js";
import { Button, PlaceInList, Problem } from "../parts/index.js";
import { freshWrites, go, HOLD_MS, selecting, usePage, useWrite } from "../state.js";
import type { Nameable } from "../words.js";
import { Decide, type Decision, since } from "./decide.js";
import { drafts, keepDraft, OpenForm, useDraft } from "./drafts.js";

/** A button. One whose label ends in "…" opens a form, and any other writes its commands at once. */
export type RepairButton = { readonly label: string; readonly hint?: string; readonly isPrimary?: boolean } & (
  | Decision
  /** A form that decides for itself what to write. */
  | { readonly form: ComponentChildren }
  /** The form of this label in an item's panel. A card can leave its list at any moment, and would take the words along. */
  | { readonly inPanelOf: Nameable }
);

/** True for a moment after `shown` changes, since a click may then be meant for what was there before. */
function useHold(shown: unknown): boolean {
  const [isHeld, setHeld] = useState(false);
  const last = useRef(shown);
  useLayoutEffect(() => {
    if (last.current === shown) return;
    last.current = shown;
    setHeld(true);
    const timer = setTimeout(() => setHeld(false), HOLD_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return isHeld;
}

export const panelOf = (id: string): string => `panel of ${id}`;

export interface ActionsProps {
  /** Names the draft of whichever form is opened here. */
  subject: string;
  of: readonly (RepairButton | false | undefined)[];
  /** What a click would accept. The buttons wait a moment when another writer changes it. */
  card?: Nameable & Partial<TroubledCard>;
}

export function Actions({ subject, of, card }: ActionsProps) {
  const { writer, route, seen } = usePage();
  const actions = of.filter((action) => action !== false && action !== undefined);
  const accepted = card?.causes?.shown.map(({ id, version }) => [id, version]);
  const shown = JSON.stringify([useContext(PlaceInList), card?.version, accepted, actions[0]?.label]);
  const isHeld = useHold(shown) || freshWrites.value > 0;
  const { write, isBusy, error, forget } = useWrite();
  const form = useDraft(subject, (wanted) => actions.some((each) => each.label === wanted && !("inPanelOf" in each)));
  const box = useRef<HTMLDivElement>(null);
  const wasPressed = useRef(false);
  useEffect(() => {
    if (wasPressed.current) box.current?.querySelector<HTMLElement>("textarea, input")?.focus();
    wasPressed.current = false;
  });
  if (!writer || actions.length === 0) return null;

  const press = (action: RepairButton): void => {
    const blank = { label: action.label, seen, fields: {} };
    if ("inPanelOf" in action) {
      const item = action.inPanelOf;
      // Words that are waiting there already come first.
      if (!drafts.value.get(panelOf(item.id))) keepDraft(panelOf(item.id), { ...blank, item });
      go(selecting(route, item.id));
    } else if ("form" in action || action.label.endsWith("…")) {
      wasPressed.current = true;
      forget();
      keepDraft(subject, { ...blank, item: card && subject === panelOf(card.id) ? card : undefined });
    } else if (!isHeld) write(action.done, since(seen, action.commands as Command[]));
  };
  const opened = actions.find(({ label }) => label === form?.label);
  const title = form?.label.replace("…", "");
  return (
    <div class="doing stack" tabIndex={-1} ref={box}>
      {opened ? (
        <section class="form stack box" aria-label={title}>
          <h3>{title}</h3>
          <OpenForm value={form}>{"form" in opened ? opened.form : <Decide {...(opened as Decision)} />}</OpenForm>
        </section>
      ) : (
        <div class="bar wrap">
          {actions.map((action) => (
            <Button
              key={action.label}
              label={action.label}
              class={action.isPrimary ? "primary" : undefined}
              title={action.hint}
              // Not `disabled`, which would take the focus from it.
              aria-disabled={!action.label.endsWith("…") && (isBusy || isHeld)}
              onClick={() => press(action)}
            />
          ))}
        </div>
      )}
      <Problem error={error} />
    </div>
  );
}
