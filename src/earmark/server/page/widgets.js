// Parts that several views share.
import { fill, h, icon } from "./viewer/dom.js";
import { query } from "./api.js";
import { tell } from "./dialogs.js";

const main = document.querySelector("main");
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const dateOf = (seconds) => DATE.format(seconds * 1000);
export const linkTo = (id, time) => (time == null ? `#${id}` : `#${id}?${query({ t: time })}`);

export function span(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60).toLocaleString("en")} h ${minutes % 60} min`;
}

export function show(title, ...content) {
  document.title = title ? `${title} · earmark` : "earmark";
  fill(main, ...content);
}

export const heading = (title, summary, ...actions) =>
  h("header", { className: "heading" }, h("div", {}, h("h1", {}, title), summary), h("div", { className: "row" }, actions));

/** Makes what stands in the place of a list or a transcript when there is none. */
export const placard = (title, ...content) =>
  h("section", { className: "placard" }, h("img", { src: "icon.svg", alt: "" }), h("h1", {}, h("bdi", {}, title)), content);

/** Makes a progress bar with a line of text, whose `update` is given a task of the server's. */
export function meter() {
  const [bar, text] = [h("progress", { ariaLabel: "Progress" }), h("span", { className: "soft" })];
  const update = ({ state, stage, fraction }) => {
    if (state === "running" && fraction == null) bar.removeAttribute("value");
    else bar.value = fraction ?? 0;
    text.textContent = [stage ?? "Waiting", fraction ? `${Math.floor(fraction * 100)}%` : null].filter(Boolean).join(" · ");
  };
  return h("div", { className: "meter", update }, bar, text);
}

const sound = new Audio();
let sounding = null; // the button whose sound is playing

export function silence() {
  sound.pause();
  sounding?.set(false);
  sounding = null;
}

/** Makes a button that plays a sound, or a part of one, and stops it again. Only one plays at a time. */
export function listenButton(label, address, { start = 0, end = Infinity } = {}) {
  const button = h("button", { type: "button", className: "round listen" });
  button.set = (playing) => (fill(button, icon(playing ? "stop" : "play")).ariaLabel = `${playing ? "Stop" : "Play"} ${label}`);
  button.set(false);
  button.onclick = () => {
    const stops = sounding === button;
    silence();
    if (stops) return;
    (sounding = button).set(true);
    Object.assign(sound, { src: address, currentTime: start, onended: silence });
    sound.ontimeupdate = () => (sound.currentTime >= end || !button.isConnected) && silence();
    sound.onerror = () => (silence(), tell("That cannot be played."));
    sound.play().catch(() => {}); // a failure is reported above
  };
  return button;
}
