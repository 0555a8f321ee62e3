import { DockerfileParser } from 'dockerfile-ast';
import { tryParseJson } from '../core/data.ts';

/** The paths and globs of the build context that COPY and ADD read. A variable stands for anything. */
export function copiedPaths(text: string): string[] {
  return DockerfileParser.parse(text)
    .getInstructions()
    .filter((instruction) => /^(COPY|ADD)$/.test(instruction.getKeyword()))
    .filter((instruction) => !/^\w+\s+(--\S+\s+)*--from=/i.test(instruction.getTextContent()))
    .flatMap((instruction) => {
      const words = instruction.getArguments().map((argument) => argument.getValue());
      const list = tryParseJson(words.join(' '));
      return (Array.isArray(list) ? list.map(String) : words).slice(0, -1);
    })
    .filter((source) => !/^<<|^git@|:\/\//.test(source))
    .map((source) => source.replace(/\$\{[^}]*\}|\$\w+/g, '*'));
}
