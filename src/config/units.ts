import type { ImageSettings } from './schema/images.ts';
import type { ModuleSettings, StackSettings } from './schema/terraform.ts';

/** A thing with its own version. All paths are from the repository's root, with `/`. */
interface UnitBase {
  readonly name: string;
  /** `.` for the root. */
  readonly path: string;
  readonly paths: readonly string[];
  /** Units that come first, including the siblings that a Dockerfile names. */
  readonly needs: readonly string[];
  readonly tagFormat?: string | undefined;
}

/** A sibling that an image is built on. */
export interface Parent {
  readonly unit: string;
  /** Each way in which the Dockerfile names it. */
  readonly spellings: readonly string[];
}

export interface ImageUnit extends UnitBase, Omit<ImageSettings, keyof UnitBase | 'tests'> {
  readonly kind: 'image';
  /** Unknown where no registry is set, as on a laptop. */
  readonly repository: string | undefined;
  readonly context: string;
  readonly dockerfile: string;
  /** Empty where none were found; `none` where the config waives them. */
  readonly tests: readonly string[] | 'none';
  readonly parents: readonly Parent[];
}

export interface ModuleUnit extends UnitBase, Omit<ModuleSettings, keyof UnitBase> {
  readonly kind: 'module';
}

export interface StackUnit extends UnitBase, Omit<StackSettings, keyof UnitBase> {
  readonly kind: 'stack';
}

export interface RepoUnit extends UnitBase {
  readonly kind: 'repo';
}

export type Unit = ImageUnit | ModuleUnit | StackUnit | RepoUnit;

export function parentsOf(unit: Unit): string[] {
  return unit.kind === 'image' ? unit.parents.map((parent) => parent.unit) : [];
}

/** The chosen units and the images that they are built on. `all` come in dependency order, which is kept. */
export function withParents(all: readonly Unit[], chosen: readonly Unit[]): Unit[] {
  const names = new Set(chosen.map(({ name }) => name));
  for (const unit of all.toReversed()) {
    if (names.has(unit.name)) for (const parent of parentsOf(unit)) names.add(parent);
  }
  return all.filter(({ name }) => names.has(name));
}
