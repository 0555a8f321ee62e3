import { describe, expect, it } from 'vitest';
import { readCodeTree } from '../../src/terraform/code.ts';
import { assertExactModules, assertNoRemoteState, assertSelfContained } from '../../src/terraform/policy.ts';
import { tempFolder } from '../support/files.ts';

const treeOf = (files, name = 'tofu') => readCodeTree({ root: tempFolder(files), path: 'live', tool: { name } });
const call = (source, version) =>
  `module "m" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ''}}\n`;
const refusal = (code, where) => expect.objectContaining({ code, where });

describe('exact module versions', () => {
  it.each([
    ['gitlab.test/platform/network/aws', '1.2.3'],
    ['acme/network/aws//sub', '= 1.2.3-rc.1'],
    ['git::https://git.test/a.git//modules/x?ref=network-v1.2.3'],
    ['git@git.test:a/b.git?depth=1&ref=0123456789abcdef0123456789abcdef01234567'],
    ['oci://registry.test/a?tag=1.2.3'],
    ['https://files.test/network-1.2.3.zip'],
  ])('accepts %s %s', async (source, version) => {
    const tree = await treeOf({ 'live/main.tf': call(source, version) });
    expect(() => assertExactModules(tree)).not.toThrow();
  });

  it.each([
    ['acme/network/aws', '~> 1.2.3'],
    ['acme/network/aws', '1.2'],
    ['acme/network/aws', '>= 1.0.0, < 2.0.0'],
    ['acme/network/aws'],
    ['acme/network/aws', '${var.version}'],
    ['github.com/acme/network'],
    ['git::https://git.test/a.git?ref=main'],
    ['git::https://git.test/a.git?ref=v1'],
    ['oci://registry.test/a'],
    ['${local.base}/network'],
  ])('refuses %s %s, also in a local module', async (source, version) => {
    const tree = await treeOf({ 'live/main.tf': call('../shared/'), 'shared/é.tf': `\r\n${call(source, version)}` });
    expect(() => assertExactModules(tree)).toThrow(refusal('MODULE_VERSION_INEXACT', 'shared/é.tf:2'));
  });

  it('sees what the tool sees: overrides, JSON and .tofu files', async () => {
    const exact = call('a/b/c', '1.0.0');
    const faults = async (files, tool) => {
      const tree = await treeOf(files, tool);
      return () => assertExactModules(tree);
    };
    expect(await faults({ 'live/main.tf': exact, 'live/a_override.tf': 'module "m" { version = "~> 1" }' })).toThrow(
      '~>',
    );
    expect(await faults({ 'live/a.tf.json': '{"module":[{"m":{"source":"a/b/c","version":"~> 1"}}]}' })).toThrow('~>');
    const both = { 'live/main.tf': exact, 'live/main.tofu': call('a/b/c', '~> 1') };
    expect(await faults(both, 'tofu')).toThrow('~>');
    expect(await faults(both, 'terraform')).not.toThrow();
  });
});

describe('remote state', () => {
  it.each([
    ['live/a.tf', '\ufeffdata "terraform_remote_state" "a" {}', 'live/a.tf:1'],
    ['live/a.tf', 'check "c" {\n  data terraform_remote_state a {}\n}', 'live/a.tf:2'],
    ['live/a.tf.json', '{"data":{"terraform_remote_state":{"a":{}}}}', 'live/a.tf.json'],
  ])('is found in %s: %j', async (name, text, where) => {
    const tree = await treeOf({ [name]: text });
    expect(() => assertNoRemoteState(tree)).toThrow(refusal('REMOTE_STATE_FORBIDDEN', where));
  });

  it('is not found in a comment', async () => {
    const tree = await treeOf({ 'live/a.tf': '# data "terraform_remote_state" "a" {}\n' });
    expect(() => assertNoRemoteState(tree)).not.toThrow();
  });
});

it('a module for a registry may call only what is in its folder', async () => {
  const inside = await treeOf({ 'live/a.tf': call('./sub'), 'live/sub/a.tf': call('..') });
  expect(() => assertSelfContained(inside)).not.toThrow();
  const outside = await treeOf({ 'live/a.tf': call('./sub'), 'live/sub/a.tf': call('../../other') });
  expect(() => assertSelfContained(outside)).toThrow(refusal('MODULE_NOT_SELF_CONTAINED', 'live/sub/a.tf:1'));
});
