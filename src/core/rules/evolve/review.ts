import type { EventOf } from "../../model/events.js";
import { defined } from "../../model/json.js";
import type { Draft } from "../../state/draft.js";
import { triageKey } from "../../state/tables.js";

export function evolveReview(draft: Draft, event: EventOf<"reviewed" | "triaged" | "reached" | "checked">): void {
  const { name } = event;
  const { view, stamp } = draft;
  switch (event.type) {
    case "reviewed":
      draft.setRow("reviews", name, { seq: event.seq });
      break;
    case "triaged":
      draft.setRow("triages", triageKey(name, event.session), defined({ seq: event.seq, upTo: event.upTo }));
      if (event.upTo !== undefined) break;
      if (!view.tables.newRules.has(name)) draft.setRow("newRules", name, {});
      draft.listing.add(name);
      break;
    case "reached":
      draft.setRow("newRules", name, { seq: stamp.seq, size: draft.firstNew });
      draft.listing.add(name);
      break;
    case "checked":
      draft.setRow("checks", name, defined({ seq: event.seq, at: stamp.seq, behind: event.behind }));
      if (event.behind) draft.listed.add(name);
  }
}
