import { matchesOf } from "../model/matches.js";
import type { Range } from "./secretlint.js";

/** Digits in one run, or grouped as on a card, that are no part of a longer number, a decimal, a path or an id. */
const CANDIDATE = /(?<![\w/]|\w-|\d\.)(?:\d{14,19}|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w@]|[-.]\w)/g;
/** By their first digits and lengths: Visa, Mastercard, Discover, JCB, American Express, Diners Club and UnionPay. */
const ISSUED = /^(?=\d{16}$)(?:4|5[1-5]|222|2[3-7]|6011|6[45]|35)|^3[47]\d{13}$|^3[068]\d{12}$|^62\d{14,17}$/;

function passesLuhn(digits: string): boolean {
  const values = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

/**
 * Where a text has payment cards' numbers. About one in forty other numbers of sixteen digits passes for one, and is
 * masked too: a label is no evidence, since people write "the card for my order is" and "payment id:".
 */
export function cardNumbers(text: string): Range[] {
  if (!/\d{4}[\d -]{10}/.test(text)) return [];
  return matchesOf(CANDIDATE, text).flatMap(({ 0: number, index }): Range[] => {
    const digits = number.replace(/\D/g, "");
    return ISSUED.test(digits) && passesLuhn(digits) ? [[index, index + number.length]] : [];
  });
}
