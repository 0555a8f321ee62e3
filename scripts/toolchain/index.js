// The development toolchain. Plain JavaScript with no dependencies: it runs before node_modules exists.
import { canRunPrivateDocker, findDocker } from './docker.js';
import * as tools from './tools.js';

export { startDocker } from './docker.js';
export { toolEnv } from './env.js';

// "docker" is more than a file: it stands for a running engine, which is ours where we can start one.
export const toolNames = ['docker', ...tools.toolNames.filter((name) => name !== 'dockerd' && name !== 'buildx')];

export function findTool(name) {
  return name === 'docker' ? findDocker() : tools.findTool(name);
}

export function ensureTools(names) {
  const engine = canRunPrivateDocker ? ['dockerd'] : [];
  return tools.ensureTools(names.flatMap((name) => (name === 'docker' ? engine : [name])));
}
