import { ADDED_DIGEST, form, NAME, TAG, TAG_ALONE } from '../../support/pin-forms.ts';
import { OLD } from '../../support/pins.ts';

form('an anchored block', {
  'compose.yaml': 'x-base: &base\n  image: «»\nx-unused:\n  image: «»\nservices:\n  a:\n    <<: *base\n  b: *base\n',
});
form('variables in .env', {
  'app/docker-compose.override.yml': `services:\n  a:\n    image: \${TOOLS:?set it}\n  b:\n    image: ${NAME}:\${V}\n`,
  'app/.env': `# TOOLS=${OLD}\nexport TOOLS="«»"\nV=${TAG} # the tag\nCACHE=redis:6379\n`,
});
form(
  '.env named on its own',
  {
    'compose.yml': `services:\n  a:\n    image: ${NAME}:\${V}${ADDED_DIGEST}\n    hostname: v$V\n`,
    '.env': `V=${TAG_ALONE}\n`,
  },
  { paths: ['.env'] },
);
form('a default as well as the value in .env', {
  'compose.yml': `services:\n  a:\n    image: ${NAME}:\${V:-${TAG}}\n`,
  '.env': `V=${TAG}\n`,
});
form('a default tag', { 'compose.yml': `services:\n  a:\n    image: ${NAME}:\${V:-${TAG}}\n    hostname: v$V\n` });
form('.env files that nothing is seen to read', { '.env.production': "A='«»'\n", 'ci/images.env': 'B = «»' });
form(
  'what a service builds is not pulled',
  {
    'compose.yml': `
services:
  a:
    image: ${OLD}
    build:
      args: [BASE_IMAGE=«»]
      additional_contexts: { tools: "docker-image://«»" }
`,
  },
  { warnings: ['compose.yml:3: cannot pin'] },
);
form('a file with another name', { 'stack.yml': 'services:\n  a:\n    image: ${A:-${B:-«»}}\n' });
form('devcontainer variables', { '.devcontainer.json': '{ "image": "${localEnv:IMAGE:«»}" }' });
form(
  'included files, with the variables of the project that includes them',
  {
    'compose.yml': 'include: [db/part.yml, broken.yml]\nservices:\n  a:\n    image: «»\n',
    '.env': `V=${TAG}\n`,
    'db/part.yml': `include: [../compose.yml]\nservices:\n  b:\n    image: ${NAME}:\${V}\n`,
    'db/.env': 'V=overridden\n',
    'broken.yml': 'a: [',
  },
  { paths: ['compose.yml'], warnings: ['broken.yml:1: not read'] },
);
