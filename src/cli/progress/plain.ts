import type { Ci } from '../../core/ci.ts';
import type { Event } from '../../core/events.ts';
import type { Style } from '../style.ts';
import { lastingLine, type Progress, titleOf } from './lines.ts';

/**
 * Progress for logs. In CI a step's output goes into a collapsed section. Sections cannot interleave, so one step
 * at a time is shown as it runs, and the others' output follows when they end.
 */
export function plainProgress(write: (text: string) => void, style: Style, ci: Ci['provider'] | undefined): Progress {
  const held = new Map<string, string[]>();
  let open: string | undefined;
  let sections = 0;

  const openSection = (title: string) => {
    open = title;
    const marker = `\x1b[0Ksection_start:${now()}:goldseal_${++sections}[collapsed=true]\r\x1b[0K`;
    write(`${ci === 'github' ? '::group::' : marker}${title}\n${held.get(title)?.join('') ?? ''}`);
    held.delete(title);
  };
  const closeSection = () => {
    if (open === undefined) return;
    open = undefined;
    write(ci === 'github' ? '::endgroup::\n' : `\x1b[0Ksection_end:${now()}:goldseal_${sections}\r\x1b[0K`);
  };
  const log = (title: string, text: string) => {
    // The bar keeps a program's output from being taken for one of the runner's own commands.
    const line = `│ ${text}\n`;
    if (open === undefined) openSection(title);
    if (open === title) write(line);
    else if (held.has(title)) held.get(title)?.push(line);
    else held.set(title, [line]);
  };

  return {
    show(event: Event) {
      const title = titleOf(event);
      if (event.type === 'log' && ci) log(title, event.text);
      const line = lastingLine(event, style);
      if (line === undefined) return;
      closeSection();
      if (event.type === 'step-ended' && held.has(title)) {
        openSection(title);
        closeSection();
      }
      write(`${line}\n`);
    },
    close: closeSection,
  };
}

function now(): number {
  return Math.floor(Date.now() / 1000);
}
