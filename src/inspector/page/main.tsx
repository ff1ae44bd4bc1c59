import { render } from "preact";
import type { Boot } from "../document.js";
import { App } from "./app.js";
import { clientOf } from "./client.js";

const boot: Boot = JSON.parse(document.getElementById("boot")?.textContent as string);
document.title = `${boot.title} · Reliance`;
render(<App boot={boot} client={clientOf(boot)} />, document.getElementById("app") as HTMLElement);
