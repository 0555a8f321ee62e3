import { createSystem } from '../../src/sys/system.ts';
import { cleanEnv } from './env.ts';

/** A real system whose events are kept for the test to read. `env` adds to a clean environment. */
export function testSystem(env = {}, options = {}) {
  const events = [];
  const controller = new AbortController();
  const system = createSystem({
    env: { ...cleanEnv(), ...env },
    signal: controller.signal,
    onEvent: (event) => events.push(event),
    ...options,
  });
  const warnings = () => events.filter(({ type }) => type === 'warning').map(({ text }) => text);
  return { ...system, events, warnings, abort: (reason) => controller.abort(reason) };
}
