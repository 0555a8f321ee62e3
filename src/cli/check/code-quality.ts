import { digestOf, hexOf } from '../../core/digest.ts';
import type { RatedFinding } from '../../workflows/check/check.ts';

// https://docs.gitlab.com/ci/testing/code_quality/#code-quality-report-format
export function codeQualityOf(findings: readonly RatedFinding[]) {
  const counts = new Map<string, number>();
  return findings.map(({ rule, level, file, line, message }) => {
    // GitLab compares fingerprints with the target branch's, so a line that only moves must keep its own.
    const identity = `${rule}\n${file}\n${message.replace(/:\d+ /g, ' ')}`;
    counts.set(identity, (counts.get(identity) ?? 0) + 1);
    return {
      description: message,
      check_name: rule,
      fingerprint: hexOf(digestOf(`${identity}\n${counts.get(identity)}`)),
      severity: level === 'error' ? 'major' : 'minor',
      location: { path: file, lines: { begin: line } },
    };
  });
}
