import { stripVTControlCharacters, styleText } from 'node:util';
import { detectCi, type Environment } from '../core/ci.ts';

export type Style = Readonly<Record<'bold' | 'dim' | 'red' | 'green' | 'yellow', (text: string) => string>>;

/** CI logs show colour, but only stderr gets it there: stdout may be read by the next step. */
export function styleFor(env: Environment, stream: NodeJS.WriteStream): Style {
  const capable = stream.isTTY ? env.TERM !== 'dumb' : stream === process.stderr && detectCi(env) !== undefined;
  return createStyle(capable && !env.NO_COLOR);
}

export function createStyle(coloured: boolean): Style {
  const paint = (format: keyof Style) => (text: string) =>
    coloured ? styleText(format, text, { validateStream: false }) : text;
  return { bold: paint('bold'), dim: paint('dim'), red: paint('red'), green: paint('green'), yellow: paint('yellow') };
}

export function table(style: Style, header: readonly string[], rows: readonly (readonly string[])[]): string {
  const all = [header.map(style.bold), ...rows];
  const widthOf = (cell = '') => stripVTControlCharacters(cell).length;
  const widths = header.map((_, column) => Math.max(...all.map((row) => widthOf(row[column]))));
  const pad = (cell: string, column: number) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return all.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function indent(text: string, prefix = '  '): string {
  return text.replace(/^(?=.)/gm, prefix);
}
