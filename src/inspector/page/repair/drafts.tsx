// What a person has typed and not applied. It is kept outside the page's parts, so that looking elsewhere loses none.
import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";
import { AboutItem, Button, Long } from "../parts/index.js";
import { usePage } from "../state.js";
import type { Nameable } from "../words.js";

export type FormFields = Readonly<Record<string, unknown>>;

interface FormDraft {
  /** The label of the action that opened the form. */
  readonly label: string;
  /** The position that the person was looking at then. */
  readonly seen: number;
  readonly fields: FormFields;
  /** The item whose panel the form is in. */
  readonly item?: Nameable;
  readonly isOffPage?: boolean;
}

/** By subject, such as `panel of rollout`. */
export const drafts = signal<ReadonlyMap<string, FormDraft | undefined>>(new Map());

export function keepDraft(subject: string, draft?: FormDraft): void {
  drafts.value = new Map(drafts.value).set(subject, draft);
}

/** The form that is open for a subject. `isOffered` says whether its card still has a form of that label. */
export function useDraft(subject: string, isOffered: (label: string) => boolean) {
  const { seen } = usePage();
  const draft = drafts.value.get(subject);
  const update = (change: (draft: FormDraft) => Partial<FormDraft>): void => {
    const latest = drafts.peek().get(subject);
    if (latest) keepDraft(subject, { ...latest, ...change(latest) });
  };
  const isOpen = draft !== undefined && isOffered(draft.label);
  useLayoutEffect(() => {
    if (!isOpen) return undefined;
    update(() => ({ isOffPage: false }));
    return () => update(() => ({ isOffPage: true }));
  }, [subject, isOpen]);
  if (!isOpen) return undefined;
  return {
    ...draft,
    /** The ledger has moved on since the form was opened. */
    isBehind: draft.seen < seen,
    set: (more: FormFields) => update(({ fields }) => ({ fields: { ...fields, ...more } })),
    /** The person has read what changed meanwhile. */
    catchUp: () => update(() => ({ seen })),
    close: () => keepDraft(subject),
  };
}

export const OpenForm = createContext<ReturnType<typeof useDraft>>(undefined);

export const useForm = () => useContext(OpenForm) as NonNullable<ReturnType<typeof useDraft>>;

export function useField<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const { fields, set } = useForm();
  return [(fields[name] as Value | undefined) ?? initial, (value) => set({ [name]: value })];
}

/** Leads back to the panels where the person has left words, and shows those that were typed on a card which has gone. */
export function UnappliedDrafts() {
  const { route, writer } = usePage();
  return [...drafts.value].map(([subject, draft]) => {
    if (!writer || !draft || Object.keys(draft.fields).length === 0) return null;
    const { item, label, fields, isOffPage } = draft;
    const typed = [fields.text, fields.reason, fields.result].filter(Boolean).join("\n");
    const says = "is kept, and not applied yet.";
    if (item)
      return (
        item.id !== route.item && (
          <AboutItem key={subject} class="callout open" lead="Your change to" card={item} says={says} />
        )
      );
    if (!isOffPage || !typed || route.item !== undefined) return null;
    return (
      <section key={subject} class="callout doubt stack" aria-label="Not applied">
        “{label.replace("…", "")}” ({subject}) was not applied, and its card is no longer here. History shows whether
        someone else has dealt with it. You had typed:
        <Long as="blockquote" text={typed} />
        <Button label="Discard" onClick={() => keepDraft(subject)} />
      </section>
    );
  });
}
