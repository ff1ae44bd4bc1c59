import { matchesOf } from "../model/matches.js";
import type { Range } from "./secretlint.js";

/** Digits in one run, or grouped as on a card, that are no part of a longer number, a decimal, a path or an id. */
const CANDIDATE = /(?<![\w/]|\w-|\d\.)(?:\d{14,19}|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w@]|[-.]\w)/g;
/** By their first digits and lengths: Visa, Mastercard, Discover, JCB, American Express, Diners Club and UnionPay. */
const ISSUED = /^(?=\d{16}$)(?:4|5[1-5]|222|2[3-7]|6011|6[45]|35)|^3[47]\d{13}$|^3[068]\d{12}$|^62\d{14,17}$/;
/** One number in ten passes the check digit by chance, so a label such as `order #` or `invoiceId:` is believed. */
const OTHER_LABEL =
  /(?<![a-z])(?:order|invoice|tracking|ticket|serial|ref(?:erence)?|time(?:stamp)?|id)s?[\W_]{0,2}(?:id|no|number)?(?: is)?\W{0,6}$/i;
/** That label is not believed in "the card for my order is". */
const CARD = /card|visa|amex/i;

function passesLuhn(digits: string): boolean {
  const values = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

/** Where a text has payment cards' numbers. `name` is that of the field which holds the text. */
export function cardNumbers(text: string, name: string): Range[] {
  if (!/\d{4}[\d -]{10}/.test(text)) return [];
  return matchesOf(CANDIDATE, text).flatMap(({ 0: number, index }): Range[] => {
    const digits = number.replace(/\D/g, "");
    const before = (index === 0 ? name : text.slice(Math.max(0, index - 40), index)).replace(
      /([a-z])(?=[A-Z])/g,
      "$1 ",
    );
    const isCard = ISSUED.test(digits) && passesLuhn(digits) && (CARD.test(before) || !OTHER_LABEL.test(before));
    return isCard ? [[index, index + number.length]] : [];
  });
}
