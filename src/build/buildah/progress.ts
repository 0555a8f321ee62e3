import type { StepCount } from '../types.ts';

const STEP = /^(?:\[[^\]]+\] )*STEP \d+(?:\/\d+)?: (\w+)/;
const PUSHED = /^--> Pushing cache \S+:([0-9a-f]{64})$/;
const COUNTED = ['RUN', 'COPY', 'ADD'];

/** Reads cache hits and uploads from the output of `buildah build`. */
export function watchBuildah() {
  const steps: { readonly instruction: string; cached?: true; key?: string }[] = [];
  return {
    onLine(line: string): void {
      const instruction = STEP.exec(line)?.[1]?.toUpperCase();
      if (instruction) steps.push({ instruction });
      const step = steps.at(-1);
      if (step && line.startsWith('--> Using cache ')) step.cached = true;
      if (step) step.key ??= PUSHED.exec(line)?.[1];
    },
    steps(): StepCount {
      const counted = steps.filter(({ instruction }) => COUNTED.includes(instruction));
      return { cached: counted.filter(({ cached }) => cached).length, total: counted.length };
    },
    pushedArgSteps: () => steps.flatMap(({ instruction, key }) => (instruction === 'ARG' && key ? [key] : [])),
  };
}
