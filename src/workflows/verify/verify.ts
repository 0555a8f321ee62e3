import { mapConcurrent } from '../../core/concurrency.ts';
import { explain, type GoldsealError, RefusalError, UnfinishedError, UsageError } from '../../core/errors.ts';
import type { Reference } from '../../core/reference.ts';
import { plural } from '../../core/text.ts';
import type { System } from '../../sys/system.ts';
import type { Gate, Passed } from './gate.ts';

/** An image to verify, or one that has failed already by how it is written. `place` is its `file:line`. */
export type Subject = { readonly written: string; readonly place?: string | undefined } & (
  | { readonly reference: Reference }
  | { readonly error: GoldsealError }
);

export type Verdict = Pick<Subject, 'written' | 'place'> &
  ({ readonly passed: Passed } | { readonly error: GoldsealError });

const PARALLEL_IMAGES = 24;

/** One image's failure does not stop the others. Wrong flags or config do. */
export function verifyAll({ signal }: System, gate: Gate, subjects: readonly Subject[]): Promise<Verdict[]> {
  return mapConcurrent(subjects, PARALLEL_IMAGES, async (subject) => {
    if ('error' in subject) return subject;
    const { written, place, reference } = subject;
    try {
      return { written, place, passed: await gate.verify(reference) };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof UsageError) throw error;
      return { written, place, error: explain(error) };
    }
  });
}

/** A refusal outweighs a check that could not be made: running again will not change it. */
export function failureOf(verdicts: readonly Verdict[]): GoldsealError | undefined {
  const failed = verdicts.filter((verdict) => 'error' in verdict);
  const worst = failed.find(({ error }) => error instanceof RefusalError) ?? failed[0];
  if (!worst) return undefined;
  if (failed.length === 1 && !worst.place) return worst.error;
  const Kind = worst.error instanceof RefusalError ? RefusalError : UnfinishedError;
  const lines = failed.flatMap(({ place, error }) => [
    `${place ? `${place}: ` : ''}${error.summary} [${error.code}]`,
    ...[error.details, error.hint].flatMap((text) => text?.split('\n') ?? []).map((line) => `  ${line}`),
  ]);
  const message = `${failed.length} of ${plural(verdicts.length, 'reference')} did not verify`;
  return new Kind(worst.error.code as Uppercase<string>, message, { details: lines.join('\n') });
}
