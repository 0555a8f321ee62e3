import { isRecord, tryParseJson } from '../core/data.ts';
import { UnfinishedError } from '../core/errors.ts';
import type { Annotations, ImageConfig } from './types.ts';

export function parseImageConfig(bytes: Buffer, where: string): ImageConfig {
  const invalid = (problem: string) => new UnfinishedError('IMAGE_INVALID', `the image's config ${problem}`, { where });
  const optional = <T>(section: Record<string, unknown>, key: string, is: (value: unknown) => value is T) => {
    const value = section[key] ?? undefined;
    if (value === undefined || is(value)) return value;
    throw invalid(`has the wrong kind of value in ${key}`);
  };
  const data = tryParseJson(bytes.toString());
  if (!isRecord(data)) throw invalid('is not a JSON object');
  const { os, architecture } = data;
  if (!isText(os) || !isText(architecture)) throw invalid('names no platform');
  const config = optional(data, 'config', isRecord) ?? {};
  return {
    os,
    architecture,
    variant: optional(data, 'variant', isText) || undefined,
    rootfs: { diff_ids: optional(optional(data, 'rootfs', isRecord) ?? {}, 'diff_ids', isTextList) ?? [] },
    config: {
      User: optional(config, 'User', isText),
      Env: optional(config, 'Env', isTextList),
      Entrypoint: optional(config, 'Entrypoint', isTextList),
      Cmd: optional(config, 'Cmd', isTextList),
      WorkingDir: optional(config, 'WorkingDir', isText),
      Labels: optional(config, 'Labels', isTextMap),
      ExposedPorts: optional(config, 'ExposedPorts', isRecord),
      Volumes: optional(config, 'Volumes', isRecord),
    },
  };
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every(isText);
}

function isTextMap(value: unknown): value is Annotations {
  return isRecord(value) && Object.values(value).every(isText);
}
