import { stripVTControlCharacters } from 'node:util';
import type { Style } from '../style.ts';
import { lastingLine, type Progress, titleOf } from './lines.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

/** Progress for a terminal: finished steps scroll by, above one moving line for each step under way. */
export function liveProgress(write: (text: string) => void, style: Style, rows: () => number): Progress {
  const running = new Map<string, { readonly started: number; latest: string }>();
  let drawn = 0;

  const draw = (above = '') => {
    const frame = FRAMES[Math.floor(Date.now() / FRAME_MS) % FRAMES.length];
    const lines = [...running].slice(0, Math.max(1, rows() - 2)).map(([title, { started, latest }]) => {
      const seconds = Math.floor((Date.now() - started) / 1000);
      return `${style.yellow(frame ?? '')} ${title} ${style.dim(`${seconds} s  ${latest}`)}\n`;
    });
    const erase = drawn > 0 ? `\x1b[${drawn}F\x1b[J` : '';
    drawn = lines.length;
    // With wrapping off each line takes one row, however wide its characters, so the next erase is exact.
    write(erase + above + (drawn > 0 ? WRAP_OFF + lines.join('') + WRAP_ON : ''));
  };
  const timer = setInterval(() => running.size > 0 && draw(), FRAME_MS).unref();

  return {
    show(event) {
      const title = titleOf(event);
      const step = running.get(title);
      if (event.type === 'step-started') running.set(title, { started: Date.now(), latest: '' });
      if (event.type === 'step-ended') running.delete(title);
      if (event.type === 'log' && step) step.latest = stripVTControlCharacters(event.text).replace(/\s+/g, ' ');
      const line = lastingLine(event, style);
      if (line !== undefined) draw(`${line}\n`);
    },
    close() {
      clearInterval(timer);
      running.clear();
      draw();
    },
  };
}
