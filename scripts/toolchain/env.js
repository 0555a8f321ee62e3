import { delimiter, dirname, join } from 'node:path';
import { dockerEnv } from './docker.js';
import { binDir, cacheDir } from './host.js';
import { findTool } from './tools.js';

/** All that is taken from the caller's environment, so that no CI variable or credential reaches a test. */
const INHERITED =
  /^(HOME|USER|LOGNAME|TMPDIR|LANG|LC_\w+|XDG_\w+|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i;

/** Left to their defaults, these programs look for updates, send telemetry or fetch data from public hosts. */
const OFFLINE = {
  CHECKPOINT_DISABLE: '1',
  DOCKER_CLI_HINTS: 'false',
  DO_NOT_TRACK: '1',
  NPM_CONFIG_UPDATE_NOTIFIER: 'false',
  SOPS_DISABLE_VERSION_CHECK: 'true',
  SYFT_CHECK_FOR_APP_UPDATE: 'false',
  TFLINT_DISABLE_VERSION_CHECK: '1',
  TRIVY_DISABLE_TELEMETRY: 'true',
  TRIVY_OFFLINE_SCAN: 'true',
  TRIVY_SKIP_CHECK_UPDATE: 'true',
  TRIVY_SKIP_DB_UPDATE: 'true',
  TRIVY_SKIP_JAVA_DB_UPDATE: 'true',
  TRIVY_SKIP_VERSION_CHECK: 'true',
  // cosign falls back on the public Sigstore's TUF repository when it is given no trusted root.
  TUF_MIRROR: `file://${join(cacheDir, 'no-tuf-mirror')}`,
  TUF_ROOT: join(cacheDir, 'tuf'),
};

const CLEAN_GIT = {
  GIT_AUTHOR_NAME: 'Goldseal Test',
  GIT_AUTHOR_EMAIL: 'test@goldseal.invalid',
  GIT_COMMITTER_NAME: 'Goldseal Test',
  GIT_COMMITTER_EMAIL: 'test@goldseal.invalid',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_TERMINAL_PROMPT: '0',
};

/** A whole environment for child processes: the tools on PATH, the tests' Docker, and nothing that calls home. */
export function toolEnv() {
  const providers = findTool('providers');
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    PATH: `${binDir}${delimiter}${process.env.PATH}`,
    ...OFFLINE,
    ...CLEAN_GIT,
    ...dockerEnv(),
    ...(providers && { TF_CLI_CONFIG_FILE: join(dirname(providers), 'cli.tfrc') }),
  };
}
