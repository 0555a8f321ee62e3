// `goldseal pin --set --dry-run` on made-up repositories of two sizes: the time must grow no faster than the size.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compare, measureGoldseal, report, scratchFolder, seconds } from './support/measure.js';

const NAME = 'registry.example.com/platform/tooling';
const PIN = `${NAME}:1.4.0@sha256:${'b'.repeat(64)}`;
const OLD = `${NAME}:1.3.0`;

/** Ten files, one of each kind, and each with a reference to move. */
const PROJECT = {
  Dockerfile: `ARG TAG=1.3.0\nFROM ${NAME}:\${TAG} AS build\nRUN make\nFROM scratch\nCOPY --from=build /out /\n`,
  'build.gitlab-ci.yml': `variables:\n  IMAGE: ${OLD}\n.base:\n  image: $IMAGE\nlint:\n  extends: .base\n  script: [make lint]\n`,
  'action.yml': `name: Lint\nruns:\n  using: docker\n  image: docker://${OLD}\n`,
  'compose.yaml': `services:\n  app:\n    image: ${OLD}\n    ports: ["80:80"]\n`,
  '.env': `TOOLING_IMAGE=${OLD}\nCACHE=redis:6379\n`,
  '.devcontainer.json': `{\n  // Shared with CI\n  "image": "${OLD}"\n}\n`,
  'main.tf': `variable "image" {\n  default = "${OLD}"\n}\n`,
  'pod.yaml': `apiVersion: v1\nkind: Pod\nspec:\n  containers:\n    - name: app\n      image: ${OLD}\n`,
  'kustomization.yaml': `resources: [pod.yaml]\nimages:\n  - name: ${NAME}\n    newTag: 1.3.0\n`,
  'values.yaml': `image:\n  repository: ${NAME}\n  tag: 1.3.0\n`,
};

function pinning(size) {
  const cwd = scratchFolder();
  execFileSync('git', ['init', '--quiet'], { cwd });
  for (let project = 0; project < size / Object.keys(PROJECT).length; project++) {
    for (const [name, text] of Object.entries(PROJECT)) {
      const path = join(cwd, `apps/app-${project}`, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  }
  return async () => {
    const run = await measureGoldseal(['pin', '--dry-run', '--json', '--set', PIN], { cwd });
    assert.equal(JSON.parse(run.stdout).files.length, size);
    return run;
  };
}

const { small, large } = await compare({ small: pinning(1000), large: pinning(10_000) });
const cpu = `CPU ${large.cpuSeconds.toFixed(2)} s against ${small.cpuSeconds.toFixed(2)} s`;
report('Scanning and editing 10,000 files, against 1,000', large.seconds / small.seconds, {
  atMost: 12,
  basis: `${seconds(large)} against ${seconds(small)}; ${cpu}; peak ${Math.round(large.peakMiB)} MiB`,
});
