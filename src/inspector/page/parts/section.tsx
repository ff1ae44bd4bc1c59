import { type ButtonHTMLAttributes, type ComponentChildren, createContext } from "preact";
import { useState } from "preact/hooks";
import { figure } from "../../present/text.js";
import type { Portion } from "../../read/cards.js";
import { hrefOf, most, type Route, usePage } from "../state.js";

export const Button = ({ label, ...rest }: { label: string } & ButtonHTMLAttributes) => (
  <button type="button" {...rest}>
    {label}
  </button>
);

/** A button that changes some fields of the address. */
export const LinkButton = ({ label, to }: { label: string; to: Route }) => (
  <a class="button" href={hrefOf({ ...usePage().route, ...to })}>
    {label}
  </a>
);

/** With a `count` of 0 it says `ifNone`. If it has no such words, it is not shown. */
export function Section(props: {
  title: string;
  count?: number | string;
  ifNone?: string;
  children?: ComponentChildren;
}) {
  const { title, count, ifNone, children } = props;
  if (count === 0 && !ifNone) return null;
  return (
    <section class="section" aria-label={title} tabIndex={-1}>
      <header class="bar">
        <h2>{title}</h2>
        {count ? <span class="count">{typeof count === "number" ? figure(count) : count}</span> : null}
      </header>
      {count === 0 && <p class="quiet">{ifNone}</p>}
      {children}
    </section>
  );
}

export interface ListProps<T> {
  of: Portion<T> | readonly T[];
  /** How many to show before the person asks for more. */
  first?: number;
  class?: string;
}

const MORE_AT_ONCE = 500;

/** An entry's place in its list. */
export const PlaceInList = createContext(0);

function keyOf(value: object, at: number): string | number {
  if (!("id" in value)) return at;
  return "pinnedVersion" in value ? `${value.pinnedVersion} ${value.id}` : `id ${value.id}`;
}

/** Entries are keyed by id where they have one, so what was typed into one never moves to its neighbour. */
export function List<T extends object>(props: ListProps<T> & { children(value: T, at: number): ComponentChildren }) {
  const { of, first = 8, class: look = "rows", children } = props;
  const { shown: brought, total } = "total" in of ? of : { shown: of, total: of.length };
  const [wanted, setWanted] = useState(0);
  const shown = brought.slice(0, Math.max(first, wanted));
  const [left, more] = [total - shown.length, Math.min(total - shown.length, MORE_AT_ONCE)];
  const showMore = (): void => {
    setWanted(shown.length + MORE_AT_ONCE);
    if (shown.length + more > brought.length) most.value = Math.max(most.value, shown.length + MORE_AT_ONCE);
  };
  if (total === 0) return null;
  return (
    <>
      <ul class={look}>
        {shown.map((value, at) => (
          <li key={keyOf(value, at)} {...(look.startsWith("cards") && { class: "box", tabIndex: -1 })}>
            <PlaceInList value={at}>{children(value, at)}</PlaceInList>
          </li>
        ))}
      </ul>
      {more > 0 && (
        <Button
          class="plain"
          label={`Show ${figure(more)} more${more < left ? ` of ${figure(left)}` : ""}`}
          onClick={showMore}
        />
      )}
    </>
  );
}

export const Problem = ({ error }: { error?: { readonly message: string } }) =>
  error && (
    <p class="callout bad" role="alert">
      {error.message}
    </p>
  );
