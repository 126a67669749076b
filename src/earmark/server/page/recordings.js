// Uploading recordings, watching their progress, and choosing what the page shows.
"use strict";

let about, viewer, polling;
let jobs = [];
let showing = null; // what `main` holds, so that a poll does not draw it again
const uploads = new Map(); // by a made-up id
const entries = new Map(); // the list's elements, which are kept so that the keyboard's focus is

const statusOf = (job) => ({ done: "Done", failed: "Failed", queued: "Waiting", running: job.stage })[job.state];

function upload(file) {
  if (file.size > about.max_upload) return tell(`${file.name} is over the limit of ${about.max_upload / 1e6} MB.`);
  const request = new XMLHttpRequest(); // unlike fetch, it reports an upload's progress
  const id = `upload-${Math.random().toString(36).slice(2)}`;
  const job = { id, name: file.name, state: "running", stage: "Uploading", fraction: 0, request };
  uploads.set(id, job);
  request.upload.onprogress = (event) => {
    job.fraction = event.loaded / event.total;
    draw();
  };
  request.onerror = () => tell(`${file.name} could not be sent; the server may be busy or stopped.`);
  request.onloadend = () => {
    uploads.delete(id);
    if (request.status === 202) jobs.push(request.response);
    else if (request.status) tell(refusal(request.status, request.response).message);
    if (location.hash === `#${id}`) location.replace(request.status === 202 ? `#${request.response.id}` : "#");
    refresh();
  };
  request.open("POST", `api/jobs?${new URLSearchParams({ name: file.name })}`);
  request.responseType = "json";
  request.send(file);
  location.hash = id;
}

async function refresh() {
  jobs = await api("GET", "jobs");
  clearTimeout(polling);
  if (jobs.some((job) => !job.expires)) polling = setTimeout(refresh, 400);
  draw();
}

async function remove(job) {
  if (job.request) return job.request.abort();
  if (job.state === "done" && (await ask(`Delete ${job.name} and its transcript?`, "Delete")) === null) return;
  await api("DELETE", `jobs/${job.id}`);
  location.hash = "";
  await refresh();
}

function setProgress(bar, job) {
  if (job.fraction == null) bar.removeAttribute("value");
  else bar.value = job.fraction;
}

function drawList(all, chosen) {
  for (const [id, entry] of entries) {
    if (all.some((job) => job.id === id)) continue;
    entry.remove();
    entries.delete(id);
  }
  for (const job of all) {
    if (!entries.has(job.id)) {
      const link = h("a", { className: "entry", href: `#${job.id}` }, h("bdi", {}, job.name), h("small"));
      entries.set(job.id, h("li", {}, link));
      $("jobs").prepend(entries.get(job.id));
    }
    entries.get(job.id).querySelector("small").textContent = statusOf(job);
    entries.get(job.id).firstChild.ariaCurrent = job.id === chosen ? "page" : null;
  }
  $("people-link").ariaCurrent = chosen === "people" ? "page" : null;
}

function draw() {
  const [all, chosen] = [[...jobs, ...uploads.values()], location.hash.slice(1)];
  const job = all.find((each) => each.id === chosen);
  const working = job && !job.expires;
  const view = job ? `${job.id} ${working ? "working" : job.state}` : chosen === "people" ? chosen : "welcome";
  drawList(all, chosen);
  if (view !== showing) {
    const cameFromPeople = draw.sawPeople;
    showing = view;
    draw.sawPeople ||= view === "people";
    viewer?.audio.pause();
    if (view === "people") showPeople(about);
    else if (!job) showWelcome();
    else if (job.state === "done") showResult(job, cameFromPeople);
    else showUnfinished(job);
  }
  if (working) {
    $("stage").textContent = statusOf(job);
    setProgress(main.querySelector("progress"), job);
  }
}

function showWelcome() {
  main.replaceChildren(h("section", { className: "centred drop" },
    h("h1", {}, "Who spoke when, and what they said"),
    h("p", { className: "hint" }, "Drop audio or video anywhere on this page. It goes no further than the machine that runs earmark."),
    h("button", { className: "primary", onclick: () => $("files").click() }, "Choose a file")));
}

function showUnfinished(job) {
  main.replaceChildren(h("section", { className: "centred" },
    h("h1", { dir: "auto" }, job.name),
    !job.error && h("progress", { ariaLabel: "Progress" }),
    h("p", { id: "stage", className: job.error ? "note" : "hint", role: "status" }, job.error && `That did not work: ${job.error}.`),
    h("button", { onclick: () => remove(job) }, job.error ? "Remove" : "Cancel")));
}

async function showResult(job, libraryMayHaveChanged) {
  const [path, view] = [`jobs/${job.id}`, showing];
  const result = await (libraryMayHaveChanged ? api("POST", `${path}/relabel`) : api("GET", `${path}/result`));
  if (showing !== view) return;
  const format = h("select", { ariaLabel: "Format" }, ...about.formats.map((name) => h("option", {}, name)));
  const download = () => h("a", { href: `api/${path}/result?format=${format.value}`, download: "" }).click();
  viewer = new Viewer(main, result, {
    sources: [`api/${path}/audio`, `api/${path}/audio?converted=true`],
    onSpeaker: (speaker) => nameSpeaker(about, job, viewer, speaker),
    actions: [format, h("button", { onclick: download }, "Download"), h("button", { onclick: () => remove(job) }, "Delete")],
  });
}

async function start() {
  about = await api("GET", "about");
  $("kept").textContent = `Recordings are deleted after ${about.keep_hours} hours, or when the server stops.`;
  $("add").onclick = () => $("files").click();
  $("files").onchange = ({ target }) => {
    [...target.files].forEach(upload);
    target.value = "";
  };
  ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  ondragleave = () => document.body.classList.remove("dragging");
  ondrop = (event) => {
    event.preventDefault();
    ondragleave();
    [...event.dataTransfer.files].forEach(upload);
  };
  onhashchange = draw;
  await refresh();
}

start();
