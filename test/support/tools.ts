import { describe, it } from 'vitest';
import { findTool, type ToolName } from '../../scripts/toolchain/index.js';

export { startDocker, type ToolName, toolEnv } from '../../scripts/toolchain/index.js';

const REMEDY = 'Run `node scripts/tools.js` to install and start the tools.';

/** A suite that needs real programs. Where one is missing it is skipped by name, except in CI, where it fails. */
export function describeWith(tools: readonly ToolName[], title: string, body: () => void): void {
  const missing = tools.filter((name) => !findTool(name)).join(', ');
  if (!missing) {
    describe(title, body);
    return;
  }
  describe(title, () => {
    it.runIf(process.env.CI === 'true')(`needs ${missing}`, () => {
      throw new Error(`Missing: ${missing}. ${REMEDY}`);
    });
  });
}

/** The absolute path of a tool that the suite named in `describeWith`. */
export function tool(name: ToolName): string {
  const path = findTool(name);
  if (!path) throw new Error(`Missing: ${name}. ${REMEDY}`);
  return path;
}
