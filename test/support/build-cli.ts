import { execFileSync } from 'node:child_process';

/** Tests run the bundle that users get. */
export default function buildCli() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
}
