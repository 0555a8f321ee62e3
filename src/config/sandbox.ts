import type { Environment } from '../core/ci.ts';
import type { Sandbox } from '../core/sandbox.ts';
import { isConfined } from '../sys/guard.ts';
import { sandboxTrust } from './sandbox-trust.ts';
import type { Config } from './schema/config.ts';

/** The same config, pointed at the sandbox's registry and authority, and at nothing outside it. */
export function deriveForSandbox(config: Config, sandbox: Sandbox, env: Environment): Config {
  return {
    ...config,
    ...sandboxTrust(config, env, config.registry),
    registry: sandbox.registry,
    forge: 'none',
    consumers: config.consumers.filter(({ url }) => isConfined(sandbox, url)),
  };
}
