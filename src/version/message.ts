import { escapeRegExp } from '../core/text.ts';

/** A commit message, read as https://www.conventionalcommits.org/en/v1.0.0/ with room for how people type. */
export interface Message {
  /** In lower case; missing where the subject is free text. */
  readonly type: string | undefined;
  readonly scope: string | undefined;
  readonly description: string;
  /** One text for each breaking change. */
  readonly breaking: readonly string[];
  /** The commits that this one takes back: hashes, which may be abbreviated, or a pull request as `#12`. */
  readonly reverts: readonly string[];
}

export type MessageParser = (subject: string, body: string) => Message;

const HEADER = /^([a-z][\w-]*)(!)?(?: ?\(([^()]*)\))?(!)?\s*[:：](?!\/\/|:)\s*(.*)$/i;
const GIT_REVERT = /^(?:Revert|Reapply) ["“']/i;
const TRAILER = /^(?:[A-Z]\w*(?:-\w+)+: |(?:Refs|Closes|Fixes|Resolves):? [#\w]\S*$|See merge request )/;
const NONE: readonly string[] = [];

/** `keywords` mark a breaking change, besides the standard ones. */
export function createMessageParser(keywords: readonly string[] = []): MessageParser {
  const words = ['BREAKING[ _-]CHANGES?', ...keywords.map(escapeRegExp)].join('|');
  const mention = new RegExp(words, 'i');
  const footer = new RegExp(String.raw`^[ \t*-]*(?:${words})\**\s*:\**\s*(.*)$`, 'i');
  return (subject, body) => {
    const [, word, earlyBang, scope, bang, rest] = HEADER.exec(subject) ?? [];
    const type = GIT_REVERT.test(subject) ? 'revert' : word?.toLowerCase();
    const description = rest ?? subject;
    const isMentioned = mention.test(body) || mention.test(subject);
    const notes = isMentioned ? footersIn([subject, '', ...ownLines(body)], footer) : NONE;
    return {
      type,
      scope: scope?.trim() || undefined,
      description,
      breaking: notes.length > 0 ? notes.map((note) => note || description) : earlyBang || bang ? [description] : NONE,
      reverts: type === 'revert' || body.includes('This reverts commit') ? revertedIn(body, type) : NONE,
    };
  };
}

/** The author's own words: bots quote other projects' release notes in fences, quotes and folded sections. */
export function ownLines(body: string): string[] {
  return body
    .replace(/\r\n?/g, '\n')
    .replace(/^ {0,3}(```|~~~)[\s\S]*?^ {0,3}\1|<details>[\s\S]*?<\/details>/gm, '')
    .split('\n')
    .filter((line) => !line.startsWith('>'));
}

/** A footer runs to the next footer or trailer. */
function footersIn(lines: readonly string[], footer: RegExp): string[] {
  const notes: string[][] = [];
  let open: string[] | undefined;
  for (const line of lines) {
    const text = footer.exec(line)?.[1];
    if (text !== undefined) {
      open = [text];
      notes.push(open);
    } else if (TRAILER.test(line)) open = undefined;
    else open?.push(line);
  }
  return notes.map((note) => note.join('\n').trim());
}

function revertedIn(body: string, type: string | undefined): string[] {
  const byGit = /^This reverts commit ([\da-f]{7,64})\b/gim;
  const byFooter = /^Refs?:(.*)$/gim;
  const lists = [...body.matchAll(byGit), ...(type === 'revert' ? body.matchAll(byFooter) : [])];
  const hashes = lists.flatMap(([, list = '']) => list.toLowerCase().match(/\b[\da-f]{7,64}\b/g) ?? []);
  const request = /^Reverts [\w./-]*(#\d+)\s*$/m.exec(body)?.[1];
  return hashes.length === 0 && request ? [request] : hashes;
}
