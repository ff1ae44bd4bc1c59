/** Where the keyboard can go on from: the card that takes this one's place, or else whatever held the element. */
function heirsOf(element: Element): HTMLElement[] {
  const heirs: (Element | null)[] = [];
  for (let holder = element.parentElement; holder; holder = holder.parentElement) {
    heirs.push(holder);
    if (holder.matches("li")) heirs.push(holder.nextElementSibling, holder.previousElementSibling);
  }
  return heirs.filter((heir): heir is HTMLElement => heir?.hasAttribute("tabindex") ?? false);
}

/** The link by which the open item was picked. */
let picked: HTMLElement | undefined;

/** When the focused element goes away, as a button does once it has done its work, the focus stays nearby. */
export function keepFocusNearby(): void {
  let last: { element: Element; heirs: HTMLElement[] } | undefined;
  addEventListener("focusin", ({ target }) => {
    last = { element: target as Element, heirs: heirsOf(target as Element) };
  });
  addEventListener("click", ({ target }) => {
    const link = (target as Element).closest<HTMLElement>("a, button");
    if (link?.closest(".top-bar")) picked = undefined;
    else if (link?.matches("nav a, .run a")) picked = link;
  });
  new MutationObserver(() => {
    if (!last || last.element.isConnected || document.activeElement !== document.body) return;
    last.heirs.find((heir) => heir.isConnected)?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}

/** Closing an item's panel leads back to where it was picked, which on a phone may be far down the page. */
export function returnToPicked(): void {
  picked?.focus();
  picked = undefined;
}

/** The arrow keys move between the rows of a list. */
export function stepThroughRows(event: KeyboardEvent): void {
  const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
  const rows = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(".row")];
  const at = rows.indexOf(event.target as HTMLElement);
  if (step === 0 || at < 0) return;
  event.preventDefault();
  rows[at + step]?.focus();
}
