import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than the gap within a double click, or than it takes to notice that a card has changed. */
const HOLD_MS = 1000;

/** True for a moment after `shown` changes, since a click may then be meant for what was there before. */
export function useHold(shown: unknown): boolean {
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
