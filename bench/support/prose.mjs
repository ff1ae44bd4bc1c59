/** Words of uneven frequency, which deflate about as well as prose. */
export function prose() {
  const pool = Array.from({ length: 400_000 }, () => `${Math.floor(20_000 ** Math.random()).toString(36)}ing`).join(
    " ",
  );
  return (length) => pool.substr(Math.random() * 2e6, length);
}
