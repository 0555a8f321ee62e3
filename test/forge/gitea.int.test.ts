import { startGitea } from '../support/gitea.ts';
import { describeWith } from '../support/tools.ts';
import { behavesAsForge } from './contract.ts';

describeWith(['gitea'], 'a real Gitea', () => {
  behavesAsForge(startGitea);
});
