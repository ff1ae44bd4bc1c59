import { itemsFor } from "../core/boundary/slice/cut.js";
import { type Slice, type SliceRequest, sealed } from "../core/model/slice.js";
import type { View } from "../core/state/view.js";

/** The slice with this digest, if a release before format 3 cut it. Those kept nothing back. */
export function olderSlice(view: View, request: SliceRequest, seq: number, digest: string): Slice | undefined {
  const items = itemsFor(
    view,
    request,
    () => true,
    (item) => item,
  );
  const slices = ([1, 2] as const).map((format) =>
    sealed("reliance-slice", { origin: view.identity, seq, ...request, items }, format),
  );
  return slices.find((slice) => slice.digest === digest);
}
