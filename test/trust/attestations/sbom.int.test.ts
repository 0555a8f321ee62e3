import { expect, it } from 'vitest';
import { loadConfig } from '../../../src/config/load.ts';
import { platformImages } from '../../../src/oci/image.ts';
import { openSbomMaker } from '../../../src/trust/attestations/sbom.ts';
import { tempFolder } from '../../support/files.ts';
import { makeLayout } from '../../support/images.ts';
import { testSystem } from '../../support/system.ts';
import { describeWith, toolEnv } from '../../support/tools.ts';

const REPOSITORY = 'registry.example.com/platform/base';
const files = {
  'var/lib/dpkg/status': 'Package: curl\nStatus: install ok installed\nVersion: 8.14.1\nArchitecture: all\n\n',
};

async function sbomsOf(image, sbom, env) {
  const system = testSystem(env);
  const file = await loadConfig(system, tempFolder({ 'goldseal.yaml': `signing:\n  sbom: ${sbom}` }));
  return (await openSbomMaker(system, file))(system, image.layout, REPOSITORY);
}

it('does without syft, unless an SBOM is demanded', async () => {
  const [image, env] = [await makeLayout(), { PATH: tempFolder() }];
  expect(await sbomsOf(image, 'auto', env)).toEqual([]);
  await expect(sbomsOf(image, true, env)).rejects.toMatchObject({ code: 'SYFT_MISSING', where: 'goldseal.yaml:2' });
});

describeWith(['syft'], 'with syft', () => {
  it('lists the packages of each platform, and names its digest', async () => {
    const image = await makeLayout({ files, platforms: ['linux/amd64', 'linux/arm64'] });
    const packagesOf = ({ predicate }) =>
      predicate.packages.map(({ name, versionInfo }) => `${name} ${versionInfo}`).sort();
    const expected = (await platformImages(image)).map(({ descriptor }) => [
      'curl 8.14.1',
      `${REPOSITORY} ${descriptor.digest}`,
    ]);
    expect((await sbomsOf(image, 'auto', toolEnv())).map(packagesOf)).toEqual(expected);
  });

  it('can be turned off', async () => {
    expect(await sbomsOf(await makeLayout(), false, toolEnv())).toEqual([]);
  });
});
