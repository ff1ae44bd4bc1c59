import { useEffect, useState } from "preact/hooks";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** The system's theme, until the person picks the other. */
export function useTheme(): { theme: string; other: string; toggle(): void } {
  const [isDark, setDark] = useState(prefersDark.matches);
  useEffect(() => {
    prefersDark.onchange = () => setDark(prefersDark.matches);
  }, []);
  const [theme, other] = isDark ? ["dark", "light"] : ["light", "dark"];
  // Before the children render, since the graph reads its colours from the page.
  document.documentElement.dataset.theme = theme;
  return { theme, other, toggle: () => setDark(!isDark) };
}
