import { ADDED_DIGEST, form, NAME, TAG, TAG_ALONE } from '../../support/pin-forms.ts';
import { DIGEST, NEW, OLD, OLD_DIGEST, PIN } from '../../support/pins.ts';

form('no tag', { Dockerfile: `FROM «${NAME}→${NEW}»\n` });
form('every mount of every RUN', {
  Dockerfile: `
FROM scratch AS base
RUN --mount=type=cache,target=/c --mount=type=bind,from=«»,target=/t \\
    --mount=from=«» --mount=from=base,target=/b true
ONBUILD COPY --from=«» /a /a
`,
});
form('name and tag in ARGs', { Dockerfile: `ARG NAME=${NAME}\nARG TAG="${TAG}"\nFROM $NAME:\${TAG}\n` });
form('registry in an ARG', { Dockerfile: `ARG R=registry.example.com\nFROM \${R}/platform/tooling:${TAG}\n` });
form('an ARG made of ARGs', { Dockerfile: `ARG A=1 V=${TAG}\nARG IMAGE=${NAME}:$V\nFROM $IMAGE\nLABEL a=$IMAGE\n` });
form('a version that a label also reads takes no digest', {
  Dockerfile: `ARG V=${TAG_ALONE}\nFROM ${NAME}:\${V}${ADDED_DIGEST}\nARG V\nLABEL version=$V\n`,
});
form('tag and digest in ARGs of their own', {
  Dockerfile: `ARG V=${TAG_ALONE}\nARG SUM=«${OLD_DIGEST.slice(7)}→${DIGEST.slice(7)}»\nFROM ${NAME}:$V@sha256:$SUM\n`,
});
form(
  'text around a version stays',
  { Dockerfile: `ARG V=${TAG_ALONE}\nFROM ${NAME}:v\${V}-slim${ADDED_DIGEST}\n` },
  { pins: [{ ...PIN, tag: 'v1.4.0-slim' }] },
);
form('a default in the use', { Dockerfile: `ARG TAG\nFROM ${NAME}:\${TAG:-${TAG}}\n` });
form("a stage's ARG in a mount", {
  Dockerfile: 'ARG TOOLS=«»\nFROM scratch\nARG TOOLS\nRUN --mount=from=$TOOLS true\n',
});
form(
  'a version that another image shares',
  { Dockerfile: `ARG V=1.3.0\nFROM ${NAME}:$V\nFROM ${NAME}-extra:$V\n` },
  { warnings: [`Dockerfile:2: cannot pin ${OLD}: that would also change ${NAME}-extra:1.3.0 at Dockerfile:3`] },
);
form(
  'a version that two images share, when both move',
  { Dockerfile: `ARG V=${TAG_ALONE}\nFROM ${NAME}:$V${ADDED_DIGEST}\nFROM ${NAME}-extra:$V«→@${OLD_DIGEST}»\n` },
  { pins: [PIN, { name: `${NAME}-extra`, tag: '1.4.0', digest: OLD_DIGEST }] },
);
form(
  'a registry that only the build knows',
  { Dockerfile: 'ARG R\nFROM $R/platform/tooling:1.3.0\nFROM $R/other:1\n' },
  { warnings: ['Dockerfile:2: cannot pin $R/platform/tooling:1.3.0: it depends on $R'] },
);
form(
  'heredocs are text',
  { Dockerfile: `FROM «»\nCOPY <<EOF /Dockerfile\nFROM ${OLD}\nEOF\nRUN <<-'A'\n\ttrue\n\tA\nFROM «»\n` },
  { warnings: [`Dockerfile:3: cannot pin ${OLD}: it is in a script`] },
);
form('a backtick as the escape', { Dockerfile: '# escape=`\nFROM `\n  «» AS a\nWORKDIR C:\\\nFROM «»\n' });
form('the syntax directive', { Dockerfile: '# syntax=«»\nFROM scratch\n' });
form('stages chosen by platform', { Dockerfile: 'FROM «» AS base-amd64\nFROM base-${TARGETARCH}\n' });
form('file names', {
  'app.Dockerfile': 'FROM «»\n',
  'ci/Dockerfile-dev': 'FROM «»\n',
  'Containerfile.arm64': 'FROM «»\n',
  'docs/dockerfile.md': `FROM ${OLD}\n`,
  'src/dockerfile.test.ts': `FROM ${OLD}\n`,
});
form('ignore comments', {
  Dockerfile: `# goldseal:ignore\nARG A=${OLD}\nFROM $A\n# goldseal:ignore the old ABI\nFROM \\\n  ${OLD}\nFROM «»\n`,
});
form(
  "Docker Hub's spellings",
  {
    Dockerfile: ['alpine', 'library/alpine', 'index.docker.io/library/alpine']
      .map((name) => `FROM ${name}:${TAG}\n`)
      .join(''),
  },
  { pins: [{ ...PIN, name: 'docker.io/alpine' }] },
);
form(
  'a digest that is cut short',
  { Dockerfile: `FROM ${OLD}@sha256:abc\n` },
  { warnings: ['not a valid image reference'] },
);
