import { type Digest, isDigest } from '../core/digest.ts';

/** What a release's git tag says about it. This is a stored format: see docs/versions.md. */
export interface TagRecord {
  readonly unit: string;
  /** Of the image, a module's archive, or a stack's sealed plan. */
  readonly digest?: Digest | undefined;
  /** The digest of each sibling that the image was built on. */
  readonly parents: Readonly<Record<string, Digest>>;
  /** The CI run that made the release. */
  readonly run?: string | undefined;
  /** The Sigstore bundle of a module's archive, in base64. */
  readonly bundle?: string | undefined;
}

export type TagMessage =
  | { readonly kind: 'ours'; readonly record: TagRecord }
  | { readonly kind: 'foreign' }
  | { readonly kind: 'unreadable'; readonly problem: string };

const FORMAT = '1';

export function formatTagMessage(title: string, { unit, digest, parents, run, bundle }: TagRecord): string {
  const trailers = [
    ['Format', FORMAT],
    ['Unit', unit],
    ['Digest', digest],
    ...Object.entries(parents)
      .map(([name, parentDigest]) => ['Parent', `${name} ${parentDigest}`])
      .sort(),
    ['Run', run],
    ['Bundle', bundle],
  ];
  const lines = trailers.flatMap(([key, value]) => (value ? [`Goldseal-${key}: ${value.replace(/\s+/g, ' ')}`] : []));
  return `${title.trim()}\n\n${lines.join('\n')}\n`;
}

export function parseTagMessage(text: string): TagMessage {
  if (!text.includes('Goldseal-Format:')) return { kind: 'foreign' };
  const trailers = trailersOf(text);
  const all = (key: string) => trailers.filter((trailer) => trailer.key === key).map(({ value }) => value);
  const [format, unit, digest, run, bundle] = ['Format', 'Unit', 'Digest', 'Run', 'Bundle'].map((key) => all(key)[0]);
  if (format === undefined) return { kind: 'foreign' };
  if (format !== FORMAT) return unreadable(`it is in format ${format}, which needs a later goldseal`);
  if (!unit) return unreadable('it has no Goldseal-Unit');
  if (digest !== undefined && !isDigest(digest)) return unreadable('its Goldseal-Digest is not a digest');
  const parents: Record<string, Digest> = {};
  for (const [name, parentDigest] of all('Parent').map((value) => value.split(' '))) {
    if (!name || !isDigest(parentDigest)) return unreadable('a Goldseal-Parent is not a name and a digest');
    parents[name] = parentDigest;
  }
  return { kind: 'ours', record: { unit, digest, parents, run, bundle } };
}

/** Only the last paragraph counts, so that a tag which quotes one of ours is not taken for one. */
function trailersOf(text: string): { key: string; value: string }[] {
  const unsigned = text.replaceAll('\r', '').split(/^-----BEGIN [A-Z ]+-----$/m)[0] ?? '';
  const paragraph = unsigned.trim().split('\n\n').at(-1) ?? '';
  return Array.from(paragraph.matchAll(/^Goldseal-([\w-]+):(.*)$/gm), ([, key = '', value = '']) => ({
    key,
    value: value.trim(),
  }));
}

function unreadable(problem: string): TagMessage {
  return { kind: 'unreadable', problem };
}
