import type { Environment } from './ci.ts';
import { isRecord, tryParseJson } from './data.ts';
import { UsageError } from './errors.ts';

/** What `goldseal sandbox` tells the goldseal processes inside it, as JSON in this variable. */
export const SANDBOX_VARIABLE = 'GOLDSEAL_SANDBOX';

export interface Sandbox {
  /** Holds the copy of the repository and its origin. */
  readonly folder: string;
  /** Every `HOST:PORT` that goldseal may write to. */
  readonly hosts: readonly string[];
  /** Takes the place of every registry that the config names. */
  readonly registry: string;
  /** The temporary release branch. */
  readonly branch: string;
  /** The base URL of the stand-in for GitLab's module registry. */
  readonly modulesUrl?: string;
}

export function sandboxOf(env: Environment): Sandbox | undefined {
  const text = env[SANDBOX_VARIABLE];
  if (!text) return undefined;
  const data = tryParseJson(text);
  if (isRecord(data) && typeof data.folder === 'string' && Array.isArray(data.hosts)) return data as unknown as Sandbox;
  throw new UsageError('SANDBOX_INVALID', `${SANDBOX_VARIABLE} was not set by "goldseal sandbox"`, {
    hint: 'Unset it.',
  });
}

/** `HOST/NAMESPACE` of the modules that are released in the sandbox. Only its CLI config gives the host an address. */
export const SANDBOX_MODULES = 'modules.goldseal.test/sandbox';
