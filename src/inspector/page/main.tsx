import { options, render } from "preact";
import { speltOut } from "../../core/model/characters.js";
import { App } from "./app.js";
import { boot, watchLedger } from "./client.js";
import { keepFocusNearby } from "./focus.js";

const UNSEEN = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

// Every text on the page passes here, so none can hide a character, or reorder what a person reads.
const nextHook = options.vnode;
options.vnode = (node) => {
  const text: unknown = node.props;
  if (typeof text === "string") Object.assign(node, { props: text.replace(UNSEEN, speltOut) });
  nextHook?.(node);
};

document.title = `${boot.title} · Reliance`;
if (!boot.report) watchLedger();
keepFocusNearby();
render(<App />, document.getElementById("app") as HTMLElement);
