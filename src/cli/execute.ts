import { inspect } from 'node:util';
import { detectCi, type Environment } from '../core/ci.ts';
import { explain, type GoldsealError, UnfinishedError } from '../core/errors.ts';
import { sandboxOf } from '../core/sandbox.ts';
import { confineWrites } from '../sys/guard.ts';
import { createRedactor, type Redactor } from '../sys/redact.ts';
import { createSystem, type System } from '../sys/system.ts';
import type { Outcome } from './command.ts';
import { errorJson, exitCodeOf, renderError } from './failure.ts';
import type { Progress } from './progress/lines.ts';
import { liveProgress } from './progress/live.ts';
import { plainProgress } from './progress/plain.ts';
import { styleFor } from './style.ts';

/** Runs one command: all that reaches the terminal, and the exit code, pass through here. */
export async function execute(asJson: boolean, run: (system: System) => Promise<Outcome>): Promise<void> {
  // A reader such as `head` may leave early; that is no reason to stop half way through a release.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const env: Environment = { ...process.env };
  const redactor = createRedactor(env);
  const progress = chooseProgress(env, redactor);
  const signal = interruption();
  let outcome: Outcome;
  try {
    const sandbox = sandboxOf(env);
    const guardWrite = sandbox && confineWrites(sandbox);
    outcome = await run(createSystem({ env, signal, redactor, guardWrite, onEvent: progress.show }));
  } catch (error) {
    // Ctrl-C also reaches our children, whose failures are then only its echo.
    outcome = { json: {}, text: '', failure: explain(signal.aborted ? signal.reason : error) };
  }
  progress.close();
  print(outcome, asJson, env, redactor);
  process.exitCode = outcome.exitCode ?? (outcome.failure ? exitCodeOf(outcome.failure) : 0);
}

function print(outcome: Outcome, asJson: boolean, env: Environment, { redact }: Redactor): void {
  const { json, text, failure, otherFailures = [] } = outcome;
  if (asJson && json) {
    const document = failure ? { ...json, error: errorJson(failure) } : json;
    const masked = (_key: string, value: unknown) => (typeof value === 'string' ? redact(value) : value);
    process.stdout.write(`${JSON.stringify(document, masked, 2)}\n`);
  } else if (text) {
    process.stdout.write(redact(text.endsWith('\n') ? text : `${text}\n`));
  }
  const style = styleFor(env, process.stderr);
  const render = (error: GoldsealError) =>
    [renderError(error, style), ...(env.GOLDSEAL_DEBUG ? [inspect(error, { depth: 4 })] : [])].join('\n');
  // Many units may have failed over one thing.
  for (const message of new Set(failure ? [failure, ...otherFailures].map(render) : [])) {
    process.stderr.write(redact(`${message}\n`));
  }
}

function chooseProgress(env: Environment, { redact }: Redactor): Progress {
  const { stderr } = process;
  const write = (text: string) => void stderr.write(redact(text));
  const style = styleFor(env, stderr);
  const ci = detectCi(env)?.provider;
  const isLive = stderr.isTTY && !ci && env.TERM !== 'dumb';
  return isLive ? liveProgress(write, style, () => stderr.rows || 24) : plainProgress(write, style, ci);
}

/** A signal lets the command clean up; a second Ctrl-C ends the process at once. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  const hint = 'Run the same command again to finish the job.';
  const abort = () => controller.abort(new UnfinishedError('INTERRUPTED', 'interrupted', { hint }));
  process.once('SIGINT', abort);
  // A parent goldseal and the CI runner may both send this one.
  process.on('SIGTERM', abort);
  return controller.signal;
}
