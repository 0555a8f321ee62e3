import { expect, it } from 'vitest';
import { placesIn } from '../support/check.ts';
import { goldseal, mustExec } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { ageKey, encrypted } from '../support/sops.ts';
import { describeWith, tool, toolEnv } from '../support/tools.ts';

const YAML = `# top
name: app # beside
note_unencrypted:
  # inside
  text: |
    # no comment
data:
  # secret
  password: a
  list: [1, true, "", null]
# public
hosts:
  - a
  - b: c
port: 1 # public
`;

describeWith(['sops', 'age'], 'files that sops wrote', () => {
  it.each([
    ['a.sops.yaml', {}, YAML],
    ['a.sops.yaml', { encrypted_regex: '^data$' }, YAML],
    ['a.sops.yaml', { unencrypted_regex: '^name$' }, YAML],
    ['a.sops.yaml', { encrypted_suffix: 'word' }, YAML],
    ['a.sops.yaml', { encrypted_comment_regex: 'secret' }, YAML],
    ['a.sops.yaml', { unencrypted_comment_regex: 'public' }, YAML],
    ['two.sops.yaml', {}, `${YAML}---\n${YAML}`],
    ['a.enc.json', {}, '{"password": "a", "b": {"c": [1, ""]}}'],
    ['a.enc.env', {}, '# note\npassword=a\nEMPTY=\n'],
    ['a.enc.ini', {}, '; note\n[db]\npassword = a\nempty =\n'],
    ['a.enc.pem', {}, 'bytes\n'],
  ])('%s by %j passes, until a value is put in clear', async (name, rule, content) => {
    const config = JSON.stringify({ creation_rules: [{ ...rule, age: (await ageKey()).flags[1] }] });
    const text = await encrypted(name, content, [], { SOPS_CONFIG: `${tempFolder({ config })}/config` });
    expect(await placesIn({ [name]: text }), text).toEqual([]);
    const spoilt = text.replace(/(password\W+?|"data": ")ENC\[.*?\]/, '$1hunter2');
    expect(await placesIn({ [name]: spoilt })).toEqual([expect.stringContaining('sops-plaintext')]);
  });
});

describeWith(['tofu'], 'files that tofu wrote', () => {
  it('are found under any name', async () => {
    const cwd = tempFolder({ 'main.tf': 'resource "terraform_data" "a" {}\n' });
    const script = `"$0" plan -out=saved && "$0" show -json saved > shown.json && "$0" apply -state-out=kept saved`;
    await mustExec('sh', ['-c', script, tool('tofu')], { cwd, env: toolEnv() });
    const { findings } = (await goldseal(['check', '--offline', '--json'], { cwd })).json();
    expect(findings.map(({ file, rule }) => `${file} ${rule}`)).toEqual([
      'kept committed-state',
      'saved committed-plan',
      'shown.json committed-plan',
    ]);
  });
});
