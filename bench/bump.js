// goldseal bump against Renovate: each opens a pull request in the same ten repositories on a real Gitea.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureTools, findTool, toolEnv } from '../scripts/toolchain/index.js';
import { measure, measureGoldseal, report, scratchFolder, seconds } from './support/measure.js';
import { importTypeScript } from './support/test-helpers.js';

const CONSUMERS = 10;

await ensureTools(['gitea', 'renovate']);
const { createPlatform, pipeline, serveOnLoopback, startGitea, startWorld } = await importTypeScript(
  'src/sys/server.ts',
  'test/support/gitea.ts',
  'test/workflows/bump/platform.ts',
);
const [gitea, world] = await Promise.all([startGitea(), startWorld()]);
try {
  const platform = createPlatform(world);
  const old = await platform.release('1.0.0');
  const next = await platform.release('1.1.0');
  const files = {
    '.gitlab-ci.yml': pipeline(old.pin),
    Dockerfile: `FROM ${old.pin}\n`,
    'compose.yaml': `services:\n  ci:\n    image: ${old.pin}\n`,
  };
  const consumers = [];
  for (let number = 0; number < CONSUMERS; number++) consumers.push(await gitea.createRepo(`app${number}`, files));

  const ours = await runGoldseal(platform, consumers);
  const theirs = await runRenovate(consumers);
  for (const consumer of consumers) {
    const pulls = await consumer.mergeRequests();
    assert.equal(pulls.length, 2, `each tool should have opened one pull request in ${consumer.path}`);
    for (const { source } of pulls) {
      for (const [path, text] of Object.entries(files))
        assert.equal(consumer.file(source, path), text.replace(old.pin, next.pin));
    }
  }

  const cpu = ({ cpuSeconds }) => `${cpuSeconds.toFixed(2)} s`;
  const what = `\`bump\` of ${CONSUMERS} consumers`;
  report(`${what}, times as fast as Renovate`, theirs.seconds / ours.seconds, {
    atLeast: 4,
    basis: `${seconds(ours)} against ${seconds(theirs)}`,
  });
  report(`${what}, CPU time against Renovate's`, ours.cpuSeconds / theirs.cpuSeconds, {
    atMost: 0.1,
    basis: `${cpu(ours)} against ${cpu(theirs)}`,
  });
  report(`${what}, peak memory`, ours.peakMiB, {
    atMost: 150,
    unit: 'MiB',
    basis: `Renovate: ${Math.round(theirs.peakMiB)} MiB`,
  });
} finally {
  await Promise.all([gitea.stop(), world.stop()]);
}

function runGoldseal({ name, trust, repo }, consumers) {
  const config = { registry: name.replace(/\/runner$/, ''), trust, consumers: consumers.map(({ url }) => url) };
  writeFileSync(join(repo.folder, 'goldseal.yaml'), JSON.stringify(config));
  return measureGoldseal(['bump'], { cwd: repo.folder, env: { ...toolEnv(), ...gitea.env } });
}

/** Both look for every kind of file that they know. Only goldseal verifies signatures and writes notes. */
async function runRenovate(consumers) {
  const folder = scratchFolder();
  const config = {
    platform: 'gitea',
    endpoint: gitea.url,
    repositories: consumers.map(({ path }) => path),
    baseDir: folder,
    onboarding: false,
    requireConfig: 'optional',
    fetchChangeLogs: 'off',
    prHourlyLimit: 0,
    hostRules: [{ hostType: 'docker', insecureRegistry: true }],
  };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  // Whatever else it might want to reach ends at this proxy, which forwards nothing.
  const deadEnd = await serveOnLoopback((_request, response) => void response.writeHead(403).end());
  const proxies = { HTTP_PROXY: deadEnd.url, HTTPS_PROXY: deadEnd.url, NO_PROXY: '127.0.0.1' };
  const lowerCase = Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value]));
  const settings = { RENOVATE_CONFIG_FILE: join(folder, 'config.json'), RENOVATE_TOKEN: gitea.token };
  const env = { ...toolEnv(), ...proxies, ...lowerCase, ...settings };
  return measure(findTool('renovate'), [], { cwd: folder, env }).finally(deadEnd.close);
}
