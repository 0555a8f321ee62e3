import { generateKeyPairSync } from 'node:crypto';
import { expect, it } from 'vitest';
import { runGates } from '../../src/structure/gates.ts';
import { tempFolder } from '../support/files.ts';
import { makeLayout } from '../support/images.ts';
import { testSystem } from '../support/system.ts';
import { describeWith, toolEnv } from '../support/tools.ts';

describeWith(['trivy'], 'a gate', () => {
  const scan = async (files) => {
    const system = testSystem({ ...toolEnv(), TRIVY_CACHE_DIR: tempFolder() });
    const gate = 'trivy image --input "$GOLDSEAL_LAYOUT" --scanners secret --exit-code 1';
    return runGates(system, [gate], { root: tempFolder(), image: await makeLayout({ files }) });
  };

  it("passes or refuses an image by trivy's secret scanner", async () => {
    const key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
    await expect(scan({ 'etc/motd': 'nothing to hide' })).resolves.toBeUndefined();
    await expect(scan({ 'etc/deploy.pem': key })).rejects.toMatchObject({
      code: 'GATE_FAILED',
      details: expect.stringContaining('deploy.pem'),
    });
  });
});
