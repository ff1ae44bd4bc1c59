import { outranks } from "../../model/authority.js";
import { defined } from "../../model/json.js";
import { restlessNames } from "../../model/reruns.js";
import type { Patch } from "../../state/draft.js";
import { type ItemRecord, MARKS, provenanceOf, type Stamp } from "../../state/record.js";
import type { ItemEvolvers } from "./evolvers.js";
import { nextVersion } from "./versions.js";

const NOT_WITHDRAWN = { retraction: undefined, supersededBy: undefined, swept: undefined, rewound: undefined };

/** What a rewind retracted begins afresh, with only the marks that it is now given. */
const AFRESH = Object.fromEntries(
  MARKS.filter((mark) => !["authority", "put", "disputes"].includes(mark)).map((mark) => [mark, undefined]),
);

/** A rule is lifted when its time runs out, and anything else is put in doubt. */
export function expiry({ kind, retraction, expiresAt }: ItemRecord, stamp: Stamp): Patch {
  if (kind !== "instruction") return { expired: true, unverified: true };
  return { expired: true, retraction: retraction ?? provenanceOf(stamp, { reason: `It expired at ${expiresAt}.` }) };
}

/** The events that change how an item stands by itself. */
export const STANDING = {
  retracted(event, _, { stamp }) {
    const retraction = provenanceOf(stamp, event);
    return { retraction, supersededBy: event.by, swept: undefined, rewound: undefined, authority: event.authority };
  },
  disputed: (event, { disputes = [] }, { stamp }) => ({
    disputes: [...disputes, { ...provenanceOf(stamp, event), authority: event.authority }],
  }),
  confirmed(event, { kind, disputes, trouble }) {
    const left = disputes?.filter(({ authority }) => outranks(authority, event.authority));
    // Confirming does not bring back a missing file. A rule is the exception, since it binds without its file.
    const lasting = trouble === "gone" && kind !== "instruction" ? trouble : undefined;
    return Object.assign(
      { disputes: left?.length ? left : undefined, unverified: undefined, trouble: lasting },
      NOT_WITHDRAWN,
    );
  },
  probed: (event, old, draft) => ({
    ...nextVersion(event, old, draft),
    fingerprint: event.fingerprint ?? old.fingerprint,
    trouble: event.outcome === "found" ? undefined : event.outcome,
  }),
  expired: (_, old, { stamp }) => expiry(old, stamp),
  swept: (event, _, { stamp }) => ({ retraction: provenanceOf(stamp, event), swept: true }),
  // Unlike `confirmed`, this vouches for nothing, so disputes stay.
  revived: (_, { rewound }) => (rewound ? AFRESH : { retraction: undefined, swept: undefined }),
  stepped({ type: _, id, reason: __, source: ___, ...step }, _old, draft) {
    draft.setRow("restless", id, restlessNames(step).length > 0 || undefined);
    return { step: defined(step) };
  },
} satisfies Partial<ItemEvolvers>;
