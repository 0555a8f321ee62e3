import { findPipelines } from '../../check/jobs/find.ts';
import type { Job } from '../../check/jobs/job.ts';
import type { Call, Trace } from '../../check/shell/state.ts';
import { openTracer, unmetCalls } from '../../check/shell/trace.ts';
import { waiverOf } from '../../check/waivers.ts';
import { isNamed, read } from '../../pin/reference.ts';
import type { System } from '../../sys/system.ts';
import { gitlabVariables } from '../pin/gitlab-variables.ts';
import { openWorkspace } from '../pin/workspace.ts';

export interface Drop {
  /** The name of an image, without tag or digest. */
  readonly image: string;
  /** Those that its next version no longer has. */
  readonly commands: ReadonlySet<string>;
}

export interface DroppedCall {
  readonly file: string;
  readonly line: number;
  readonly job: string;
  readonly command: string;
}

/**
 * The calls in a repository's jobs that would break. The old image had these commands, so it is where the jobs
 * most likely got them: a call that `check` is not sure of counts here, unless the job installs it by name.
 */
export async function droppedCommands(system: System, root: string, { image, commands }: Drop): Promise<DroppedCall[]> {
  const workspace = await openWorkspace(system, root);
  const [trace, isWaived] = [openTracer(workspace.files), waiverOf(workspace.files)];
  const runsInImage = ({ runsIn }: Job) => runsIn.kind === 'image' && isNamed(read(runsIn.image), image);
  const jobs = findPipelines(workspace, await gitlabVariables(system, workspace.root)).flatMap((it) => it.jobs);
  const calls = jobs.filter(runsInImage).flatMap((job) => {
    const traced = trace(job);
    return unmetCalls(traced.calls, (command) => !commands.has(command))
      .filter(
        (call) => !isInstalled(call, traced) && !isWaived('missing-command', [call.place, ...call.via, job.place]),
      )
      .map(({ place, command }) => ({ ...place, job: job.name, command }));
  });
  return [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()];
}

function isInstalled({ command, doubt }: Call, { installs }: Trace): boolean {
  const words = installs.flatMap((install) => install.words).flatMap((word) => word.split(/[/=@<>~]/));
  return doubt !== undefined && words.includes(command);
}
