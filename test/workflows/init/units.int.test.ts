import { describe, expect, it } from 'vitest';
import { loadProject } from '../../../src/config/project.ts';
import { existingRepo, GITLAB } from '../../support/adoption.ts';
import { FILE_TEST } from '../../support/release-world.ts';
import { testSystem } from '../../support/system.ts';

const SCRATCH = 'FROM scratch\n';

/** The config that init writes, which must make the loader find the very units that init named. */
async function configFor(files, prepare = (_repo) => {}) {
  const repo = existingRepo(files, GITLAB);
  prepare(repo);
  const { units, stderr } = await repo.init();
  const loaded = (await loadProject(testSystem(), repo.folder)).units.filter(({ kind }) => kind !== 'repo');
  const listed = (all) => all.map(({ name, kind, path }) => `${kind} ${name} ${path}`).sort();
  expect(listed(loaded)).toEqual(listed(units));
  expect(loaded.filter(({ tests }) => tests?.length === 0)).toEqual([]);
  const { trust, ...config } = repo.yaml('goldseal.yaml') ?? {};
  return { config, repo, stderr };
}

describe('init finds images', () => {
  it.each([
    ['no units', { 'README.md': '' }],
    ['a root Dockerfile', { Dockerfile: SCRATCH, '.devcontainer/Dockerfile': SCRATCH, 'test/Dockerfile': SCRATCH }],
    ['images/', { 'images/test/Dockerfile': SCRATCH, 'images/Déjà Vu/Containerfile': SCRATCH }],
  ])('and configures nothing for %s', async (_name, files) => {
    expect((await configFor(files)).config).toEqual({});
  });

  it('in any folder, with their contexts, siblings and tests', async () => {
    const { config } = await configFor({
      'docker/base/Dockerfile': SCRATCH,
      'docker/base/cst.yml': FILE_TEST,
      'docker/node/Dockerfile': 'FROM node:24\n',
      'services/api/docker/Dockerfile': '\ufeffFROM base\r\nCOPY --from=node:24 /x /x\r\nCOPY lib/ /lib\r\n',
      'lib/a': '',
      'ci/tests/api_structure.yaml': FILE_TEST,
    });
    expect(config.images).toEqual({
      base: { path: 'docker/base', tests: ['docker/base/cst.yml'] },
      node: { path: 'docker/node' },
      api: {
        path: 'services/api/docker',
        context: '.',
        paths: ['lib'],
        needs: ['base'],
        tests: ['ci/tests/api_structure.yaml'],
      },
    });
  });

  it('and gives each its own name and tags', async () => {
    const { config, repo } = await configFor({
      Dockerfile: SCRATCH,
      'Dockerfile.debug': SCRATCH,
      'Dockerfile.dockerignore': 'FROM x\n',
      'a/app/Dockerfile': SCRATCH,
      'b/app/Dockerfile': SCRATCH,
      'structure-tests/app.yaml': FILE_TEST,
    });
    expect(config.images).toEqual({
      images: { path: '.' },
      app: { path: 'a/app' },
      'b-app': { path: 'b/app' },
      'images-debug': { path: '.', dockerfile: 'Dockerfile.debug', tagFormat: 'images-debug-v${version}' },
    });
    expect(repo.read('structure-tests/images.yaml')).toContain('schemaVersion');
  });

  it('and keeps the names of odd folders as text', async () => {
    const { config } = await configFor({ 'a: #b, ${HOME}/Dockerfile': SCRATCH, '1.10/Dockerfile': SCRATCH });
    expect(Object.keys(config.images).sort()).toEqual(['1.10', 'a-b-home']);
  });

  it('and names the registry where a sibling is written with it', async () => {
    const files = {
      'images/a/Dockerfile': SCRATCH,
      'images/b/Dockerfile': 'FROM registry.gitlab.com/acme/images/a:1\n',
    };
    expect((await configFor(files)).config).toEqual({ registry: 'registry.gitlab.com/acme/images' });
  });

  it("and continues the repository's tags where there is one image", async () => {
    const { config } = await configFor({ 'images/a/Dockerfile': SCRATCH }, (repo) => repo.git('tag', 'v2.3.4'));
    expect(config).toEqual({ images: { a: { tagFormat: 'v${version}' } } });
  });
});

describe('init finds Terraform', () => {
  it('and tells modules from stacks', async () => {
    const { config, stderr } = await configFor({
      'tf/modules/my_net/main.tf': 'terraform {\n  required_providers {\n    random = {}\n    aws = {}\n  }\n}\n',
      'tf/modules/my_net/modules/subnet/main.tf': 'variable "x" {}\n',
      'tf/modules/my_net/examples/basic/main.tf': 'provider "aws" {}\n',
      'tf/modules/broken/main.tf': 'variable "x" {\n',
      'tf/prod/main.tf': 'terraform {\n  backend "s3" {}\n}\nmodule "n" { source = "../modules/my_net" }\n',
      'tf/dev/main.tf': 'provider "aws" {}\nmodule "own" { source = "./own" }\n',
      'tf/dev/own/main.tf': 'variable "x" {}\n',
    });
    const planEncryption = 'env:PLAN_PASSPHRASE';
    expect(config).toEqual({
      modules: { broken: { path: 'tf/modules/broken' }, 'my-net': { path: 'tf/modules/my_net', system: 'aws' } },
      stacks: {
        dev: { path: 'tf/dev', backend: 'gitlab', planEncryption },
        prod: { path: 'tf/prod', paths: ['tf/modules/my_net'], planEncryption },
      },
    });
    expect(stderr).toContain('tf/modules/broken/main.tf');
  });

  it('and takes a module at the root for one, with its submodules', async () => {
    const { config } = await configFor({ 'main.tf': 'variable "x" {}\n', 'modules/part/main.tf': 'variable "y" {}\n' });
    expect(config).toEqual({ modules: { images: { path: '.' } } });
  });
});

describe("init's starter tests", () => {
  const suiteFor = async (dockerfile) => {
    const { repo } = await configFor({ 'images/a/Dockerfile': dockerfile });
    const { fileExistenceTests, ...suite } = repo.yaml('structure-tests/a.yaml');
    return { ...suite, present: fileExistenceTests.filter((it) => it.shouldExist !== false).map(({ path }) => path) };
  };

  it('hold the image to its last stage', async () => {
    const suite = await suiteFor(`FROM alpine AS common
WORKDIR /srv
FROM alpine AS build
RUN apk add make
COPY src /src
FROM common
COPY --chown=1:1 ["a b", "conf dir/"]
COPY tool $HOME/tool
RUN apt-get update && apt-get install -y \\
  # for the API
  jq curl=8.1 libfoo && rm -rf /var/lib/apt/lists/*
USER 1000
EXPOSE 80 $PORT
ENTRYPOINT ["/bin/run", "it's: text"]
`);
    expect(suite).toEqual({
      schemaVersion: '2.0.0',
      tools: { curl: '*', jq: '*' },
      present: ['/srv/conf dir'],
      metadataTest: { user: '1000', workdir: '/srv', entrypoint: ['/bin/run', "it's: text"], exposedPorts: ['80'] },
    });
  });

  it('expect nothing that a later step may remove', async () => {
    const suite = await suiteFor('FROM alpine\nCOPY x /tmp/x\nRUN apk add git && rm /tmp/x && apk del git\n');
    expect(suite).toEqual({ schemaVersion: '2.0.0', present: [] });
  });
});
