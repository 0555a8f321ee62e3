import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { goldseal, mustExec } from '../../support/cli.ts';
import { tempFolder } from '../../support/files.ts';
import { describeWith, tool, toolEnv } from '../../support/tools.ts';

const CASES = fileURLToPath(new URL('../../cases/structure', import.meta.url));
const read = (name) => readFileSync(join(CASES, name), 'utf8');
const verdicts = JSON.parse(read('verdicts.json'));

describeWith(['docker', 'buildah', 'busybox'], "container-structure-test's verdicts", () => {
  const id = crypto.randomUUID();
  const tag = `localhost/goldseal-case:${id}`;
  let cwd, env;

  async function verdictsOf(...args) {
    const { code, json, stderr } = await goldseal(['test', '--json', ...args], { cwd, env });
    expect(code, stderr).toBe(1);
    return Object.fromEntries(json().Results.map(({ Name, Pass }) => [Name, Pass]));
  }

  beforeAll(async () => {
    env = toolEnv();
    cwd = tempFolder({
      // A label of its own, so that removing the image touches no other test's.
      Dockerfile: `${read('Dockerfile')}LABEL id=${id}\n`,
      busybox: readFileSync(tool('busybox')),
      'tests.yaml': read('structure.yaml'),
      'tests.json': JSON.stringify(parse(read('structure.yaml'))),
    });
    const build = (...flags) => mustExec('docker', ['buildx', 'build', '--network=host', ...flags, '.'], { cwd, env });
    await build('--load', `--tag=${tag}`);
    await build('--output=type=oci,tar=false,dest=layout,compression=zstd,force-compression=true');
    await mustExec('docker', ['save', '--output=image.tar', tag], { cwd, env });
  });

  afterAll(() => mustExec('docker', ['rmi', tag], { env }));

  it("are given for an image in Docker's store, which stays there", async () => {
    expect(await verdictsOf('--image', tag, '--config', 'tests.yaml')).toEqual(verdicts);
    expect(await mustExec('docker', ['images', '--quiet', tag], { env })).not.toBe('');
  });

  it('are given for an archive, from JSON', async () => {
    expect(await verdictsOf('--image', 'image.tar', '--config', 'tests.json')).toEqual(verdicts);
  });

  it('are given by buildah, for a layout with zstd layers and attestations', async () => {
    expect(await verdictsOf('--image', 'layout', '--config', 'tests.yaml', '--driver', 'buildah')).toEqual(verdicts);
  });
});
