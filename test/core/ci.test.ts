import { expect, it } from 'vitest';
import { detectCi } from '../../src/core/ci.ts';

it('reads a GitLab branch pipeline', () => {
  const env = {
    GITLAB_CI: 'true',
    CI_PROJECT_URL: 'https://gitlab.example.com/a/b',
    CI_COMMIT_BRANCH: 'main',
    CI_COMMIT_REF_PROTECTED: 'false',
    CI_PIPELINE_ID: '7',
  };
  expect(detectCi(env)).toMatchObject({
    branch: 'main',
    isProtected: false,
    mergeRequest: undefined,
    runUrl: 'https://gitlab.example.com/a/b/-/pipelines/7',
  });
});

it('knows a pull request, also where it runs on the base branch', () => {
  const github = { GITHUB_ACTIONS: 'true', GITHUB_HEAD_REF: 'topic', GITHUB_BASE_REF: 'main' };
  expect(detectCi({ ...github, GITHUB_REF: 'refs/pull/4/merge' }).mergeRequest).toMatchObject({ number: 4 });
  expect(detectCi({ ...github, GITHUB_REF: 'refs/heads/main' }).mergeRequest).toMatchObject({ targetBranch: 'main' });
});

it('gives a tag pipeline no branch', () => {
  expect(detectCi({ GITHUB_ACTIONS: 'true', GITHUB_REF: 'refs/tags/main' }).branch).toBeUndefined();
});
