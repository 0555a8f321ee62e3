import type { Format } from '../format.ts';

/** Scripts and other text are never edited, but the images that they mention are reported. */
export const plainText: Format = {
  named: /\.(sh|bash|mk|ps1)$|(^|\/)(makefile|jenkinsfile|justfile|earthfile|tiltfile)$/,
  // Most text is valid YAML, as one long string.
  resembles: ({ kind }) => kind === 'scalar',
  scan: () => ({ uses: [], isPlainText: true }),
};
