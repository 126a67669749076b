// Searching all recordings, by phrase and by person.
import { clock, counted, fill, h, icon, nameTag } from "./viewer/dom.js";
import { get, query } from "./api.js";
import { button } from "./dialogs.js";
import { heading, linkTo, show } from "./widgets.js";

const PAGE = 100; // hits
const PAUSE = 250; // milliseconds after the last key

/** Marks the phrase's words in `text`. The server's matching is looser, so a hit may have no mark. */
function marked(text, phrase) {
  const words = phrase.match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) return [text];
  const inWord = "[\\p{Cased}\\p{N}]"; // scripts without case often have no spaces either
  const pattern = new RegExp(`(?<!${inWord})(${words.join("[^\\p{L}\\p{N}]*")})(?!${inWord})`, "iu");
  return text.split(pattern).map((part, n) => (n % 2 ? h("mark", {}, part) : part));
}

function hitsOf(hits, phrase) {
  return h("section", { className: "card hits" }, h("h2", {}, h("a", { href: linkTo(hits[0].id) }, h("bdi", {}, hits[0].recording))),
    h("ul", { className: "list" }, hits.map((hit) => h("li", {}, h("a", { className: "hit", href: linkTo(hit.id, hit.start) },
      h("span", { className: "when soft" }, icon("play"), clock(hit.start)),
      hit.speaker ? nameTag("span", { id: hit.speaker, name: hit.name, best_effort: hit.best_effort }) : h("span"),
      h("span", { className: "said", dir: "auto" }, marked(hit.text || `until ${clock(hit.end)}`, phrase)))))));
}

export async function showSearch({ fields, signal }) {
  const text = h("input", { type: "search", ariaLabel: "Words", placeholder: "Words that were said", value: fields.get("text") ?? "" });
  const speaker = h("input", { type: "search", ariaLabel: "Speaker", placeholder: "Said by anyone", value: fields.get("speaker") ?? "" });
  const known = h("datalist", { id: "speakers" });
  const [summary, found] = [h("p", { className: "soft", role: "status" }), h("div", { className: "stack" })];
  let searching, timer;

  async function search(limit = PAGE) {
    clearTimeout(timer);
    if (signal.aborted) return;
    searching?.abort();
    searching = new AbortController();
    const asked = query({ text: text.value.trim(), speaker: speaker.value.trim() });
    history.replaceState(null, "", `#search?${asked}`); // so that Back from a hit returns to these
    const { hits = [], more, error } = !asked.size ? {}
      : await get(`search?${asked}&limit=${limit}`, searching.signal).catch((error) => ({ error }));
    if (error?.name === "AbortError") return;
    const groups = [...Map.groupBy(hits, (hit) => hit.id).values()];
    summary.textContent = error?.message ?? (!asked.size ? "Find a phrase or a person in all recordings. A hit plays from there."
      : !hits.length ? "Nothing was found."
        : `${more ? "The first " : ""}${counted(hits.length, "hit")}, in ${counted(groups.length, "recording")}`);
    fill(found, groups.map((group) => hitsOf(group, text.value)), more && h("p", {}, button("Show more", () => search(2 * limit))));
  }

  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  speaker.setAttribute("list", known.id);
  show("Search", h("section", { className: "stack" }, heading("Search", summary),
    h("form", { className: "search", role: "search", oninput, onsubmit },
      text, speaker, known, h("button", { className: "primary" }, icon("search"), "Search")), found));
  text.focus();
  get("people", signal).then((people) => fill(known, people.map(({ name }) => h("option", { value: name }))));
  await search();
}
