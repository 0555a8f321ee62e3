import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { tempFolder } from '../support/files.ts';
import { testSystem } from '../support/system.ts';

const load = (text, env = {}) => loadConfig(testSystem(env), tempFolder({ 'goldseal.yaml': text }));

describe('mistakes', () => {
  it.each([
    ['images:\n  app:\n    platfroms: [linux/amd64]\n', 3, /unknown key "platfroms" in images.app/, /"platforms"/],
    ['\n\nRegistry: r.example.com\n', 3, /unknown key "Registry"/, /"registry"/],
    ['consumers:\n  - url: https://example.com/a\n    lables: [a]\n', 3, /"lables"/, /"labels"/],
    ['images:\n  app:\n    platforms:\n      - linux/amd64\n      - arm\n', 5, /"arm" is not a platform/],
    ['images:\n  App: {}\n', 2, /lower-case/],
    ['images:\n  app:\n    path: ../other\n', 3, /inside the repository/],
    ['images:\n  app:\n    secrets: {npm: hunter2}\n', 3, /never the value/],
    ['images:\n  app:\n    args: [a]\n', 3, /images.app.args: expected/],
    ['images:\n  app:\n    target:\n', 3, /images.app.target has no value/],
    ['registry: https://r.example.com\n', 1, /is not a registry/],
    ['registry: a.example.com\nregistry: b.example.com\n', 2, /unique/],
    ['registry: a.example.com\n---\nimages: {}\n', 2, /one YAML document/],
    ['trust:\n  - images: a.example.com/**\n    issuer: ${ISSUER:-x}\n', 3, /trust takes no variables/],
    ['images:\n  app:\n    platforms: ${PLATFORM}\n', 3, /PLATFORM is not set/],
  ])('%j is refused at line %i', async (text, line, message, hint) => {
    const error = await load(text).catch((thrown) => thrown);
    expect(error.where).toBe(`goldseal.yaml:${line}`);
    expect(error.message).toMatch(message);
    if (hint) expect(error.hint).toMatch(hint);
  });

  it('refuses deep nesting and alias blow-up', async () => {
    await expect(load(`a: ${'['.repeat(5000)}${']'.repeat(5000)}`)).rejects.toThrow('limit of 200');
    const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`);
    await expect(load(['l0: &l0 [a]', ...levels].join('\n'))).rejects.toThrow('aliases expand past the limit');
  });
});

describe('variables', () => {
  it('fills in values and defaults, but leaves shell commands to the shell', async () => {
    const text = "images:\n  app:\n    prepare: echo ${A}\n    args: {A: '${A}', B: '${B:-b}', C: '$${A}'}\n";
    const { config } = await load(text, { A: 'a: #1', B: '' });
    expect(config.images.app).toMatchObject({ prepare: 'echo ${A}', args: { A: 'a: #1', B: 'b', C: '${A}' } });
  });

  it('fails over an unset one only where it is needed', async () => {
    const file = await load('registry: ${REGISTRY}\nimages:\n  app:\n    args:\n      A: ${A}\n  other:\n');
    expect(file.config.registry).toBeUndefined();
    expect(() => file.assertVariablesSet(['images', 'other'])).not.toThrow();
    expect(() => file.assertVariablesSet(['images', 'app'])).toThrow('A is not set');
  });
});

describe('the registry', () => {
  it("is the config's, else GOLDSEAL_REGISTRY, else the CI system's", async () => {
    const ci = { CI_REGISTRY_IMAGE: 'ci.example.com/Group' };
    const registry = async (...args) => (await load(...args)).config.registry;
    expect(await registry('registry: a.example.com/', ci)).toBe('a.example.com');
    expect(await registry('', { ...ci, GOLDSEAL_REGISTRY: 'b.example.com' })).toBe('b.example.com');
    expect(await registry('# nothing\n', ci)).toBe('ci.example.com/group');
  });

  it('cannot be swapped through the environment', async () => {
    const loading = load('registry: a.example.com', { GOLDSEAL_REGISTRY: 'b.example.com' });
    await expect(loading).rejects.toMatchObject({ code: 'CONFIG_CONFLICT' });
  });
});

it('reads lines that end in CR alone', async () => {
  expect((await load('# ours\rregistry: a.example.com\r')).config.registry).toBe('a.example.com');
});

it('keeps numbers as they were written', async () => {
  const { config } = await load('images: {app: {args: {A: 1.10, B: 010, C: 3, D: true}}}');
  expect(config.images.app.args).toEqual({ A: '1.10', B: '010', C: '3', D: 'true' });
});

it('reads a BOM, CRLF, anchors and a closing document marker', async () => {
  const { config } = await load(
    '\ufeffx-base: &base\r\n  target: été\r\nimages:\r\n  app:\r\n    <<: *base\r\n---\r\n',
  );
  expect(config.images.app.target).toBe('été');
});
