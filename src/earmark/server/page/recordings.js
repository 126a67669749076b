// The list of recordings, and of those that are on their way.
import { clock, colourOf, counted, fill, h, icon, iconButton, nameOf, reconcile } from "./viewer/dom.js";
import { poll, server, watch } from "./activity.js";
import { api, get, sentence } from "./api.js";
import { button, tell } from "./dialogs.js";
import { dismiss, uploads } from "./uploads.js";
import { dateOf, heading, linkTo, meter, placard, show, span } from "./widgets.js";

const PAGE = 60; // rows that are added as the reader nears the end

/** Stops a job, or clears one that failed. One that has finished meanwhile is kept. */
export async function cancel(job) {
  await api("DELETE", `jobs/${job.id}?unfinished=true`).catch((error) => {
    if (error.status === 409) tell(`${job.name} had just finished, so it is kept.`);
    else if (error.status !== 404) throw error;
  });
  await poll();
}

export const retryButton = (job) => job.can_retry && button("Try again", () => api("POST", `jobs/${job.id}/retry`).then(poll));

function unfinishedRow(job) {
  const status = job.error ? h("p", { className: "failure" }, sentence(job.error)) : meter();
  return h("li", { className: "task", update: status.update },
    h("div", {}, h(job.file ? "b" : "a", { href: linkTo(job.id) }, h("bdi", {}, job.name)), status), retryButton(job),
    iconButton("close", `${job.error ? "Remove" : "Cancel"} ${job.name}`, () => (job.file ? dismiss(job) : cancel(job))));
}

function row({ id, name, folder, added, duration, speakers }) {
  const named = speakers.filter((speaker) => speaker.name).map(nameOf);
  const unknown = speakers.length - named.length;
  return h("li", {}, h("a", { className: "entry", href: linkTo(id) },
    h("span", { className: "title" }, folder && h("bdi", { className: "soft" }, `${folder}/`), h("bdi", {}, name)),
    h("span", { className: "cast soft" }, [...named, ...(unknown ? [`${unknown} unknown`] : [])].join(", ")),
    h("span", { className: "shares" }, speakers.map((each) => h("i", { "--voice": colourOf(each.id), "--share": each.seconds }))),
    h("time", { className: "soft" }, dateOf(added)), h("span", { className: "length soft" }, clock(duration))));
}

function welcome() {
  const hours = server.about.keep_hours;
  return placard("Who spoke when, and what they said",
    h("p", {}, "Drop audio or video anywhere on this page. It goes no further than the machine that runs earmark, and ",
      hours ? `is deleted after ${counted(hours, "hour")}.` : "is kept there until you delete it."),
    button([icon("upload"), "Choose files"], () => document.getElementById("files").click(), "primary"));
}

export async function showRecordings({ signal }) {
  let [all, shown] = [[], PAGE];
  const summary = h("p", { className: "soft" });
  const filter = h("input", { type: "search", ariaLabel: "Filter by title or name", placeholder: "Filter by title or name" });
  const [tasks, list, end] = [h("ul", { className: "list card", id: "unfinished" }), h("ul", { className: "list card", id: "jobs" }), h("p")];
  const more = button("Show more", () => draw((shown += PAGE)));
  const [archive, empty] = [h("section", { className: "stack" }, heading("Recordings", summary, filter), tasks, list, end), welcome()];

  function draw() {
    const wanted = filter.value.toLowerCase();
    const fitting = all.filter((job) => [job.folder, job.name, ...job.speakers.map(nameOf)].join(" ").toLowerCase().includes(wanted));
    reconcile(list, fitting.slice(0, shown), (job) => job, row);
    fill(end, fitting.length > shown && more, all.length > 0 && !fitting.length && "No title or name has that in it.");
  }

  function drawTasks() {
    reconcile(tasks, [...server.jobs, ...uploads], (job) => [job.id, job.error], unfinishedRow);
    empty.hidden = !(archive.hidden = !all.length && !tasks.children.length);
  }

  await watch("changes", signal, async () => {
    all = (await get("jobs", signal)).filter((job) => job.state === "done").reverse();
    summary.textContent = !all.length ? "None is finished yet." : `${counted(all.length, "recording")} · ${span(all.reduce((sum, job) => sum + job.duration, 0))}`;
    draw();
    drawTasks();
  });
  watch("activity", signal, drawTasks);
  filter.oninput = () => draw((shown = PAGE));
  new IntersectionObserver((entries) => entries.at(-1).isIntersecting && more.click(), { rootMargin: "600px" }).observe(more);
  show("Recordings", archive, empty);
}
