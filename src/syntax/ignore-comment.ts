const MARKER = /(?:#|\/\/|\/\*)\s*goldseal:ignore(?![\w-])(.*)/;
const COMMENT_LINE = /^\s*(?:#|\/\/|(?:\{\{-?\s*)?\/\*)/;

/**
 * Finds the `# goldseal:ignore` comments that cover a line, and gives the words after them.
 * One covers the line that it ends or stands above, and all that is indented under that line.
 */
export function ignoreFinder(text: string): (line: number) => string[] | undefined {
  if (!text.includes('goldseal:ignore')) return () => undefined;
  const open: { indent: number; words: string[] }[] = [];
  let above: string[] | undefined;
  const covered = text.split('\n').map((line) => {
    const own = MARKER.exec(line)?.[1]?.match(/[\w-]+/g) ?? (MARKER.test(line) ? [] : undefined);
    const words = own || above ? [...(above ?? []), ...(own ?? [])] : undefined;
    const isComment = COMMENT_LINE.test(line);
    above = isComment ? words : undefined;
    if (isComment || line.trim() === '') return words;
    // A list may be indented as far as the key that holds it.
    const indent = line.search(/\S/) + (/^\s*- /.test(line) ? 0.5 : 0);
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    if (words) open.push({ indent, words });
    return open.length > 0 ? open.flatMap((block) => block.words) : undefined;
  });
  return (line) => covered[line - 1];
}
