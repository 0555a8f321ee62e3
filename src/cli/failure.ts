import { type GoldsealError, RefusalError, UsageError } from '../core/errors.ts';
import { indent, type Style } from './style.ts';

export function exitCodeOf(error: GoldsealError): number {
  return error instanceof RefusalError ? 1 : error instanceof UsageError ? 2 : 3;
}

export function errorJson(error: GoldsealError) {
  return { code: error.code, message: error.summary };
}

export function renderError(error: GoldsealError, style: Style): string {
  const lines = [`${style.red('error:')} ${error.summary} ${style.dim(`[${error.code}]`)}`];
  if (error.details) lines.push(indent(error.details, '    '));
  if (error.hint) lines.push(indent(error.hint));
  return lines.join('\n');
}
