// node scripts/tools.js [NAME…]
// Installs the development tools (default: all) and leaves the private Docker engine running,
// so that `npx vitest run FILE` works. Prints the lines that put the tools on a shell's PATH.
import { ensureTools, startDocker, toolEnv, toolNames } from './toolchain/index.js';
import { main } from './toolchain/project.js';

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : toolNames;
  await ensureTools(names);
  if (names.includes('docker')) await startDocker();
  for (const [name, value] of Object.entries(toolEnv())) {
    if (value === process.env[name] || name.startsWith('GIT_')) continue;
    console.log(`export ${name}='${value.replaceAll("'", "'\\''")}'`);
  }
});
