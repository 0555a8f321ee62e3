import { form, NAME, TAG } from '../../support/pin-forms.ts';
import { OLD } from '../../support/pins.ts';

const CI = '.github/workflows/ci.yml';

form('matrices', {
  [CI]: `
jobs:
  a:
    container: \${{ matrix.image }}
    strategy:
      matrix:
        image: [«», "alpine:3", ""]
        include: [{ image: «» }]
  b:
    container: { image: "\${{ matrix.box.name }}:\${{ matrix.box.tag }}" }
    strategy:
      matrix:
        box: [{ name: ${NAME}, tag: ${TAG} }, { name: redis, tag: 7 }]
  c:
    container: \${{ matrix.container }}
    strategy:
      matrix:
        include: [{ container: { image: «» } }]
`,
});
form('inputs, env and fallbacks', {
  [CI]: `
on:
  workflow_call:
    inputs:
      image: { type: string, default: «» }
env: { DB: «» }
jobs:
  a:
    container: \${{ inputs.image }}
    services:
      db: { image: "\${{ env.DB }}" }
      other:
        image: \${{ vars.IMAGE || '«»' }}
`,
});
form('a call of a local workflow', {
  [CI]: `jobs:\n  a:\n    uses: ./.github/workflows/called.yml\n    with: { version: ${TAG} }\n`,
  '.github/workflows/called.yml': `on: workflow_call\njobs:\n  a:\n    container: ${NAME}:\${{ inputs.version }}\n`,
});
form('a call of a workflow elsewhere', {
  [CI]: 'jobs:\n  a:\n    uses: a/b/.github/workflows/c.yml@v1\n    with: { image: «» }\n',
});
form('actions', {
  'docker/action.yml': "runs:\n  using: docker\n  image: 'docker://«»'\n",
  'composite/action.yaml': 'runs:\n  using: composite\n  steps:\n    - uses: docker://«»\n',
  'built/action.yml': 'runs: { using: docker, image: Dockerfile }\n',
  'built/Dockerfile': 'FROM «»\n',
});
form("Gitea's workflows", { '.gitea/workflows/ci.yaml': 'jobs:\n  a:\n    container: «»\n' });
form(
  'what only a run can tell',
  { [CI]: `jobs:\n  a:\n    container: ${NAME}:\${{ github.sha }}\n    steps:\n      - run: docker run ${OLD}\n` },
  { warnings: ['it depends on ${{ github.sha }}', `${CI}:5: cannot pin ${OLD}`] },
);
form(
  'the caller of a workflow that does not parse',
  {
    [CI]: 'jobs:\n  a:\n    uses: ./.github/workflows/broken.yml\n  b:\n    container: «»\n',
    '.github/workflows/broken.yml': 'a: [',
  },
  { warnings: ['broken.yml:1: not read'] },
);
