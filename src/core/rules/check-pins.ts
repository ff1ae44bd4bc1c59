import { forCommand, refuse } from "../model/errors.js";
import { didYouMeanId, quote } from "../model/wording.js";
import type { Draft } from "../state/draft.js";

/** Refuses a pin to an item or a version that the transaction did not bring about. */
export function checkPins({ view, pending, commandPinning }: Draft): void {
  for (const [node, sets] of pending) {
    if (view.records.get(node).selections?.some(({ set }) => set >= sets.length)) {
      refuse("invalid", `${quote(view.id(node))} has a selection in a support set that it lacks.`);
    }
    for (const set of sets) {
      for (const { id, version } of set) {
        const member = view.ids.find(id);
        if (member !== undefined && view.records.hasVersion(member, version)) continue;
        const subject = `${quote(view.id(node))} relies on ${quote(id)}`;
        forCommand(commandPinning?.(view.id(node), id), () => {
          if (member !== undefined) refuse("invalid", `${subject} at version ${version}, which does not exist.`);
          const others = view.ids.names.filter((_, other) => other !== node);
          refuse("unknown-item", `${subject}, which does not exist.${didYouMeanId(id, others)}`);
        });
      }
    }
  }
}
