import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from './measure.js';

const TYPES = ['fix', 'chore', 'docs', 'feat', 'refactor', 'chore(deps)', 'test', 'fix(ci)'];
const FILES = 200;
/** Commits after the last tag. */
const UNRELEASED = 9;

/**
 * A clone, with its origin, of a made-up history on `main`. Each commit changes one file; with `images`, in the
 * folder of one of that many images. `tags` are spread evenly over the history, and over the images.
 */
export function generateHistory({ commits, tags = 0, images = 0 }, env) {
  const folder = scratchFolder();
  const git = (args, input) => execFileSync('git', args, { cwd: folder, env, input });
  const stream = [];
  const step = tags > 0 ? Math.floor((commits - UNRELEASED - 1) / (tags - 1)) : 0;
  for (let index = 0; index < commits; index++) {
    stream.push(commit(index, images));
    const fromLastTag = commits - UNRELEASED - 1 - index;
    if (step > 0 && fromLastTag >= 0 && fromLastTag % step === 0 && fromLastTag / step < tags) {
      stream.push(tag(index, tags - 1 - fromLastTag / step, images));
    }
  }
  git(['init', '--quiet', '--bare', '--initial-branch=main', 'origin.git']);
  git(['-C', 'origin.git', 'fast-import', '--quiet'], stream.join(''));
  git(['-C', 'origin.git', 'pack-refs', '--all']);
  git(['clone', '--quiet', 'origin.git', 'clone']);
  git(['-C', 'clone', 'remote', 'set-url', 'origin', `file://${join(folder, 'origin.git')}`]);
  return join(folder, 'clone');
}

function commit(index, images) {
  const message = `${TYPES[index % TYPES.length]}: change number ${index}\n\nSays why the change was made.\n`;
  const path = images > 0 ? `images/tool${index % images}/packages.txt` : `src/${index % 10}/${index % FILES}.txt`;
  const dockerfiles = Array.from({ length: index === 0 ? images : 0 }, (_, image) =>
    file(`images/tool${image}/Dockerfile`, 'FROM scratch\nCOPY packages.txt /\n'),
  );
  const header = `commit refs/heads/main\nmark :${index + 1}\ncommitter ${identity(index)}\n`;
  return `${header}${data(message)}${dockerfiles.join('')}${file(path, `${index}\n`)}`;
}

function tag(index, number, images) {
  const name = images > 0 ? `tool${number % images}-v1.${Math.floor(number / images)}.0` : `v1.${number}.0`;
  return `reset refs/tags/${name}\nfrom :${index + 1}\n`;
}

function identity(index) {
  return `Bench <bench@example.com> ${1_600_000_000 + index * 60} +0000`;
}

function file(path, content) {
  return `M 100644 inline ${path}\n${data(content)}`;
}

function data(text) {
  return `data ${Buffer.byteLength(text)}\n${text}\n`;
}
