import type { Path } from '../../syntax/validate.ts';
import type { ReleasercData } from './schema.ts';

export interface Plugin {
  readonly name: string;
  readonly options: Readonly<Record<string, unknown>>;
  readonly path: Path;
  readonly optionsPath: Path;
}

export const ANALYZER = '@semantic-release/commit-analyzer';
export const NOTES_GENERATOR = '@semantic-release/release-notes-generator';

export function pluginsOf({ plugins = [] }: ReleasercData): Plugin[] {
  return (typeof plugins === 'string' ? [plugins] : plugins).map((entry, index) => {
    const path = ['plugins', index];
    if (typeof entry === 'string') return { name: entry, options: {}, path, optionsPath: path };
    if (Array.isArray(entry)) return { name: entry[0], options: entry[1] ?? {}, path, optionsPath: [...path, 1] };
    const { path: name, ...options } = entry;
    return { name, options, path, optionsPath: path };
  });
}
