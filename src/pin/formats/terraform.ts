import { posix } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { attributeOf, type HclBody, type HclFile, type HclString, type HclValue, parseHcl } from '../../syntax/hcl.ts';
import {
  isKnown,
  type Piece,
  sliceOf,
  standingIn,
  type Traced,
  textOf,
  unknown,
  written,
} from '../../syntax/traced.ts';
import type { Context, Format, Use } from '../format.ts';
import { isImageKey, tentative } from '../tentative.ts';

/** What `var.NAME` and `local.NAME` stand for. */
type Definitions = ReadonlyMap<string, { readonly file: string; readonly value: HclValue }>;

const CONTAINER_BLOCKS = /^((init_)?containers?|docker_container)$/;
const MOST_STEPS = 200;
const modules = new WeakMap<Context, Map<string, Promise<HclFile[]>>>();

export const terraform: Format = {
  named: /\.(tf|tofu|tfvars)$|(^|\/)terragrunt\.hcl$/,
  async scan(path, context) {
    const module = await readModule(path, context);
    const file = module.find(({ name }) => name === path) ?? (await parseHcl(context.read(path) ?? '', path));
    return { uses: bodyUses(file, '', path, definitionsOf(module)), neighbours: module.map(({ name }) => name) };
  },
};

function moduleFiles(path: string, context: Context): string[] {
  return context
    .list(posix.dirname(path), 'shallow')
    .filter((other) => /\.(tf|tofu)$|(^|\/)terraform\.tfvars$|\.auto\.tfvars$/i.test(other));
}

/** Read once for all of its files. One that does not parse is reported by its own scan. */
function readModule(path: string, context: Context): Promise<HclFile[]> {
  const folders = modules.get(context) ?? new Map<string, Promise<HclFile[]>>();
  modules.set(context, folders);
  const parse = async (file: string) => parseHcl(context.read(file) ?? '', file);
  const skip = (error: unknown) => (error instanceof UsageError ? [] : Promise.reject(error));
  const folder = posix.dirname(path);
  const module =
    folders.get(folder) ??
    Promise.all(moduleFiles(path, context).map((file) => parse(file).catch(skip))).then((files) => files.flat());
  // Files come folder by folder, so the last one is all that is worth keeping.
  if (!folders.has(folder)) folders.clear();
  folders.set(folder, module);
  return module;
}

const definitions = new WeakMap<readonly HclFile[], Definitions>();

function definitionsOf(module: readonly HclFile[]): Definitions {
  const known = definitions.get(module);
  if (known) return known;
  const found = new Map<string, { file: string; value: HclValue }>();
  for (const { name: file, blocks } of module) {
    for (const block of blocks) {
      const initial = block.type === 'variable' ? attributeOf(block, 'default') : undefined;
      if (initial) found.set(`var.${block.labels[0]}`, { file, value: initial });
      if (block.type === 'locals')
        for (const { name, value } of block.attributes) found.set(`local.${name}`, { file, value });
    }
  }
  for (const { name: file, attributes } of module) {
    for (const { name, value } of attributes) found.set(`var.${name}`, { file, value });
  }
  definitions.set(module, found);
  return found;
}

function bodyUses(body: HclBody, kind: string, file: string, known: Definitions, label = ''): Use[] {
  const own = body.attributes.flatMap(({ name, value }) => {
    const isImage =
      (name === 'image' && CONTAINER_BLOCKS.test(kind)) || (name === 'name' && /^docker_(registry_)?image$/.test(kind));
    return name === 'description' ? [] : valueUses(name === 'default' ? label : name, value, file, known, isImage);
  });
  const inner = body.blocks.flatMap((block) => {
    const [first = ''] = block.labels;
    // With `build`, a docker_image names what it makes.
    if (block.type === 'validation' || (first === 'docker_image' && block.blocks.some(({ type }) => type === 'build')))
      return [];
    return bodyUses(block, /^(resource|data)$/.test(block.type) ? first : block.type, file, known, first);
  });
  return [...own, ...inner];
}

function valueUses(key: string, value: HclValue, file: string, known: Definitions, isImage = false): Use[] {
  if (value.kind === 'object')
    return value.attributes.flatMap((inner) => valueUses(inner.name, inner.value, file, known));
  if (value.kind === 'string' && value.isHeredoc) return heredocUses(value, file, known);
  if (value.kind === 'expression' && !/^(var|local)\.[\w.-]+$/.test(value.text)) {
    // The branches of a condition are results; its test is not, and neither is the first argument of `format`.
    return value.operands.flatMap((operand) =>
      /^[^?]*[=!]=/.test(operand.kind === 'expression' ? operand.text : '') ? [] : valueUses(key, operand, file, known),
    );
  }
  const use = { file, offset: value.start, value: evaluate(value, file, known, { steps: 0 }) };
  const isComputedImage =
    !isKnown(use.value) && isImageKey(key) && /:|@/.test(textOf(use.value).replace(/\$\{.*?\}/g, ''));
  return isImage || isComputedImage ? [use] : tentative(key, use);
}

/** Container definitions are often JSON or YAML in a heredoc. */
function heredocUses(heredoc: HclString, file: string, known: Definitions): Use[] {
  return Array.from(heredoc.text.matchAll(/(?<="image"\s*:\s*")[^"\n]+(?=")/g), ({ 0: text, index }) => {
    const start = heredoc.start + index;
    const end = start + text.length;
    const interpolations = heredoc.interpolations.filter((inner) => inner.start >= start && inner.end <= end);
    return {
      file,
      offset: start,
      value: evaluate({ ...heredoc, text, start, end, interpolations }, file, known, { steps: 0 }),
    };
  });
}

function evaluate(value: HclValue, file: string, known: Definitions, budget: { steps: number }): Traced {
  if (value.kind === 'object') return unknown('{…}');
  if (value.kind === 'expression') {
    const [scope, name, ...keys] = value.text.split('.');
    const definition = budget.steps++ < MOST_STEPS ? known.get(`${scope}.${name}`) : undefined;
    const inner = keys.reduce(
      (parent, key) => (parent?.kind === 'object' ? attributeOf(parent, key) : undefined),
      definition?.value,
    );
    return definition && inner ? evaluate(inner, definition.file, known, budget) : unknown(value.text);
  }
  const source = written(file, value.start, value.text);
  const pieces: Piece[] = [];
  let offset = 0;
  for (const { start, end, value: inner } of value.interpolations) {
    const use = sliceOf(source, start - value.start, end - value.start);
    const result = evaluate(inner, file, known, budget);
    const name = inner.kind === 'expression' ? inner.text : '';
    pieces.push(
      ...sliceOf(source, offset, start - value.start),
      ...(result.every(({ kind }) => kind === 'unknown') ? unknown(textOf(use)) : standingIn(result, name, use)),
    );
    offset = end - value.start;
  }
  return [...pieces, ...sliceOf(source, offset)];
}
