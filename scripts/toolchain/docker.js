import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { binDir, cacheDir, hasApt, isAlive, isRoot, which } from './host.js';
import { withLock } from './lock.js';
import { dockerConfigDir, findTool } from './tools.js';

const SHARED = join(cacheDir, 'dockerd');

/** dockerd needs root. Everybody else uses the Docker that they have. */
export const canRunPrivateDocker = isRoot && hasApt;

const usesPrivateDocker = () => canRunPrivateDocker && findTool('dockerd') !== undefined;

/** The variables that point the docker client at the engine of the tests. */
export function dockerEnv() {
  if (usesPrivateDocker())
    return { DOCKER_HOST: `unix://${runtimeFiles(SHARED).socket}`, DOCKER_CONFIG: dockerConfigDir };
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^DOCKER_(HOST|CONTEXT|CONFIG)$/.test(name)),
  );
}

/** The docker client, provided that an engine runs and buildx is there. */
export function findDocker() {
  if (usesPrivateDocker()) {
    const { pidFile } = runtimeFiles(SHARED);
    const running = existsSync(pidFile) && isAlive(Number(readFileSync(pidFile, 'utf8')));
    return running ? join(binDir, 'docker') : undefined;
  }
  const docker = which('docker');
  const answers = (...args) => spawnSync(docker, args, { stdio: 'ignore', timeout: 20_000 }).status === 0;
  return docker && answers('version') && answers('buildx', 'version') ? docker : undefined;
}

/**
 * Starts the private engine, or finds it running. `stop` stops only an engine that this call started.
 * Pass `dataDir` for a second engine with a store of its own.
 */
export async function startDocker({ dataDir = SHARED } = {}) {
  if (!usesPrivateDocker()) {
    if (dataDir === SHARED && findDocker()) return { host: process.env.DOCKER_HOST, started: false, async stop() {} };
    throw new Error('For docker: start Docker with its buildx plugin, or run as root on Debian or Ubuntu');
  }
  const files = runtimeFiles(dataDir);
  const host = `unix://${files.socket}`;
  return withLock(join(dataDir, 'start.lock'), async () => {
    if (await ping(files.socket)) return { host, started: false, async stop() {} };
    const log = join(dataDir, 'dockerd.log');
    const daemon = spawnDaemon(dataDir, files, log);
    const exited = new Promise((resolve) => daemon.once('exit', resolve));
    async function stop() {
      daemon.ref();
      daemon.kill('SIGTERM');
      await exited;
      rmSync(files.pidFile, { force: true });
    }
    const deadline = Date.now() + 120_000;
    while (!(await ping(files.socket))) {
      if (daemon.exitCode !== null || Date.now() > deadline) {
        await stop();
        throw new Error(`dockerd did not start. From ${log}:\n${readFileSync(log, 'utf8').slice(-2000)}`);
      }
      await sleep(100);
    }
    daemon.unref();
    return { host, started: true, stop };
  });
}

function spawnDaemon(dataDir, { folder, socket, pidFile }, log) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const config = join(dataDir, 'daemon.json');
  // Only the containerd image store lets the default builder export a cache and an OCI layout.
  writeFileSync(config, JSON.stringify({ features: { 'containerd-snapshotter': true } }));
  const locations = [
    `--config-file=${config}`,
    `--data-root=${join(dataDir, 'data')}`,
    `--exec-root=${join(folder, 'exec')}`,
    `--pidfile=${pidFile}`,
    `--host=unix://${socket}`,
  ];
  const leaveNetworkAlone = [
    '--bridge=none',
    '--iptables=false',
    '--ip6tables=false',
    '--ip-forward=false',
    '--ip-masq=false',
  ];
  const output = openSync(log, 'w');
  const daemon = spawn(findTool('dockerd'), [...locations, ...leaveNetworkAlone], {
    detached: true,
    stdio: ['ignore', output, output],
    env: { ...process.env, PATH: [binDir, process.env.PATH, '/usr/sbin'].join(delimiter) },
  });
  closeSync(output);
  return daemon;
}

/** Under /run because a socket's path may have only 108 bytes, and containerd's lie deep below the exec root. */
function runtimeFiles(dataDir) {
  const folder = join('/run/goldseal-dev', createHash('sha256').update(dataDir).digest('hex').slice(0, 8));
  return { folder, socket: join(folder, 'docker.sock'), pidFile: join(folder, 'docker.pid') };
}

function ping(socketPath) {
  return new Promise((resolve) => {
    const request = get({ socketPath, path: '/_ping', timeout: 20_000, agent: false }, (response) => {
      response.resume();
      resolve(response.statusCode === 200);
    });
    request.on('timeout', () => request.destroy());
    request.on('error', () => resolve(false));
  });
}
