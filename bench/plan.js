// `goldseal plan` beside `semantic-release --dry-run`, on made-up histories with an origin on disk.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureTools, findTool, toolEnv } from '../scripts/toolchain/index.js';
import { generateHistory } from './support/history.js';
import { compare, measure, measureGoldseal, report, scratchFolder, seconds } from './support/measure.js';

await ensureTools(['semantic-release']);
const env = toolEnv();
const plugins = ['@semantic-release/commit-analyzer', '@semantic-release/release-notes-generator'];

/** Both read the same `.releaserc.json`, and must come to the same version. */
function race(history, rounds) {
  const cwd = generateHistory(history, env);
  writeFileSync(join(cwd, '.releaserc.json'), JSON.stringify({ branches: ['main'], plugins }));
  let next;
  const goldseal = async () => {
    const run = await measureGoldseal(['plan', '--json'], { cwd, env });
    next = JSON.parse(run.stdout).units[0].next;
    return run;
  };
  const peer = async () => {
    const run = await measure(findTool('semantic-release'), ['--dry-run', '--no-ci'], { cwd, env });
    assert.equal(/The next release version is (\S+)/i.exec(run.stdout)?.[1], next);
    return run;
  };
  return compare({ goldseal, peer }, rounds);
}

function reportRace(what, { goldseal, peer }, atLeast) {
  const basis = `${seconds(goldseal)} against semantic-release's ${seconds(peer)}`;
  report(what, peer.seconds / goldseal.seconds, { atLeast, basis });
}

/** Counted from git's own trace. */
async function logPasses(history) {
  const trace = join(scratchFolder(), 'trace');
  const cwd = generateHistory(history, env);
  const run = await measureGoldseal(['plan', '--json'], { cwd, env: { ...env, GIT_TRACE: trace } });
  assert.equal(JSON.parse(run.stdout).units.length, history.images);
  const commands = readFileSync(trace, 'utf8').match(/(?<=built-in: git )\S+/g);
  const basis = `${commands.length} git processes in all, ${seconds(run)}`;
  return { passes: commands.filter((name) => name === 'log').length, basis };
}

reportRace('`plan`, 10,000 commits and 1,000 tags', await race({ commits: 10_000, tags: 1000 }, 5), 4);

const untagged = await race({ commits: 100_000 }, 1);
reportRace('`plan`, 100,000 untagged commits', untagged, 10);
report('`plan`, peak memory for those', untagged.goldseal.peakMiB, {
  atMost: 250,
  unit: 'MiB',
  basis: `semantic-release takes ${Math.round(untagged.peer.peakMiB)} MiB`,
});

const { passes, basis } = await logPasses({ commits: 10_000, tags: 1000, images: 50 });
report('`plan`, passes over the log for 50 images', passes, { atMost: 1, unit: 'pass', basis });
