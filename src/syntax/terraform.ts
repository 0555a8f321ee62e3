import { attributeOf, type HclFile, type HclString, type HclValue, literalOf } from './hcl.ts';

export interface ModuleCall {
  readonly name: string;
  readonly line: number;
  /** Undefined where it is computed, as OpenTofu allows. */
  readonly source: HclString | undefined;
  /** Undefined where it is missing or computed. */
  readonly version: HclString | undefined;
  /** The value of `?ref=` in the source. */
  readonly ref: Pick<HclString, 'text' | 'start' | 'end'> | undefined;
  /** By the form of the source: https://opentofu.org/docs/language/modules/sources/ */
  readonly kind: 'local' | 'registry' | 'git' | 'other';
}

export interface RequiredProvider {
  readonly name: string;
  readonly line: number;
  /** `[HOST/]NAMESPACE/TYPE`; `hashicorp/NAME` where none is written. */
  readonly source: string;
  readonly version: string | undefined;
}

const LOCAL = /^\.\.?([/\\]|$)/;
const GIT = /^(git::|git@|github\.com\/|bitbucket\.org\/)/;
const REGISTRY = /^([\w.-]+(:\d+)?\/)?[\w-]+\/[\w-]+\/[a-z0-9]+(\/\/.*)?$/i;

export function moduleCalls(file: HclFile): ModuleCall[] {
  return file.blocks
    .filter(({ type }) => type === 'module')
    .map((block) => {
      const source = literalOf(attributeOf(block, 'source'));
      const version = literalOf(attributeOf(block, 'version'));
      const ref = source && refOf(source);
      return { name: block.labels[0] ?? '', line: block.line, source, version, ref, kind: kindOf(source?.text ?? '') };
    });
}

export function requiredProviders(file: HclFile): RequiredProvider[] {
  return file.blocks
    .flatMap((block) => (block.type === 'terraform' ? block.blocks : []))
    .flatMap((block) => (block.type === 'required_providers' ? block.attributes : []))
    .map(({ name, value, line }) => ({
      name,
      line,
      source: settingOf(value, 'source') ?? `hashicorp/${name}`,
      version: settingOf(value, 'version') ?? literalOf(value)?.text,
    }));
}

function settingOf(value: HclValue, name: string): string | undefined {
  return value.kind === 'object' ? literalOf(attributeOf(value, name))?.text : undefined;
}

function kindOf(source: string): ModuleCall['kind'] {
  if (LOCAL.test(source)) return 'local';
  if (GIT.test(source)) return 'git';
  return REGISTRY.test(source) ? 'registry' : 'other';
}

function refOf(source: HclString): ModuleCall['ref'] {
  const match = /(?<=[?&]ref=)[^&]+?(?=&|\/\/|$)/.exec(source.text);
  if (!match) return undefined;
  const start = source.start + match.index;
  return { text: match[0], start, end: start + match[0].length };
}
