import type { ComponentChildren, Ref } from "preact";
import { useId, useState } from "preact/hooks";
import type { Some } from "../../read/cards.js";
import { figure } from "../words.js";

interface SectionProps {
  title: string;
  count?: number;
  box?: Ref<HTMLElement>;
  children: ComponentChildren;
}

export function Section({ title, count, box, children }: SectionProps) {
  const id = useId();
  return (
    <section class="section" aria-labelledby={id} ref={box}>
      <header>
        <h2 id={id}>{title}</h2>
        {count ? <span class="count">{figure(count)}</span> : null}
      </header>
      {children}
    </section>
  );
}

interface ListProps<T> {
  of: Some<T>;
  /** How many to show before the person asks for more. */
  first?: number;
  class?: string;
  children(value: T, at: number): ComponentChildren;
}

/** Entries are keyed by id where they have one, so what was typed into one never moves to its neighbour. */
export function List<T extends object>({ of, first = 8, class: look = "rows", children }: ListProps<T>) {
  const [isOpen, setOpen] = useState(false);
  const shown = isOpen ? of.shown : of.shown.slice(0, first);
  if (of.total === 0) return null;
  return (
    <>
      <ul class={look}>
        {shown.map((value, at) => (
          <li key={"id" in value ? `id ${value.id}` : at}>{children(value, at)}</li>
        ))}
      </ul>
      {shown.length < of.shown.length ? (
        <button type="button" class="plain" onClick={() => setOpen(true)}>
          Show {of.shown.length - shown.length} more
        </button>
      ) : (
        of.total > shown.length && <p class="quiet">and {figure(of.total - shown.length)} more</p>
      )}
    </>
  );
}

export function Problem({ message }: { message?: string }) {
  return message ? (
    <p class="callout bad" role="alert">
      {message}
    </p>
  ) : null;
}
