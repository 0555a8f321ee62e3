// npm run images [-- COMMAND…]: builds, tests, signs and tags the golden images in the sandbox, or runs COMMAND there.
import { ensureTools, startDocker } from './toolchain/index.js';
import { inSandbox, main, projectDir } from './toolchain/project.js';

// With --bump there is something to release also where the repository's tags say that all is released.
const command = process.argv.length > 2 ? process.argv.slice(2) : ['goldseal', 'release', '--bump', 'patch'];

await main(async () => {
  await ensureTools(['docker', 'mmdebstrap', 'syft']);
  const docker = await startDocker();
  try {
    await inSandbox(projectDir, command);
  } finally {
    await docker.stop();
  }
});
