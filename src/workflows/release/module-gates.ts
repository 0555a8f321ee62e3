import { configPathOf, type Project } from '../../config/project.ts';
import type { ModuleUnit } from '../../config/units.ts';
import { allFinished } from '../../core/concurrency.ts';
import { UsageError } from '../../core/errors.ts';
import type { System } from '../../sys/system.ts';
import { codeFiles } from '../../terraform/code.ts';
import { chooseGates, runGates } from '../../terraform/gates.ts';
import { initialize } from '../../terraform/init.ts';
import { withStandIn } from '../../terraform/stand-in.ts';
import { findTool } from '../../terraform/tool.ts';

/** For `goldseal build`. Resolves to the names of the gates that passed. */
export async function checkModule(system: System, project: Project, unit: ModuleUnit): Promise<readonly string[]> {
  const gates = await prepareGates(system, project, unit);
  await gates.run(system);
  return gates.names;
}

/** Fails at once where the tool or a gate is missing. */
export async function prepareGates(system: System, project: Project, unit: ModuleUnit) {
  project.assertVariablesSet(configPathOf(unit));
  const folder = { root: project.root, path: unit.path };
  const [tool, names] = await allFinished([findTool(system, unit.tool), chooseGates(system, folder, unit.gates)]);
  // Every gate passes on an empty folder.
  if ((await codeFiles({ ...folder, tool })).length === 0) {
    const where = project.locate([...configPathOf(unit), 'path']);
    throw new UsageError('CONFIG_INVALID', `${unit.path} has no .tf file`, {
      where,
      hint: 'Set the module\'s "path".',
    });
  }
  const run = (system: System) =>
    withStandIn(project.root, unit.path, (root) => {
      const workspace = { tool, root, path: unit.path, env: { TF_DATA_DIR: undefined } };
      return runGates(system, workspace, names, (system) => initialize(system, workspace, ['-backend=false']));
    });
  return { tool, names, run };
}
