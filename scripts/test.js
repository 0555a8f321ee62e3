// npm test [-- VITEST-ARGUMENTS…]   installs and starts what the tests need, then lints, type-checks and tests.
// npm test -- --unit                runs only the unit tests, which need no services.
import { say } from './toolchain/host.js';
import { ensureTools, startDocker, toolNames } from './toolchain/index.js';
import { ensureDependencies, main, step } from './toolchain/project.js';

const args = process.argv.slice(2);
const vitest = (...own) =>
  step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...own, ...args.filter((arg) => arg !== '--unit')]);

/** A developer gets the suites that their machine can run; CI must run them all. */
function skipUnlessCi(error) {
  if (process.env.CI === 'true') throw error;
  say(`suites that need these tools will be skipped.\n${error.message}`);
}

await main(async () => {
  await ensureDependencies();
  if (args.includes('--unit')) return vitest('--project', 'unit');

  await step('npm', ['run', '--silent', 'lint']);
  await step('npm', ['run', '--silent', 'typecheck']);
  await ensureTools(toolNames).catch(skipUnlessCi);
  const docker = await startDocker().catch(skipUnlessCi);
  try {
    await vitest();
  } finally {
    await docker?.stop();
  }
});
