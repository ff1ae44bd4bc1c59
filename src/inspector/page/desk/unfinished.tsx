import { usePage } from "../context.js";
import { drafts } from "../drafts.js";
import { ItemLink } from "../parts/row.js";

/** Leads back to the panels where the person has left words. */
export function Unfinished() {
  const { route, writer } = usePage();
  const items = [...drafts.values()].flatMap(({ item, fields }) =>
    item && item.id !== route.item && Object.keys(fields).length > 0 ? item : [],
  );
  if (!writer) return null;
  return (
    <>
      {items.map((item) => (
        <p key={item.id} class="callout open unfinished">
          Your change to <ItemLink card={item} /> is kept, and not applied yet.
        </p>
      ))}
    </>
  );
}
