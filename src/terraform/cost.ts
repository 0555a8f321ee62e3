import * as z from 'zod';
import { tryParseJson } from '../core/data.ts';
import { UsageError } from '../core/errors.ts';
import { validate } from '../syntax/validate.ts';
import { readText, SCANNED_FILE_LIMIT } from '../sys/files.ts';

/** Monthly amounts; `null` where Infracost did not know. */
export interface Cost {
  readonly currency: string;
  readonly before: number | null;
  readonly after: number | null;
  readonly change: number | null;
}

const AMOUNT_HELP = 'an amount is a decimal number such as "12.5", or null';
const amount = z
  .union([z.number(), z.string().regex(/^-?\d+(\.\d+)?$/, AMOUNT_HELP)], AMOUNT_HELP)
  .transform(Number)
  .nullable();

// https://github.com/infracost/infracost/blob/master/schema/infracost.schema.json
const infracost = z.object({
  currency: z
    .string()
    .regex(/^[A-Za-z]{3}$/, 'a currency is a code such as USD')
    .default('USD'),
  totalMonthlyCost: amount,
  pastTotalMonthlyCost: amount.default(null),
  diffTotalMonthlyCost: amount.default(null),
});

/** Reads what `infracost diff --format json` writes. Only the totals are used: the rest may hold tags and names. */
export async function readCost(path: string, shownAs: string): Promise<Cost> {
  const json = tryParseJson(await readText(path, { shownAs, limit: SCANNED_FILE_LIMIT }));
  if (json === undefined) {
    throw new UsageError('COST_FILE_INVALID', 'the file is not JSON', {
      where: shownAs,
      hint: 'Run Infracost with --format json.',
    });
  }
  const totals = validate(infracost, json, 'COST_FILE_INVALID', () => shownAs);
  const { totalMonthlyCost: after, pastTotalMonthlyCost: before } = totals;
  const change = totals.diffTotalMonthlyCost ?? (after !== null && before !== null ? after - before : null);
  return { currency: totals.currency.toUpperCase(), before, after, change };
}

/** "+12.50 USD (from 100.00 to 112.50)" */
export function describeCost({ currency, before, after, change }: Cost): string {
  if (change === null) return after === null ? 'unknown' : `unknown (${after.toFixed(2)} ${currency} in all)`;
  const range = before !== null && after !== null ? ` (from ${before.toFixed(2)} to ${after.toFixed(2)})` : '';
  return `${change < 0 ? '-' : '+'}${Math.abs(change).toFixed(2)} ${currency}${range}`;
}
