// The player, the timeline and the transcript of one result.

/** The index of the last of the ordered `spans` that has begun by `time`, or -1. */
function lastBegun(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].start <= time + 0.005) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

class Viewer {
  static COLOURS = ["#2f6fde", "#d9622b", "#1a9a6c", "#a04fd0", "#c99700", "#d43d78", "#1497b0", "#7d8c1f"];

  /** `sources` are tried in turn. With `onSpeaker`, a click on a name calls that, and does not play them. */
  constructor(root, result, { sources, canPickAudio = false, onSpeaker = null, actions = [] }) {
    this.onSpeaker = onSpeaker;
    this.result = result;
    this.segments = result.segments ?? result.turns ?? [];
    this.time = 0;
    this.current = -1;
    this.stopAt = Infinity;
    this.scrolledAt = -Infinity;
    this.timeline = new Timeline(result.duration, (time) => this.seek(time));
    this.notes = h("div", { className: "notes" });
    this.problem = h("p", { className: "note", role: "status", hidden: true });
    this.transcript = h("div", { className: "transcript", tabIndex: 0, role: "group", lang: result.language ?? "" });
    this.transcript.ariaLabel = "Transcript. Arrow keys move by sentence and by word, and space plays.";
    const title = (result.source ?? "Recording").split(/[\\/]/).pop();
    this.element = h("section", { className: "viewer" },
      h("header", {}, h("h1", { dir: "auto" }, title), ...actions),
      h("div", { className: "deck" }, this.player(sources, canPickAudio), this.timeline.element),
      this.problem, this.notes, this.transcript);
    root.replaceChildren(this.element);
    this.writeTranscript();
    this.setSpeakers(result.speakers ?? []);
    this.show(0);
    this.element.onkeydown = (event) => this.onKey(event);
    this.transcript.onwheel = this.transcript.ontouchmove = () => (this.scrolledAt = performance.now());
  }

  player(sources, canPickAudio) {
    const audio = (this.audio = h("audio", { preload: "metadata" }));
    const untried = [...sources];
    const picker = h("input", { type: "file", ariaLabel: "Choose the recording" });
    picker.onchange = () => {
      audio.src = URL.createObjectURL(picker.files[0]);
      this.problem.hidden = true;
    };
    audio.onerror = () => {
      if (untried.length) return void (audio.src = untried.shift());
      const advice = "The recording is not beside this file, or this browser cannot play it. ";
      this.problem.replaceChildren(...(canPickAudio ? [advice, picker] : ["The recording cannot be played."]));
      this.problem.hidden = false;
    };
    audio.onerror();
    const button = h("button", { className: "play", ariaLabel: "Play", onclick: () => this.toggle() });
    const follow = () => {
      if (audio.currentTime >= this.stopAt) audio.pause();
      this.show(audio.currentTime);
      if (!audio.paused) requestAnimationFrame(follow);
    };
    audio.onplay = audio.onpause = () => {
      button.ariaLabel = audio.paused ? "Play" : "Pause";
      if (!audio.paused) follow();
    };
    this.readout = h("span", { className: "readout" });
    const speed = h("select", { ariaLabel: "Speed", onchange: () => (audio.playbackRate = Number(speed.value)) },
      ...[0.75, 1, 1.25, 1.5, 2].map((rate) => h("option", { value: rate, selected: rate === 1 }, `${rate}×`)));
    return h("div", { className: "player" }, audio, button, this.readout, speed,
      h("button", { ariaLabel: "Zoom out", onclick: () => this.timeline.zoom(1 / 3) }, "−"),
      h("button", { ariaLabel: "Zoom in", onclick: () => this.timeline.zoom(3) }, "+"));
  }

  writeTranscript() {
    // Words become elements only near the screen, which keeps a show of many hours quick.
    const nearby = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && entry.target.indices.forEach((i) => this.words(i))),
      { root: this.transcript, rootMargin: "600px" },
    );
    this.sentences = [];
    this.names = [];
    let paragraph = null;
    this.segments.forEach((segment, index) => {
      if (!paragraph || segment.speaker !== paragraph.speaker || segment.start > paragraph.start + 45) {
        const name = h("button", { className: "name", tabIndex: -1, onclick: () => this.choose(segment.speaker) });
        const time = h("button", { className: "time", tabIndex: -1, onclick: () => this.play(segment.start) }, clock(segment.start));
        paragraph = h("div", { className: "paragraph", indices: [], speaker: segment.speaker, start: segment.start },
          h("div", { className: "who" }, segment.speaker && name, time), h("p", { dir: "auto" }));
        this.names.push([segment.speaker, name]);
        this.transcript.append(paragraph);
        nearby.observe(paragraph);
      }
      const sentence = h("span", { className: "sentence", start: segment.start });
      sentence.textContent = segment.text ?? `${clock(segment.start)} to ${clock(segment.end)}.`;
      paragraph.indices.push(index);
      paragraph.lastChild.append(sentence, " ");
      this.sentences.push(sentence);
    });
    if (!this.segments.length) this.transcript.append(h("p", { className: "empty" }, "No words or turns in this result."));
    this.transcript.onclick = ({ target }) => {
      if (target.matches(".word, .sentence") && getSelection().isCollapsed) this.play(target.start);
    };
  }

  /** A segment's word elements. Text that no longer matches its words stays whole. */
  words(index) {
    const [sentence, { text, words = [] }] = [this.sentences[index], this.segments[index]];
    if (!sentence.split) {
      sentence.split = true;
      const parts = [];
      let position = 0;
      for (const word of words) {
        const found = text.indexOf(word.text, position);
        if (found < 0) continue;
        parts.push(text.slice(position, found), h("span", { className: "word", start: word.start }, word.text));
        position = found + word.text.length;
      }
      if (parts.length) sentence.replaceChildren(...parts, text.slice(position));
    }
    return [...sentence.children];
  }

  setSpeakers(speakers) {
    this.speakers = new Map(speakers.map((speaker, n) => [speaker.id, { ...speaker, colour: Viewer.COLOURS[n % 8] }]));
    const fill = (button, speaker) => {
      button.replaceChildren(h("bdi", {}, speaker.name ?? `Unknown ${speaker.id}`));
      if (speaker.best_effort) button.append(h("small", { className: "badge" }, "best effort"));
      button.classList.toggle("unknown", !speaker.name);
      button.style.setProperty("--speaker", speaker.colour);
      const sure = speaker.corrected ? "Set by a person" : speaker.confidence && `${Math.floor(speaker.confidence * 100)}% sure`;
      button.title = [sure, speaker.best_effort].filter(Boolean).join("; ");
      return button;
    };
    for (const [id, button] of this.names) if (this.speakers.has(id)) fill(button, this.speakers.get(id));
    const lanes = [...this.speakers.values()].map((speaker) => ({
      label: fill(h("button", { className: "name", value: speaker.id, onclick: () => this.choose(speaker.id) }), speaker),
      colour: speaker.colour,
      spans: this.turnsOf(speaker.id),
    }));
    const plain = (name, colour, spans) => lanes.push({ label: h("span", { className: "name plain" }, name), colour, spans });
    if (!this.result.turns && this.result.speech) plain("Speech", Viewer.COLOURS[0], this.result.speech);
    if (this.result.music) plain("♪ Music", "#8b93a3", this.result.music);
    this.timeline.setLanes(lanes);
    this.notes.replaceChildren(
      ...(this.result.warnings ?? []).map((warning) => h("p", { className: "note" }, `About the file: ${warning}.`)),
      ...speakers.filter((speaker) => speaker.best_effort).map((speaker) =>
        h("p", { className: "note" }, h("bdi", {}, speaker.name), ` is a best effort: ${speaker.best_effort}.`)));
  }

  turnsOf(id) {
    return (this.result.turns ?? []).filter((turn) => turn.speaker === id);
  }

  choose(id) {
    if (this.onSpeaker) this.onSpeaker(this.speakers.get(id));
    else this.playSpeaker(id);
  }

  /** Plays the speaker's next turn that is long enough to know them by. */
  playSpeaker(id) {
    const turns = this.turnsOf(id);
    const long = turns.some((turn) => turn.end - turn.start > 2) ? turns.filter((turn) => turn.end - turn.start > 2) : turns;
    const turn = long.find((each) => each.start > this.time) ?? long[0];
    if (turn) this.play(turn.start, turn.end);
  }

  seek(time) {
    const within = Math.max(0, Math.min(time, this.result.duration));
    this.audio.currentTime = within;
    this.stopAt = Infinity;
    this.scrolledAt = -Infinity;
    this.show(within);
  }

  play(from, until = Infinity) {
    if (from != null) this.seek(from);
    this.stopAt = until;
    this.audio.play().catch(() => {}); // a missing recording is reported where the source fails
  }

  toggle() {
    if (this.audio.paused) this.play();
    else this.audio.pause();
  }

  show(time) {
    this.time = time;
    this.timeline.setTime(time);
    this.readout.textContent = `${clock(time)} / ${clock(this.result.duration)}`;
    const index = lastBegun(this.segments, time);
    if (index !== this.current) {
      this.sentences[this.current]?.classList.remove("now");
      this.sentences[(this.current = index)]?.classList.add("now");
      if (index >= 0 && performance.now() - this.scrolledAt > 4000) this.reveal(this.sentences[index]);
    }
    const words = index < 0 ? [] : this.words(index);
    const word = words[lastBegun(words, time)];
    if (word === this.word) return;
    this.word?.classList.remove("now");
    (this.word = word)?.classList.add("now");
  }

  reveal(sentence) {
    const [own, frame] = [sentence.getBoundingClientRect(), this.transcript.getBoundingClientRect()];
    if (own.top < frame.top || own.bottom > frame.bottom - 40) sentence.scrollIntoView({ block: "center" });
  }

  onKey(event) {
    if (event.key === " " && !event.target.matches("button, select, input, a")) {
      event.preventDefault();
      return this.toggle();
    }
    const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (!step || !this.transcript.contains(event.target) || event.altKey || event.shiftKey) return;
    event.preventDefault();
    const around = [this.current - 1, this.current, this.current + 1].filter((index) => this.segments[index]);
    const byWord = this.result.segments && (event.key === "ArrowLeft" || event.key === "ArrowRight");
    const stops = around.flatMap((index) => (byWord ? this.words(index) : [this.segments[index]]));
    const at = lastBegun(stops, this.time);
    const next = step > 0 ? stops[at + 1] : stops.findLast((stop) => stop.start < stops[at]?.start);
    if (next) this.seek(next.start);
  }
}
