// https://distribution.github.io/distribution/spec/auth/token/

export interface BearerChallenge {
  readonly scheme: 'bearer';
  readonly realm: string;
  readonly service: string | undefined;
  readonly rights: readonly string[];
  readonly error: string | undefined;
}

export type Challenge = BearerChallenge | { readonly scheme: 'basic' };

// A word by itself is a scheme; with a value it is a parameter of the last scheme. Quoted values hold commas.
const WORD = /([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** Reads a WWW-Authenticate header. Where it offers both, a token is preferred to sending the password each time. */
export function parseChallenge(header: string): Challenge | undefined {
  const offers = new Map<string, Map<string, string>>();
  let parameters = new Map<string, string>();
  for (const [, word = '', quoted, plain] of header.matchAll(WORD)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? plain;
    if (value === undefined) {
      parameters = new Map();
      offers.set(word.toLowerCase(), parameters);
    } else parameters.set(word.toLowerCase(), value);
  }
  const bearer = offers.get('bearer');
  const realm = bearer?.get('realm');
  if (!bearer || !realm) return offers.has('basic') ? { scheme: 'basic' } : undefined;
  const rights = (bearer.get('scope') ?? '').split(' ').filter(Boolean).flatMap(rightsIn);
  return { scheme: 'bearer', realm, service: bearer.get('service'), rights, error: bearer.get('error') };
}

/** Takes a scope apart, so that sets of rights can be compared: `repository:a:pull,push` holds two. */
export function rightsIn(scope: string): string[] {
  const [resource, actions] = splitScope(scope);
  return actions.split(',').map((action) => `${resource}:${action}`);
}

export function scopesOf(rights: Iterable<string>): string[] {
  const actions = new Map<string, string[]>();
  for (const [resource, action] of Array.from(rights, splitScope)) {
    actions.set(resource, [...(actions.get(resource) ?? []), action]);
  }
  return Array.from(actions, ([resource, names]) => `${resource}:${names.join(',')}`);
}

function splitScope(scope: string): [resource: string, actions: string] {
  const colon = scope.lastIndexOf(':');
  return [scope.slice(0, colon), scope.slice(colon + 1)];
}
