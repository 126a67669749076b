// Calls to the server.

/** Tells the rest of the page of "unauthorized" calls, of each "activity" report, and of "changes" to the archive. */
export const events = new EventTarget();

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null && value !== ""));
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Makes the error for a reply, or with status 0 for none. Remedies that name an option have buttons here instead. */
export function refusal(status, content) {
  if (status === 401) events.dispatchEvent(new Event("unauthorized"));
  const message = content?.error?.message ?? (status ? `the server answered ${status}` : "the server cannot be reached");
  return Object.assign(new Error(sentence(message)), { name: "Refusal", status, code: content?.error?.code });
}

export function sentence(message) {
  const plain = message.replace(/; (--force|point --audio|`earmark).*/, "");
  return plain[0].toUpperCase() + plain.slice(1) + (/[.?!]$/.test(plain) ? "" : ".");
}

/** Gives the response, or throws a refusal. A `body` that is a file is sent as it is, and any other as JSON. */
export async function request(method, path, body, signal) {
  const json = body && !(body instanceof Blob);
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  const response = await fetch(`api/${path}`, { method, headers, body: json ? JSON.stringify(body) : body, signal })
    .catch((error) => Promise.reject(error.name === "AbortError" ? error : refusal(0)));
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

export async function api(...call) {
  const response = await request(...call);
  return response.status === 204 ? null : response.json();
}

/** Gets something for a view, unless `signal` says that the view has been left. */
export const get = (path, signal) => api("GET", path, null, signal);
