// goldseal test against `docker run`s in a row, and its memory on a large image.
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { copyFileSync, createWriteStream, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { ensureTools, findTool, startDocker, toolEnv } from '../scripts/toolchain/index.js';
import { compare, measure, measureGoldseal, report, scratchFolder, seconds } from './support/measure.js';

const CASES = fileURLToPath(new URL('../test/cases/structure', import.meta.url));
const MIB = 1024 * 1024;
const LARGE_FILES = 16;
const LARGE_FILE_MIB = 120;
const SMALL_FILES = 32_000;

await ensureTools(['docker', 'busybox']);
const engine = await startDocker();
const env = toolEnv();
try {
  await speed();
  await memory();
} finally {
  await engine.stop();
}

async function speed() {
  const cwd = scratchFolder();
  const tag = `goldseal-bench:${randomUUID()}`;
  const docker = (...args) => measure('docker', args, { cwd, env });
  copyFileSync(join(CASES, 'Dockerfile'), join(cwd, 'Dockerfile'));
  copyFileSync(findTool('busybox'), join(cwd, 'busybox'));
  await docker('buildx', 'build', '--network=host', '--provenance=false', '--load', `--tag=${tag}`, '.');
  try {
    const inARow = `for n in $(seq 15); do docker run --rm --network none --entrypoint tool ${tag}; done`;
    const { ours, plain } = await compare({
      ours: () => measureGoldseal(['test', '--image', tag, '--config', join(CASES, 'bench.yaml')], { cwd, env }),
      plain: () => measure('sh', ['-ec', inARow], { env }),
    });
    report('`test` of 15 commands and 25 files, against 15 `docker run`s', ours.seconds / plain.seconds, {
      atMost: 0.7,
      basis: `${seconds(ours)} against ${seconds(plain)}`,
    });
  } finally {
    await docker('rmi', tag);
  }
}

/** Commands run too, so the image also streams through goldseal into the engine. */
async function memory() {
  const cwd = scratchFolder();
  const size = await writeLargeImage(join(cwd, 'layout'));
  const suite = {
    commandTests: [{ name: 'runs', command: '/bin/busybox', args: ['true'] }],
    fileExistenceTests: [{ name: 'large', path: '/data/0', shouldExist: true }],
    fileContentTests: [{ name: 'last', path: '/etc/last', expectedContents: ['the end'] }],
  };
  writeFileSync(join(cwd, 'tests.json'), JSON.stringify(suite));
  const run = await measureGoldseal(['test', '--image', './layout', '--config', 'tests.json'], { cwd, env });
  report('Memory of `test` on a 2 GB image', run.peakMiB, {
    atMost: 200,
    unit: 'MiB',
    basis: `${(size / 1e9).toFixed(2)} GB in ${LARGE_FILES + SMALL_FILES} files, ${seconds(run)}`,
  });
}

/** One gzipped layer, a tenth of which does not compress. Resolves to its unpacked size. */
async function writeLargeImage(folder) {
  const blobs = join(folder, 'blobs', 'sha256');
  mkdirSync(blobs, { recursive: true });
  const [plain, packed] = [meter(), meter()];
  const draft = join(folder, 'layer');
  await pipeline(
    largeLayer(),
    plain.pass,
    createGzip({ level: 1, chunkSize: MIB }),
    packed.pass,
    createWriteStream(draft),
  );
  const [unpacked, layer] = [plain.result(), packed.result()];
  renameSync(draft, join(blobs, layer.digest.slice(7)));
  const store = (kind, json) => {
    const text = JSON.stringify(json);
    const hex = createHash('sha256').update(text).digest('hex');
    writeFileSync(join(blobs, hex), text);
    return { mediaType: `application/vnd.oci.image.${kind}.v1+json`, digest: `sha256:${hex}`, size: text.length };
  };
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const config = store('config', {
    os: 'linux',
    architecture,
    rootfs: { type: 'layers', diff_ids: [unpacked.digest] },
  });
  const layers = [{ mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip', ...layer }];
  const manifest = store('manifest', { schemaVersion: 2, config, layers });
  writeFileSync(join(folder, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [manifest] }));
  return unpacked.size;
}

function largeLayer() {
  const pack = tar.pack();
  const add = (name, content) => new Promise((done) => pack.entry({ name, mode: 0o755 }, content, done));
  const fill = async () => {
    const large = Buffer.alloc(LARGE_FILE_MIB * MIB);
    for (let at = 0; at < large.length; at += MIB) randomBytes(Math.floor(MIB / 10)).copy(large, at);
    await add('bin/busybox', readFileSync(findTool('busybox')));
    for (let n = 0; n < LARGE_FILES; n++) await add(`data/${n}`, large);
    for (let n = 0; n < SMALL_FILES; n++) await add(`usr/share/package-${n % 500}/file-${n}`, 'small\n');
    await add('etc/last', 'the end\n');
    pack.finalize();
  };
  fill().catch((error) => pack.destroy(error));
  return pack;
}

function meter() {
  const hash = createHash('sha256');
  let size = 0;
  async function* pass(source) {
    for await (const chunk of source) {
      hash.update(chunk);
      size += chunk.length;
      yield chunk;
    }
  }
  return { pass, result: () => ({ digest: `sha256:${hash.digest('hex')}`, size }) };
}
