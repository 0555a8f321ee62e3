import type { Environment } from '../core/ci.ts';

/** Masks secrets in everything that we print or publish. Whoever obtains a secret adds it at once. */
export interface Redactor {
  add(secret: string): void;
  redact(text: string): string;
}

const MASK = '***';
// Masking shorter values would shred ordinary text, and give them away by where the masks fall.
const SHORTEST_SECRET = 4;
const SHORTEST_GUESSED_SECRET = 8;
const SECRET_VARIABLE = /(^|_)(TOKEN|PASSWORD|PASSPHRASE|SECRET|SECRET_ACCESS_KEY|PRIVATE_KEY|AGE_KEY|JWT)$|^TF_TOKEN_/;
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)[^\s/@]+@/g;

export function createRedactor(env: Environment): Redactor {
  let secrets: string[] = [];
  const add = (secret: string) => {
    const forms = spellingsOf(secret).filter((form) => form.length >= SHORTEST_SECRET);
    // Longest first, or a secret inside another would leave the rest of that one readable.
    secrets = [...new Set([...secrets, ...forms])].sort((a, b) => b.length - a.length);
  };
  for (const [name, value = ''] of Object.entries(env)) {
    if (SECRET_VARIABLE.test(name) && value.length >= SHORTEST_GUESSED_SECRET) add(value);
  }
  return {
    add,
    redact(text) {
      const masked = secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
      // A long history's JSON has hundreds of thousands of strings, and hardly a URL.
      return masked.includes('://') ? masked.replace(URL_PASSWORD, `$1${MASK}@`) : masked;
    },
  };
}

function spellingsOf(secret: string): string[] {
  const value = secret.trim();
  if (value.length < SHORTEST_SECRET) return [];
  // Programs' output is masked line by line, so each line of a key file counts by itself.
  const lines = value.split('\n').map((line) => line.trim());
  return [
    value,
    ...lines.filter((line) => line.length >= SHORTEST_GUESSED_SECRET),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
    Buffer.from(value).toString('base64').replace(/=+$/, ''),
  ];
}
