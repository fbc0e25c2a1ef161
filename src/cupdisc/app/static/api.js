// The server, and what it says of this review as a whole.

const SECONDS_TO_WAIT = 60;
const GONE = `The review's server does not answer. Start it again with --port ${location.port}, and open its new address in another tab.`;

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams(query)}`;
export const get = (path, query) => ask(address(path, query));

// A tab may outlive its server, so each request says which review it was made for.
export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return ask(address(path), { method: "POST", headers, body: JSON.stringify({ desk: desk.identity, ...body }) });
}

async function ask(url, options) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(1000 * SECONDS_TO_WAIT) }).catch(() => {
    throw new Error(GONE);
  });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.problem) throw new Error(answer.problem);
  return answer;
}

export const desk = await get("desk");
