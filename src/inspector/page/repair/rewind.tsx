import type { Actor } from "../../../index.js";
import { figure } from "../../present/numbers.js";
import { PageContext, type PageState, usePage } from "../context.js";
import { go } from "../route.js";
import { Actions } from "./actions.js";
import { Decide } from "./decide.js";

/** The one write that the past offers. It is made in the present, and leads there. */
export function Rewind({ to, head, writer }: { to: number; head: number; writer: Actor }) {
  const past = usePage();
  const route = { ...past.route, at: undefined };
  const apply: PageState["apply"] = (done, change) => past.apply(done, change).then(() => go(route));
  const form = (
    <>
      <p class="quiet">
        Items go back to what they said at step {figure(to)}, and the work recorded since is retracted. Effects,
        spending and your own rules and messages stay, and no file is touched.
      </p>
      <Decide rewindTo={to} done={`Rewound to step ${figure(to)}. Rewinding to step ${figure(head)} undoes that.`} />
    </>
  );
  return (
    <PageContext.Provider value={{ ...past, route, writer, apply }}>
      <Actions subject={`rewind to ${to}`} of={[{ label: "Rewind to here…", form }]} seen={head} />
    </PageContext.Provider>
  );
}
