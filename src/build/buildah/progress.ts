import type { StepCount } from '../types.ts';

const STEP = /^(?:\[[^\]]+\] )*STEP \d+(?:\/\d+)?: (\w+)/;

/** Reads cache hits from the output of `buildah build`. */
export function watchBuildah() {
  let counted = false;
  let cached = 0;
  let total = 0;
  return {
    onLine(line: string): void {
      const instruction = STEP.exec(line)?.[1];
      if (instruction) {
        counted = /^(RUN|COPY|ADD)$/i.test(instruction);
        if (counted) total++;
      } else if (counted && line.startsWith('--> Using cache ')) {
        cached++;
        counted = false;
      }
    },
    steps: (): StepCount => ({ cached, total }),
  };
}
