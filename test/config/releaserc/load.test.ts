import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadReleaserc } from '../../../src/config/releaserc/load.ts';
import { tempFolder } from '../../support/files.ts';

const ANALYZER = '@semantic-release/commit-analyzer';
const releaseRules = [{ type: 'refactor', release: 'patch' }];
const types = [{ type: 'feat', section: 'Nouveautés' }];
const config = {
  $schema: 'https://example.com/schema.json',
  branches: ['main', { name: 'next', prerelease: 'rc' }],
  tagFormat: 'release/${version}',
  plugins: [
    [ANALYZER, { preset: 'conventionalcommits', releaseRules, parserOpts: { noteKeywords: ['BREAKING'] } }],
    ['@semantic-release/release-notes-generator', { presetConfig: { types } }],
    ['@semantic-release/gitlab', { successComment: false }],
  ],
};
const json = JSON.stringify(config, null, 2);
const load = (files) => loadReleaserc(tempFolder(files));
const loadJson = (data) => load({ '.releaserc.json': JSON.stringify(data, null, 2) });

describe('the same settings', () => {
  it.each([
    ['.releaserc.json', json],
    ['.releaserc', json],
    ['.releaserc', stringify(config)],
    ['.releaserc.yaml', `---\n${stringify(config)}`],
    ['.releaserc.yml', stringify(config).replaceAll('\n', '\r\n')],
    ['.config/releaserc.json', JSON.stringify(config)],
    ['package.json', JSON.stringify({ name: 'x', release: config }, null, '\t')],
    ['.releaserc.json', `\ufeff${json.replaceAll('\n', '\r\n')}`],
    ['.releaserc.json', Buffer.from(`\ufeff${json}`, 'utf16le')],
    ['.releaserc.json', `// ours\n${json.replace('"main",', '"main", /* it\'s */ // stable').replace(/\n}$/, ',\n}')}`],
  ])('come from %s (%#)', async (file, text) => {
    expect(await load({ [file]: text })).toMatchObject({
      file,
      branches: [{ name: 'main' }, { name: 'next', prerelease: 'rc' }],
      tagFormat: { format: 'release/${version}' },
      releaseRules,
      breakingKeywords: ['BREAKING'],
      sections: types,
      warnings: [],
    });
  });
});

it('finds nothing in a package.json without them, and takes an empty file for the defaults', async () => {
  expect(await load({ 'package.json': '{"scripts": {"release": "x"}}' })).toBeUndefined();
  expect(await load({ '.releaserc': '' })).toMatchObject({ branches: undefined, warnings: [] });
});

it('takes plugin options from the top level, and the old spellings', async () => {
  const plugins = [{ path: ANALYZER, parserOpts: { noteKeywords: 'MAJOR' } }];
  expect(await loadJson({ branch: 'trunk', releaseRules, plugins })).toMatchObject({
    branches: [{ name: 'trunk' }],
    releaseRules,
    breakingKeywords: ['MAJOR'],
  });
});

it.each([
  [{ plugins: ['@semantic-release/git'] }, /^.releaserc.json:3: the plugin @semantic-release\/git .* makes no commit/],
  [{ plugins: ['@semantic-release/changelog'] }, /goldseal changelog/],
  [{ plugins: [['@semantic-release/exec', { publishCmd: 'x' }]] }, /"prepare"/],
  [{ plugins: ['semantic-release-slack-bot'] }, /slack-bot .* job after/],
  [{ plugins: [['@semantic-release/github', { assets: ['x'] }]] }, /:6: the option "assets" .* upload/],
  [{ plugins: [[ANALYZER, { preset: 'eslint' }]] }, /the preset eslint/],
  [{ plugins: [[ANALYZER, { releaseRules: './rules.js' }]] }, /the module .\/rules.js/],
  [{ parserOpts: { headerPattern: 'x' } }, /"headerPattern"/],
  [{ extends: 'shared' }, /"extends" .* copy/],
  [{ dryRun: true }, /"dryRun"/],
  [{ tagformat: 'x' }, /did you mean "tagFormat"/],
  [{ branches: [{ name: 'dev', channel: 'edge' }] }, /the channel "edge"/],
  [{ branches: ['main', 'next'] }, /move "latest"/],
  [{ branches: [{ name: 'a', prerelease: '${name.slice(1)}' }] }, /the expression/],
])('names what it does not carry out in %j', async (data, warning) => {
  expect((await loadJson(data)).warnings).toEqual([expect.stringMatching(warning)]);
});

it('leaves out a rule that it cannot match on, rather than let it match everything', async () => {
  const loaded = await loadJson({ releaseRules: [{ emoji: ':boom:', release: 'major' }, ...releaseRules] });
  expect(loaded).toMatchObject({ releaseRules, warnings: [expect.stringContaining('the rule on "emoji"')] });
});

it('does not run a program', async () => {
  const loaded = await load({ 'release.config.js': 'throw new Error()' });
  expect(loaded.warnings).toEqual([expect.stringMatching(/^release.config.js: .* move its settings/)]);
});

it.each([
  ['{\n"branches": ["main"\n', 'YAML_INVALID', /^.releaserc.json:\d/],
  ['{\n\n"branches": 3}', 'RELEASERC_INVALID', /^.releaserc.json:3: branches/],
  [`{"plugins": [["${ANALYZER}",\n{"releaseRules": [\n{"release": "huge"}]}]]}`, 'RELEASERC_INVALID', /:3: .*release/],
  ['["main"]', 'RELEASERC_INVALID', /^.releaserc.json:1/],
])('refuses %j', async (text, code, summary) => {
  await expect(load({ '.releaserc.json': text })).rejects.toMatchObject({
    code,
    summary: expect.stringMatching(summary),
  });
});
