/** Input past one of these is refused with the code `limit`. */
export const LIMITS = {
  idLength: 1024,
  /** For a text, and for a JSON value, in characters. */
  contentLength: 4 * 1024 * 1024,
  /** For a file that a step reads as text. */
  fileBytes: 256 * 1024 * 1024,
  nesting: 128,
  commands: 1_000_000,
} as const;
