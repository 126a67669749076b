// Keeps watch on what the server is doing. A poll that fails is simply tried again.
import { events, get } from "./api.js";

const [BUSY, IDLE] = [500, 3000]; // milliseconds between polls
const PATIENCE = 10000; // milliseconds for one poll

/** The latest report, and what the server says `about` itself. */
export const server = { jobs: [], enrolments: [], renaming: null, revision: null, about: null };
let timer;
let polls = 0;

export async function poll() {
  clearTimeout(timer);
  const own = ++polls;
  const report = await get("activity", AbortSignal.timeout(PATIENCE)).catch((error) => ({ error }));
  if (own !== polls || report.error?.status === 401) return;
  document.getElementById("offline").hidden = !report.error;
  if (!report.error) {
    const changed = server.revision !== null && report.revision !== server.revision;
    Object.assign(server, report);
    events.dispatchEvent(new Event("activity"));
    if (changed) events.dispatchEvent(new Event("changes"));
  }
  const busy = server.renaming || [...server.jobs, ...server.enrolments].some(isAtWork);
  timer = setTimeout(poll, busy ? BUSY : IDLE);
}

export const isAtWork = (task) => task.state === "queued" || task.state === "running";

/** Calls `draw` now, and on each event of this type until the view is left. */
export function watch(type, signal, draw) {
  events.addEventListener(type, () => draw(), { signal });
  return draw();
}
