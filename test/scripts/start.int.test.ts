import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { projectDir } from '../../scripts/toolchain/project.js';
import { goldseal } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { describeWith, toolEnv } from '../support/tools.ts';

describeWith(['buildah', 'busybox'], 'the tour of npm start', () => {
  it('releases twice, bumps a consumer and refuses an unsigned image', async () => {
    const cwd = tempFolder();
    cpSync(join(projectDir, 'examples/quickstart'), cwd, { recursive: true });
    const tour = [process.execPath, join(projectDir, 'scripts/start/tour.js'), 'buildah'];
    const { code, stdout, stderr } = await goldseal(['sandbox', '--', ...tour], { cwd, env: toolEnv() });

    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/toolbox +released +1\.0\.0 +\S+ +0\/3/);
    expect(stdout).toMatch(/toolbox +released +1\.1\.0 +\S+ +2\/3/);
    expect(stdout).toMatch(/^\+ {2}image: \S+:1\.1\.0@sha256:/m);
    expect(stderr).toContain('NO_SIGNATURE');
  });
});
