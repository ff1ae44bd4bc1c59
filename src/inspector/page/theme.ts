import { useEffect, useState } from "preact/hooks";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const KEY = "reliance-theme";

/** A browser that is set to keep no site data throws, and then the choice lasts until a reload. */
function stored(choice?: string): string | null {
  try {
    if (choice) localStorage.setItem(KEY, choice);
    return localStorage.getItem(KEY);
  } catch {
    return choice ?? null;
  }
}

/** The system's theme, until the person picks the other. */
export function useTheme(): { theme: string; other: string; toggle(): void } {
  const [isSystemDark, setSystemDark] = useState(prefersDark.matches);
  const [choice, setChoice] = useState(() => stored());
  useEffect(() => {
    prefersDark.onchange = () => setSystemDark(prefersDark.matches);
  }, []);
  const [theme, other] = (choice ? choice === "dark" : isSystemDark) ? ["dark", "light"] : ["light", "dark"];
  // Before the children render, since the graph reads its colours from the page.
  document.documentElement.dataset.theme = theme;
  return { theme, other, toggle: () => setChoice(stored(other)) };
}
