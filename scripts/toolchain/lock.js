import { mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, say } from './host.js';

/**
 * Runs `body` while no other process holds the lock at `path`.
 * The lock is a symbolic link to the holder's process id, so taking it and signing it are one atomic step.
 */
export async function withLock(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  let announced = false;
  while (!take(path)) {
    const pid = holder(path);
    if (pid === undefined) continue;
    if (!isAlive(pid)) {
      if (holder(path) === pid) rmSync(path, { force: true });
      continue;
    }
    if (!announced) say(`waiting for process ${pid}, which holds ${path}`);
    announced = true;
    await sleep(200);
  }
  try {
    return await body();
  } finally {
    rmSync(path, { force: true });
  }
}

function take(path) {
  try {
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

function holder(path) {
  try {
    return Number(readlinkSync(path));
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}
