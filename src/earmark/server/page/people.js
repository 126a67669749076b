// The people who are enrolled: their samples, and where they speak.
import { counted, h, icon, iconButton, reconcile } from "./viewer/dom.js";
import { poll, server, watch } from "./activity.js";
import { api, get, query } from "./api.js";
import { button, choice, field, menu, openDialog, tell } from "./dialogs.js";
import { addSample, enrolmentList } from "./enrolling.js";
import { unknownVoices } from "./unknown.js";
import { dateOf, heading, linkTo, listenButton, meter, show, span } from "./widgets.js";

const FIRST = 4; // recordings on a card

/** Changes the library, and has every view drawn again. */
const change = (...call) => api(...call).finally(poll);

function rename(person) {
  const name = h("input", { type: "text", value: person.name, required: true, maxLength: 200, dir: "auto" });
  openDialog({
    title: `Rename ${person.name}`,
    body: [field("Name", name), h("p", { className: "soft" }, "The name changes in every recording.")],
    yes: "Rename",
    submit: () => change("PATCH", `people/${person.id}`, { name: name.value }),
  });
  name.select();
}

async function merge(person) {
  const others = (await get("people")).filter((other) => other.id !== person.id);
  const into = h("select", { required: true },
    h("option", { value: "" }, "Choose a person"), others.map((other) => h("option", { value: other.id }, other.name)));
  openDialog({
    title: `Merge ${person.name}`,
    body: [field("They are the same person as", into),
      h("p", { className: "note" }, `${person.name} leaves this list. Their ${counted(person.samples.length, "sample")} and all `
        + "that they say, in every recording, go to the person you choose.")],
    yes: "Merge",
    anyway: "Merge anyway",
    submit: async (force) => {
      const kept = await change("POST", `people/${person.id}/merge`, { into: into.value, force });
      tell(`${person.name} is now ${kept.name}.`, "Undo", () => change("POST", `people/${person.id}/unmerge`));
    },
  });
}

function erase(person, places) {
  const byHand = new Set(places.filter((place) => place.corrected).map((place) => place.id)).size;
  const everywhere = h("input", { type: "checkbox", checked: true });
  openDialog({
    title: `Erase ${person.name}?`,
    body: [
      h("p", {}, "Their samples are erased, and the names that were matched by voice go from all recordings. This cannot be undone."),
      byHand > 0 && choice(everywhere, `Also erase the name from the ${counted(byHand, "recording")} where it was set by hand. Otherwise it stays there.`),
      h("p", { className: "soft" }, "Their voice stays in the recordings, as does their name where someone says it."),
    ],
    yes: "Erase",
    danger: true,
    submit: () => change("DELETE", `people/${person.id}?everywhere=${everywhere.checked}`),
  });
}

function sampleRow(person, sample) {
  const path = `people/${person.id}/samples/${sample.id}`;
  const remove = () => openDialog({
    title: `Erase this sample of ${person.name}?`,
    body: h("p", {}, "This cannot be undone."),
    yes: "Erase",
    danger: true,
    submit: () => change("DELETE", path),
  });
  return h("li", {}, listenButton(sample.source, `api/${path}`), h("bdi", {}, sample.source),
    h("small", { className: "soft", title: dateOf(Date.parse(sample.added) / 1000) }, `${sample.sung ? "sung · " : ""}${span(sample.seconds)}`),
    iconButton("close", `Erase the sample ${sample.source}`, remove));
}

function card({ person, places }) {
  const placeRow = (place) => h("li", {}, h("a", { href: linkTo(place.id, place.start) }, h("bdi", {}, place.name)),
    h("small", { className: "soft" }, span(place.seconds)));
  const seconds = places.reduce((sum, place) => sum + place.seconds, 0);
  const actions = server.about.editable_voices && menu(iconButton("more", `Change ${person.name}`), [
    ["Add a sample", () => addSample(person.name)], ["Rename", () => rename(person)],
    ["Merge", () => merge(person)], ["Erase", () => erase(person, places)],
  ]);
  return h("article", { className: "person card" },
    h("header", {}, h("span", { className: "initial", ariaHidden: "true" }, [...person.name][0]),
      h("div", {}, h("h2", {}, h("bdi", {}, person.name)),
        h("small", { className: "soft" }, places.length ? `${span(seconds)} in ${counted(places.length, "recording")}` : "In no recording yet")),
      actions),
    places.length > 0 && h("section", {}, h("h3", {}, "Speaks in"), h("ul", { className: "places" }, places.slice(0, FIRST).map(placeRow)),
      h("a", { className: "link", href: `#search?${query({ speaker: person.name })}` }, "All that they say")),
    person.samples.length > 0 && h("section", {}, h("h3", {}, "Voice samples"),
      h("ul", { className: "samples" }, person.samples.map((sample) => sampleRow(person, sample)))));
}

/** Finds where each person speaks, the newest recording first. Without a known id, as for a plain folder, it goes by name. */
function withPlaces(people, jobs) {
  const places = jobs.toReversed().flatMap((job) => (job.speakers ?? []).map((each) => ({ ...each, id: job.id, called: each.name, name: job.name })));
  const ids = new Set(people.flatMap((person) => [person.id, ...person.former_ids]));
  const by = Map.groupBy(places, (place) => (ids.has(place.person) ? place.person : place.called));
  return people.map((person) => ({ person, places: [person.id, ...person.former_ids, person.name].flatMap((key) => by.get(key) ?? []) }));
}

export async function showPeople({ signal }) {
  const editable = server.about.editable_voices;
  const [summary, cards, renaming] = [h("p", { className: "soft" }), h("div", { className: "people" }), meter()];
  await watch("changes", signal, async () => {
    const [people, jobs] = await Promise.all([get("people", signal), get("jobs", signal)]);
    summary.textContent = !editable ? "These voices come from a folder. Change them there."
      : people.length ? "Voices stay on this machine. A name is no proof of who someone is."
        : "Nobody yet. Name an unknown speaker in a recording, or add a clip of someone speaking.";
    reconcile(cards, withPlaces(people, jobs), (each) => each, card);
  });
  watch("activity", signal, () => {
    renaming.hidden = !server.renaming;
    renaming.update({ stage: "Updating the names in all recordings", ...server.renaming });
  });
  show("People", h("section", { className: "stack" },
    heading("People", summary, editable && button([icon("plus"), "Add a person"], () => addSample(null))),
    renaming, enrolmentList(signal), editable && unknownVoices(signal), cards));
}
