import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { cleanEnv } from '../env.ts';

/** Answers one request of git's smart HTTP protocol with `git http-backend`, a CGI program. */
export async function serveGit(root, request, response) {
  const { pathname, search } = new URL(request.url, 'http://localhost');
  const env = {
    ...cleanEnv(),
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    CONTENT_TYPE: request.headers['content-type'],
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    REMOTE_USER: 'someone',
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  request.pipe(backend.stdin.on('error', () => {}));
  const [output] = await Promise.all([buffer(backend.stdout), once(backend, 'close')]);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
}
