import type { Card } from "../../read/cards.js";
import type { TroubledCard } from "../../read/members.js";
import { Causes, List, type ListProps, Long, Row, type RowProps } from "../parts/index.js";
import { Actions, type ActionsProps } from "../repair/actions.js";

/** One thing that waits for a person. */
interface TaskCard extends Partial<RowProps> {
  readonly heading?: string;
  readonly card?: Card & Partial<TroubledCard>;
  readonly notes?: readonly (string | false | undefined)[];
  /** How the card's causes begin. */
  readonly lead?: string;
  readonly actions?: ActionsProps["of"];
}

/** A list of cards. `name` and an entry's id name the draft of a form on it. */
export function Tasks<T extends { id: string }>(props: ListProps<T> & { name: string; children(entry: T): TaskCard }) {
  return (
    <List class="cards" {...props}>
      {(entry) => {
        const { heading, card, notes = [], lead, actions = [], children, ...row } = props.children(entry);
        return (
          <>
            {heading && <h3>{heading}</h3>}
            {card && <Row card={card} {...row} />}
            <Long as="pre" text={card?.substance} />
            {children}
            {notes.map((note) => note && <Long key={note} as="p" class={card ? "note because" : "note"} text={note} />)}
            {card?.causes && <Causes of={card.causes} lead={lead} />}
            <Actions subject={`${props.name} ${entry.id}`} of={actions} card={card} />
          </>
        );
      }}
    </List>
  );
}
