import { memoize } from '../core/concurrency.ts';
import { escapeRegExp } from '../core/text.ts';
import { writtenPieces } from '../syntax/traced.ts';
import type { Edit } from './edit.ts';
import type { MayCarry } from './options.ts';
import type { FoundReference, Scan } from './scan.ts';

/** What else depends on the text that a reference is made of. */
export interface Sharing {
  /** The references whose text an edit would change. */
  touchedBy(edit: Edit): FoundReference[];
  mayCarry(reference: FoundReference): MayCarry;
}

const BUCKET_SIZE = 64;

export function sharingIn(scan: Scan): Sharing {
  const all = [...scan.references, ...scan.bystanders];
  const buckets = memoize((_key: string): { start: number; end: number; reference: FoundReference }[] => []);
  const closers = memoize((_key: string) => new Set<number>());
  for (const reference of all) {
    for (const { file, start, text, closes } of writtenPieces(reference.use.value)) {
      const end = start + text.length;
      for (const key of bucketKeys(file, start, end)) buckets(key).push({ start, end, reference });
      if (closes) closers(`${file} ${closes}`).add(start);
    }
  }
  const textOf = (file: string) => scan.sources.files.read(file) ?? '';
  const code = memoize((file: string) => textOf(file).replace(/^[ \t]*#.*/gm, ''));
  const otherUses = memoize((file: string) =>
    memoize((name: string) => (code(file).match(mentionOf(name))?.length ?? 0) - closers(`${file} ${name}`).size),
  );
  return {
    touchedBy: ({ file, start, end }) =>
      bucketKeys(file, start, end)
        .flatMap(buckets)
        .filter((piece) =>
          start === end ? piece.start <= start && start <= piece.end : piece.start < end && start < piece.end,
        )
        .map(({ reference }) => reference),
    // A digest in `VERSION` would also end up in each label and URL that is made from it.
    mayCarry: (reference) => (place, closer) => {
      const end = place.start + place.text.length;
      const isDefault = closer.file === place.file && closer.start === end + 1;
      const holdsWhole = writtenPieces(reference.use.value).some(
        ({ file, start, text }) =>
          file === place.file && start <= end && /:[^/]*$/.test(text) && !textOf(file).slice(start, end).includes('\n'),
      );
      const { includes = [], neighbours = [] } = scan.findings.get(reference.entry) ?? {};
      const readers = [
        place.file,
        closer.file,
        ...includes,
        ...neighbours.filter((file) => scan.findings.get(file)?.gaps === undefined),
      ];
      return (
        isDefault || holdsWhole || readers.every((file) => otherUses(file)(closer.closes?.replace('&', '*') ?? '') <= 0)
      );
    },
  };
}

/** Plain names are read with `$`. The others (`var.tag`, `matrix.tag`, `*anchor`) show what they are. */
function mentionOf(name: string): RegExp {
  return new RegExp(`${/^\w+$/.test(name) ? '\\$\\{?' : ''}${escapeRegExp(name)}(?!\\w)`, 'g');
}

function bucketKeys(file: string, start: number, end: number): string[] {
  const first = Math.floor(start / BUCKET_SIZE);
  return Array.from({ length: Math.floor(end / BUCKET_SIZE) - first + 1 }, (_, index) => `${file}:${first + index}`);
}
