import { signal } from "@preact/signals";
import { figure } from "../present/text.js";
import { boot, isConnected } from "./client.js";
import { Icon, IconButton } from "./parts/index.js";
import { address, go, hrefOf, searchWords, selecting } from "./state.js";
import { when } from "./words.js";

/** A browser that is set to keep no site data throws, and then the choice lasts until a reload. */
function storedTheme(choice?: string): string | null {
  try {
    if (choice) localStorage.setItem("reliance-theme", choice);
    return localStorage.getItem("reliance-theme");
  } catch {
    return choice ?? null;
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const otherTheme = signal("");

/** The system's theme, until the person picks the other. */
function showTheme(choice?: string): void {
  const { style } = document.documentElement;
  style.colorScheme = storedTheme(choice) ?? style.colorScheme;
  otherTheme.value = (style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches) ? "light" : "dark";
}
showTheme();
prefersDark.onchange = () => showTheme();

const closePanel = () => go(selecting(address.value));

addEventListener("keydown", (event) => {
  if ((event.target as Element).matches("textarea, select, input:not([type=range])")) return;
  if (event.key === "Escape" && address.value.item !== undefined) closePanel();
  if (event.key !== "/") return;
  event.preventDefault();
  document.querySelector<HTMLInputElement>("search input")?.select();
});

function enterResults(event: KeyboardEvent): void {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  document.querySelector<HTMLElement>("nav .row")?.focus();
}

function showInbox(): void {
  closePanel();
  searchWords.value = "";
  document.querySelector("aside")?.focus();
}

export function TopBar({ waiting }: { waiting: number }) {
  const [tone, state] = isConnected.value ? ["good", `Live, as ${boot.actor?.name}`] : ["bad", "Disconnected"];
  return (
    <header class="top-bar bar">
      <h1 class="bar">
        <a class="bar" href={hrefOf({})}>
          <Icon name="logo" /> Reliance
        </a>{" "}
        <bdi class="clip quiet">{boot.title}</bdi>
      </h1>
      <search class="bar">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search"
          placeholder="Search items and earlier versions"
          maxLength={1000}
          value={searchWords.value}
          onInput={(event) => (searchWords.value = event.currentTarget.value)}
          onKeyDown={enterResults}
        />
        {!searchWords.value && <kbd>/</kbd>}
      </search>
      {boot.report && <span class="note">Read-only report · {when(boot.report.time)}</span>}
      {!boot.report && <span class={`note pulse ${tone}`}>{state}</span>}
      <button type="button" onClick={showInbox}>
        <Icon name="inbox" /> Inbox {waiting > 0 && <span class="count urgent">{figure(waiting)}</span>}
      </button>
      <IconButton
        icon="theme"
        label={`Use the ${otherTheme.value} theme`}
        onClick={() => showTheme(otherTheme.value)}
      />
    </header>
  );
}
