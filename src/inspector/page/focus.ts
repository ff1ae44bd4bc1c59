import { useEffect, useRef } from "preact/hooks";

/** Where the keyboard can go on from: the card that takes this one's place, or else whatever held the element. */
function heirsOf(element: Element): HTMLElement[] {
  const heirs: (Element | null)[] = [];
  for (let holder = element.parentElement; holder; holder = holder.parentElement) {
    heirs.push(holder);
    if (holder.matches("li")) heirs.push(holder.nextElementSibling, holder.previousElementSibling);
  }
  return heirs.filter((heir): heir is HTMLElement => heir?.hasAttribute("tabindex") ?? false);
}

/** When the focused element goes away, as a button does once it has done its work, the focus stays nearby. */
export function useLastingFocus(): void {
  useEffect(() => {
    let last: { element: Element; heirs: HTMLElement[] } | undefined;
    const note = ({ target }: Event): void => {
      last = { element: target as Element, heirs: heirsOf(target as Element) };
    };
    const changes = new MutationObserver(() => {
      if (!last || last.element.isConnected || document.activeElement !== document.body) return;
      last.heirs.find((heir) => heir.isConnected)?.focus({ preventScroll: true });
    });
    changes.observe(document.body, { childList: true, subtree: true });
    addEventListener("focusin", note);
    return () => {
      changes.disconnect();
      removeEventListener("focusin", note);
    };
  }, []);
}

/** Closing an item's panel leads back to where it was picked, which on a phone may be far down the page. */
export function useWayBack(item: string | undefined): void {
  const picked = useRef<HTMLElement>(undefined);
  useEffect(() => {
    if (item !== undefined) return;
    if (picked.current?.isConnected) picked.current.focus();
    picked.current = undefined;
  }, [item]);
  useEffect(() => {
    const note = ({ target }: Event): void => {
      const link = (target as Element).closest<HTMLElement>("a, button");
      if (link?.closest(".top-bar")) picked.current = undefined;
      else if (link?.matches("nav a, .run a")) picked.current = link;
    };
    addEventListener("click", note, { capture: true });
    return () => removeEventListener("click", note, { capture: true });
  }, []);
}
