import type { Environment } from '../core/ci.ts';
import type { System } from '../sys/system.ts';

export interface GitCredentials {
  readonly username: string;
  readonly password: string;
}

// https://git-scm.com/docs/gitcredentials#_custom_helpers
const HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$GOLDSEAL_GIT_USERNAME" "$GOLDSEAL_GIT_PASSWORD"; }; f`;

/**
 * Variables that make git give `credentials` to the host of `url` and to no other, redirects included.
 * They stay out of argv and of every file. A remote that is not HTTP needs none.
 */
export function credentialsEnv(system: System, url: string, credentials: GitCredentials): Environment {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return {};
  system.redactor.add(credentials.password);
  const { origin } = new URL(url);
  // An empty value clears what is configured: helpers that would store the token, and actions/checkout's header.
  const settings: [string, string][] = [
    ['credential.helper', ''],
    [`credential.${origin}.helper`, HELPER],
    [`http.${origin}/.extraHeader`, ''],
  ];
  if (withoutCredentials(url) !== url) settings.push([`url.${withoutCredentials(url)}.insteadOf`, url]);
  return {
    ...configEnv(system.env, settings),
    GOLDSEAL_GIT_USERNAME: credentials.username,
    GOLDSEAL_GIT_PASSWORD: credentials.password,
  };
}

export function withoutCredentials(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}

/** Adds to the settings that the environment already holds. */
function configEnv(env: Environment, settings: readonly (readonly [string, string])[]): Environment {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
}
