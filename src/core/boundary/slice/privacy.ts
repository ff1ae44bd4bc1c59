import { refuse } from "../../model/errors.js";
import { defined } from "../../model/json.js";
import { normalScope, type Scope } from "../../model/scope.js";
import type { CarriedItem, SliceRequest } from "../../model/slice.js";
import { quote } from "../../model/wording.js";
import { maskCredentials, maskCredentialsIn } from "../../platform/credentials.js";
import { Audience } from "../../reads/audience.js";
import { isRun, ownersOf } from "../../state/owners.js";
import type { View } from "../../state/view.js";

/** The parts of a scope that say whose something is. */
function whose({ conversation, user }: Scope = {}): Scope {
  return defined({ conversation, user });
}

/** A delegate's wording, limited to the chat or the user that its slice was cut for, if there is one. */
export function withOwnersOf<Said extends { scope?: Scope }>(slices: Scope, said: Said): Said {
  return slices.conversation || slices.user
    ? { ...said, scope: normalScope({ ...said.scope, ...whose(slices) }) }
    : said;
}

/**
 * Says whom a request is for. If it names an item of a chat or a run, and no recipient, it is for that chat or run. It
 * is refused if it names an item that its recipient may not see.
 */
export function addressed(view: View, request: SliceRequest): SliceRequest {
  const named = request.for.map((id) => view.node(id));
  const asked = new Audience(view, request);
  const isOpen = request.session === undefined && !request.scope.conversation;
  const own = isOpen ? named.find((node) => view.columns.owned.values[node] && !asked.sees(node)) : undefined;
  const [owner] = own === undefined ? [] : ownersOf(view.records.get(own));
  const wanted = defined({
    ...request,
    task: maskCredentials(request.task),
    scope: own === undefined ? request.scope : normalScope({ ...whose(view.records.get(own).scope), ...request.scope }),
    session: isRun(owner) ? owner : request.session,
  });
  const { knows } = new Audience(view, wanted);
  const foreign = request.for.find((id) => !knows(id));
  if (foreign !== undefined) {
    refuse(
      "invalid",
      `${quote(foreign)} is of another scope, conversation or run than this slice, which cannot hold it.`,
    );
  }
  return wanted;
}

/** What a version or an item says, with no credential in it. */
export function maskedContent<Said extends { text: string; data?: unknown }>(said: Said): Said {
  const { text, data, input, result, about, disputes } = said as Said & Partial<CarriedItem>;
  return { ...said, ...maskCredentialsIn(defined({ text, data, input, result, about, disputes })) };
}

/**
 * An item as an audience may have it: with no credentials, no result that the model was not shown, and no id of another
 * chat's.
 */
export function fitFor({ knows }: Audience, item: CarriedItem): CarriedItem {
  const ids = (all?: readonly string[]) => (all?.some(knows) ? all.filter(knows) : undefined);
  const pins = <Pin extends { id: string }>(all: readonly Pin[]): Pin[] => all.filter(({ id }) => knows(id));
  const selections = item.selections?.flatMap((each): NonNullable<CarriedItem["selections"]> => {
    if ("unless" in each) return knows(each.unless) ? [each] : [];
    return ["all" in each ? defined({ ...each, named: ids(each.named) }) : { ...each, pinned: pins(each.pinned) }];
  });
  return defined({
    ...maskedContent(item),
    ...(Object(item.data).shown !== undefined && { result: undefined }),
    supports: item.supports.map((set) =>
      pins(set).map((pin) => (pin.inferred ? { ...pin, inferred: maskCredentialsIn(pin.inferred) } : pin)),
    ),
    selections: selections?.length ? selections : undefined,
    contradicts: ids(item.contradicts),
    conflictsWith: ids(item.conflictsWith),
    answers: knows(item.answers) ? item.answers : undefined,
  });
}
