/** Names that hold nothing else. */
const SURE_NAME =
  /(api|access|secret|private|auth)[-_]?key(_?id)?$|(access|auth|api|refresh|session|bearer|bot)[-_]?token$|(client|api|app|webhook|signing)[-_]?secret$|passw(or)?d$|^authorization$/i;
/** `GITHUB_TOKEN` is one, and the `STOP_TOKEN` of a model is not. */
const SURE_CONSTANT = /(?<!STOP|EOS|BOS|PAD|END|START|MASK|SEP|PAGE)_(TOKEN|SECRET)$/;
/** Names that also hold a word of a text or a column of a table, so that the value must look random too. */
const LIKELY_NAME = /(token|secret)$|(^|_)KEY$|Token$|Secret$/;
const RANDOM = /^(?=.*\d)(?=.*[A-Za-z])[\w+/=.-]{20,}$/;
const VENDORS =
  /^(sk-(?=.*\d)[\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z\d]{16}|Bearer [\w+/=.-]{8,})$/;
const ONE_WORD = /^((Bearer|Basic) )?\S*$|^-----BEGIN /;
const URL_PASSWORD = /^([a-z][a-z\d+.-]*:\/\/[^\s:/@]*):[^\s/@]+@/;

export function isCredentialName(name: string): boolean {
  return SURE_NAME.test(name) || SURE_CONSTANT.test(name);
}

/** Whether a variable or a property holds a credential. One that is missing today may be set tomorrow. */
export function isCredential(name: unknown, value: unknown): boolean {
  if (typeof value !== "string" && value !== undefined) return false;
  if (value !== undefined && VENDORS.test(value)) return true;
  // The page of a manual may be called "password" too.
  if (typeof name !== "string" || !ONE_WORD.test(value ?? "")) return false;
  return isCredentialName(name) || (LIKELY_NAME.test(name) && RANDOM.test(value ?? ""));
}

/** Which database a URL names counts, and its password does not. */
export function withoutPassword(text: string): string {
  return text.replace(URL_PASSWORD, "$1@");
}
