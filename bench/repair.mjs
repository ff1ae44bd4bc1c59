// One retraction and its undoing, on real graphs, beside other ways of finding what it affects.
import { compare } from "./peers/compare.mjs";
import { edgesIn, sharedGraph } from "./support/graphs.mjs";
import { count } from "./support/table.mjs";

const metamath = sharedGraph("metamath/set");
if (metamath) {
  console.log(`set.mm: ${count(metamath.ids.length)} items, ${count(edgesIn(metamath))} edges\n`);
  await compare(metamath, ["df-sin", "ax-inf2", "ax-pow"]);
}

const debian = sharedGraph("debian/bookworm");
if (debian) {
  console.log(`Debian: ${count(debian.ids.length)} items, ${count(edgesIn(debian))} edges\n`);
  await compare(debian, ["libblas3", "php8.2-cli", "libssl3"], { cyclic: true });
}
