import { useEffect, useRef } from "preact/hooks";
import type { Boot } from "../document.js";
import { figure } from "../present/numbers.js";
import { usePage } from "./context.js";
import { Icon, IconButton } from "./parts/icon.js";
import { go, hrefOf, selecting } from "./route.js";
import type { useTheme } from "./theme.js";
import { when } from "./words.js";

interface Props {
  boot: Boot;
  isConnected: boolean;
  waiting: number;
  words: string;
  setWords(words: string): void;
  theme: ReturnType<typeof useTheme>;
}

export function TopBar({ boot, isConnected, waiting, words, setWords, theme }: Props) {
  const { route } = usePage();
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const shortcut = (event: KeyboardEvent): void => {
      if ((event.target as Element).matches("textarea, select, input:not([type=range])")) return;
      if (event.key === "Escape" && route.item !== undefined) go(selecting(route));
      else if (event.key === "/") {
        event.preventDefault();
        search.current?.select();
      }
    };
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, [hrefOf(route)]);
  const enterResults = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    document.querySelector<HTMLElement>("nav .row")?.focus();
  };

  return (
    <header class="top-bar">
      <h1>
        <a href={hrefOf({})}>
          <Icon name="logo" /> Reliance
        </a>{" "}
        <bdi>{boot.title}</bdi>
      </h1>
      <search>
        <Icon name="search" />
        <input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Search items and earlier versions"
          maxLength={1000}
          value={words}
          onInput={(event) => setWords(event.currentTarget.value)}
          onKeyDown={enterResults}
        />
        {!words && <kbd>/</kbd>}
      </search>
      {boot.report ? (
        <span class="note">Read-only report · {when(boot.report.time)}</span>
      ) : (
        <span class={`note pulse ${isConnected ? "good" : "bad"}`}>
          {isConnected ? `Live, as ${boot.actor?.name}` : "Disconnected"}
        </span>
      )}
      <button
        type="button"
        onClick={() => {
          go(selecting(route));
          setWords("");
          document.querySelector("aside")?.focus();
        }}
      >
        <Icon name="inbox" /> Inbox {waiting > 0 && <span class="count urgent">{figure(waiting)}</span>}
      </button>
      <IconButton icon="theme" label={`Use the ${theme.other} theme`} onClick={theme.toggle} />
    </header>
  );
}
