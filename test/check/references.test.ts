import { describe, expect, it } from 'vitest';
import { findingsIn, placesIn } from '../support/check.ts';
import { DIGEST } from '../support/pins.ts';

describe('images', () => {
  it('need a digest, unless they are stages, siblings or waived', async () => {
    const files = {
      'goldseal.yaml': 'registry: registry.example.com/team\n',
      'images/base/Dockerfile': `FROM debian:13@${DIGEST} AS a\nFROM a\nCOPY --from=busybox:1 / /\n`,
      'images/app/Dockerfile': 'FROM registry.example.com/team/base\n',
      'compose.yaml':
        'services:\n  a: { image: redis }\n  b: { image: "${B}" }\n  c: { image: redis } # goldseal:ignore\n',
      '.gitlab-ci.yml': 'a: { image: $CI_REGISTRY/x/y:1, script: [":"] }\n',
    };
    expect(await placesIn(files)).toEqual([
      '.gitlab-ci.yml:1 unpinned-image',
      'compose.yaml:2 unpinned-image',
      'compose.yaml:3 unresolved-image',
      'images/base/Dockerfile:3 unpinned-image',
    ]);
  });
});

describe('modules', () => {
  const isUnpinned = async (source, version) => {
    const text = `module "m" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ''}}\n`;
    return (await placesIn({ 'main.tf': text })).some((place) => place.endsWith('unpinned-module'));
  };
  const GIT = 'git::https://example.com/modules.git//vpc';

  it.each([
    ['acme/vpc/aws', undefined],
    ['acme/vpc/aws', '~> 1.2.3'],
    ['gitlab.example.com/acme/vpc/aws', '>= 1.0.0, < 2.0.0'],
    [GIT, undefined],
    [`${GIT}?ref=main`, undefined],
    [`${GIT}?ref=v1`, undefined],
    [`${GIT}?depth=1&ref=release/1.2.0`, undefined],
    ['github.com/acme/vpc', undefined],
  ])('%s %s can move', async (source, version) => expect(await isUnpinned(source, version)).toBe(true));

  it.each([
    ['acme/vpc/aws', '1.2.3'],
    ['acme/vpc/aws//modules/a', '= 1.2.3-rc.1'],
    ['./vpc', undefined],
    [`${GIT}?ref=v1.2.3`, undefined],
    [`${GIT}?ref=vpc-v1.2.3`, undefined],
    [`${GIT}?ref=${'a1'.repeat(20)}`, undefined],
  ])('%s %s is pinned', async (source, version) => expect(await isUnpinned(source, version)).toBe(false));

  it('can be waived above the block', async () => {
    const text = '# goldseal:ignore unpinned-module\nmodule "m" {\n  source = "acme/vpc/aws"\n}\n';
    expect(await placesIn({ 'main.tf': text })).toEqual([]);
  });
});

describe('providers', () => {
  const required = 'terraform {\n  required_providers {\n    gl = { source = "GitLabHQ/gitlab" }\n  }\n}\n';
  const lock = (...sources) =>
    sources.map((it) => `provider "registry.opentofu.org/${it}" {\n  version = "1.0.0"\n}\n`).join('');
  const messages = async (files) =>
    (await findingsIn(files)).map(({ file, line, message }) => `${file}:${line} ${message}`);

  it('must be in the lock file: declared, implied, or needed by a local module', async () => {
    const files = {
      'live/main.tf': `${required}module "m" { source = "../m" }\nresource "terraform_data" "a" {}\nresource "x_y" "a" { provider = gl.eu }\n`,
      'm/main.tf': 'resource "random_id" "a" {}\n',
    };
    expect(await messages({ ...files, 'live/.terraform.lock.hcl': lock('gitlabhq/gitlab') })).toEqual([
      'm/main.tf:1 provider hashicorp/random is missing from live/.terraform.lock.hcl',
    ]);
    expect(
      await messages({ ...files, 'live/.terraform.lock.hcl': lock('gitlabhq/gitlab', 'hashicorp/random') }),
    ).toEqual([]);
  });

  it('need a committed lock file in a root module only', async () => {
    const files = {
      '.gitignore': '.terraform.lock.hcl\n',
      'live/main.tf': `${required}provider "gl" {}\n`,
      'live/.terraform.lock.hcl': lock('gitlabhq/gitlab'),
      'modules/a/main.tf': required,
      'modules/a/examples/one/main.tf': 'provider "aws" {}\n',
    };
    expect(await messages(files)).toEqual([
      'live/main.tf:3 provider gitlabhq/gitlab is not locked: live/.terraform.lock.hcl is not committed',
    ]);
  });

  it('are not blamed for a lock file that does not parse', async () => {
    expect(await placesIn({ 'main.tf': required, '.terraform.lock.hcl': 'provider "a" {' })).toEqual([
      '.terraform.lock.hcl:1 unreadable-file',
    ]);
  });
});
