import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

const made = [];
afterAll(removeTempFolders);

export function removeTempFolders() {
  for (const folder of made.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** A folder holding `files` (path to content), which is removed when the test file ends. */
export function tempFolder(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'gs-test-')));
  made.push(folder);
  writeFiles(folder, files);
  return folder;
}

/** Binaries, and text that starts with `#!`, are made executable. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const executable = typeof content !== 'string' || content.startsWith('#!');
    writeFileSync(join(folder, path), content, { mode: executable ? 0o755 : 0o644 });
  }
}
