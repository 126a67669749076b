// Starts the page, and chooses its view from the address.
import { h } from "./viewer/dom.js";
import { poll, server } from "./activity.js";
import { events, get, pause } from "./api.js";
import { button, field, tell } from "./dialogs.js";
import { showPeople } from "./people.js";
import { showRecording } from "./recording.js";
import { showRecordings } from "./recordings.js";
import { showSearch } from "./search.js";
import { acceptFiles } from "./uploads.js";
import { placard, show, silence } from "./widgets.js";

const VIEWS = { "": showRecordings, search: showSearch, people: showPeople };
let leaving = new AbortController();

/** Ends the view that is shown, and gives the signal that will end the next. */
function leave() {
  leaving.abort();
  silence();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  return (leaving = new AbortController()).signal;
}

async function route() {
  const signal = leave();
  const [place, fields] = location.hash.slice(1).split("?");
  const view = Object.hasOwn(VIEWS, place) ? VIEWS[place] : null;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash.slice(1) === (view ? place : "") ? "page" : null;
  show(null, h("progress", { className: "loading", ariaLabel: "Loading" }));
  document.querySelector("main").focus({ preventScroll: true });
  try {
    server.about ??= await get("about", signal);
    for (const each of document.querySelectorAll("nav, #add")) each.hidden = false;
    const polled = poll();
    if (server.revision === null) await polled; // changes are counted from this report, so it comes before the view
    if (signal.aborted) return;
    await (view ?? showRecording)({ id: encodeURIComponent(place), fields: new URLSearchParams(fields), signal, reload: route });
  } catch (error) {
    if (signal.aborted) return;
    show(null, placard("That cannot be shown", h("p", { role: "alert" }, error.message), button("Try again", route)));
    if (error.status === 0) pause(3000).then(() => signal.aborted || route());
  }
}

function askForToken() {
  if (document.querySelector(".token")) return;
  leave();
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h("p", { className: "note", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    document.cookie = `earmark_token=${encodeURIComponent(token.value)}; SameSite=Strict; Path=/api`;
    get("about").then(route, (error) => {
      problem.textContent = error.status === 401 ? "That is not this server's token." : error.message;
      token.select();
    });
  };
  show(null, placard("This server needs its token", h("p", {}, "Whoever started it chose the token."),
    h("form", { className: "token", onsubmit }, field("Token", token), problem, h("button", { className: "primary" }, "Continue"))));
  token.focus();
}

events.addEventListener("unauthorized", askForToken);
addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  const left = event.reason.name === "AbortError";
  if (left || event.reason.name === "Refusal") event.preventDefault(); // a refusal is no fault of the page's
  if (!left) tell(event.reason.message);
});
acceptFiles();
route();
