import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/parse.ts';
import { sandboxTrust } from '../../src/config/sandbox-trust.ts';
import { findRule, originalName } from '../../src/config/trust-rules.ts';

const SIGNER = { issuer: 'https://gitlab.example.com', identity: 'the release job' };
const parse = (config) => parseConfig(JSON.stringify(config), 'goldseal.yaml', {}).config;
const rulesFor = (...patterns) => parse({ trust: patterns.map((images) => ({ images, ...SIGNER })) }).trust;

describe('patterns', () => {
  it.each([
    ['r.example/team/**', 'r.example/team/a/b', true],
    ['r.example/team/**', 'r.example/team', true],
    ['r.example/team/**', 'r.example/team-other/a', false],
    ['r.example/team/**', 'r.example.org/team/a', false],
    ['r.example/team/**', 'evil.example/r.example/team/a', false],
    ['r.example/team/*', 'r.example/team/a/b', false],
    ['r.example/team/{base,runner}', 'r.example/team/runner', true],
    ['R.Example:443/team/a', 'r.example/team/a', true],
    ['*.example.com/**', 'eu.example.com/a', true],
    ['[::1]:5000/**', '[::1]:5000/a', true],
    ['alpine', 'index.docker.io/library/alpine', true],
    ['alpine', 'r.example/alpine', false],
    ['bitnami/*', 'docker.io/bitnami/kubectl', true],
    ['docker.io/**', 'bitnami/kubectl', true],
    ['docker.io/library/*', 'alpine', true],
    ['**', 'alpine', true],
  ])('%s covers %s: %s', (pattern, name, covers) => {
    expect(findRule(rulesFor(pattern), name) !== undefined).toBe(covers);
  });

  it('lets the most specific decide, in any order', () => {
    const patterns = [
      '**',
      'r.example/**',
      'r.example/team/**',
      'r.example/team/*',
      'r.example/team/base*',
      'r.example/team/base',
    ];
    for (let count = 1; count <= patterns.length; count++) {
      const some = patterns.slice(0, count);
      expect(findRule(rulesFor(...some), 'r.example/team/base').index).toBe(count - 1);
      expect(findRule(rulesFor(...some.reverse()), 'r.example/team/base').index).toBe(0);
    }
  });

  it.each([
    ['m.example/copy/**', 'r.example/team', 'r.example/team/tools/base'],
    ['m.example/copy/tools/base', 'r.example/base', 'r.example/base'],
  ])('maps a mirror at %s to %s', (images, mirrorOf, original) => {
    const { trust } = parse({ trust: [{ images, mirrorOf, ...SIGNER }] });
    expect(originalName(findRule(trust, 'm.example/copy/tools/base'), 'm.example/copy/tools/base')).toBe(original);
  });
});

it.each([
  [{}, 'name a signer'],
  [{ issuer: 'x' }, 'identity is missing'],
  [{ identity: 'x' }, 'issuer is missing'],
  [{ ...SIGNER, identity: '' }, 'must not be empty'],
  [{ ...SIGNER, identity: [] }, 'must not be empty'],
  [{ ...SIGNER, identityPattern: 'a)|(b' }, 'not a regular expression'],
  [{ ...SIGNER, unsigned: true }, 'takes no signer'],
  [{ ...SIGNER, images: 'r.example/app:1.2' }, 'no scheme, tag or digest'],
  [{ ...SIGNER, minVersion: 'latest' }, 'write a version'],
  [{ ...SIGNER, deny: ['sha256:abc'] }, 'a range of versions or a digest'],
  [{ ...SIGNER, release: false, require: ['release'] }, 'contradicts'],
])('refuses the rule %j', (rule, message) => {
  expect(() => parse({ trust: [{ images: '**', ...rule }] })).toThrow(message);
});

describe('in the sandbox', () => {
  const REAL = 'r.example/team';
  function derive(config, registry = '127.0.0.1:5000/box') {
    const env = {
      GOLDSEAL_SANDBOX: JSON.stringify({ folder: '/box', hosts: [], registry }),
      GOLDSEAL_TRUSTED_ROOT: '/box/root.json',
      GOLDSEAL_SIGNING_CONFIG: '/box/services.json',
      GOLDSEAL_IDENTITY: 'the sandbox',
      GOLDSEAL_ISSUER: 'https://goldseal.invalid',
    };
    const { signing, trust } = sandboxTrust(parse(config), env, REAL);
    return { signing, ruleOf: (name) => findRule(trust, name)?.rule };
  }
  const OWN = { identity: ['the sandbox'], trustedRoot: '/box/root.json', release: true };

  it('signs with its authority and trusts its own images, whatever the config says', () => {
    const signing = { key: 'cosign.key', config: 'real.json', trustedRoot: 'real-root.json', format: 'both' };
    const derived = derive({ signing, trust: [{ images: '**', key: 'cosign.pub' }] });
    expect(derived.signing).toMatchObject({
      key: undefined,
      config: '/box/services.json',
      trustedRoot: 'real-root.json',
      format: 'both',
    });
    expect(derived.ruleOf('127.0.0.1:5000/box/base')).toMatchObject(OWN);
    expect(derived.ruleOf('127.0.0.1:5000/box/base').key).toBeUndefined();
    expect(derived.ruleOf(`${REAL}/base`)).toMatchObject({ key: ['cosign.pub'], trustedRoot: 'real-root.json' });
  });

  it('rehearses what the rules demand of the real images', () => {
    const trust = [
      { images: 'r.example/**', ...SIGNER, require: ['tests'] },
      { images: `${REAL}/base`, ...SIGNER, minVersion: '2.0.0' },
    ];
    const { ruleOf } = derive({ trust });
    expect(ruleOf('127.0.0.1:5000/box/runner')).toMatchObject({ ...OWN, require: ['tests'] });
    expect(ruleOf('127.0.0.1:5000/box/base')).toMatchObject({ ...OWN, minVersion: '2.0.0' });
    expect(ruleOf(`${REAL}/base`)).toMatchObject({ identity: [SIGNER.identity], trustedRoot: 'public' });
  });

  it('takes rules that were written for its registry at their word', () => {
    const { ruleOf } = derive({ trust: [{ images: '127.0.0.1:5000/box/base', ...SIGNER }] });
    expect(ruleOf('127.0.0.1:5000/box/base')).toMatchObject({
      identity: [SIGNER.identity],
      trustedRoot: '/box/root.json',
    });
    expect(ruleOf('127.0.0.1:5000/box/runner')).toBeUndefined();
  });

  it.each([REAL, `127.0.0.1:5000/box|${REAL}`])('changes no rule where it claims the registry %s', (registry) => {
    const { ruleOf } = derive({ trust: [{ images: 'r.example/**', ...SIGNER }] }, registry);
    expect(ruleOf(`${REAL}/base`)).toMatchObject({ identity: [SIGNER.identity], trustedRoot: 'public' });
  });
});
