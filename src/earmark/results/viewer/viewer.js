// One result: its timeline, its transcript and its player, kept in step.
import { clock, colourOf, counted, fill, h, nameTag } from "./dom.js";
import { Lanes } from "./lanes.js";
import { Player } from "./player.js";
import { Transcript } from "./transcript.js";

const HANDS_OFF = 4000; // milliseconds after the reader scrolls, in which playback does not
const KNOWABLE = 2; // seconds of a turn that are enough to know a voice by

export const lengthOf = (spans) => spans.reduce((sum, span) => sum + span.end - span.start, 0);

export class Viewer {
  /**
   * `onSpeaker(id, paragraph)` answers a click on a name, which otherwise plays that speaker. `onProblem` is told when
   * the audio cannot be heard. The viewer stops when `signal` is aborted.
   */
  constructor(result, { title, facts = [], actions = [], onSpeaker, onProblem, signal }) {
    Object.assign(this, { facts, scrolledAt: -Infinity, onSpeaker: onSpeaker ?? ((id) => this.playSpeaker(id)) });
    this.player = new Player(result.duration, { onTime: (time, jumped) => this.show(time, jumped), onProblem });
    this.lanes = new Lanes(result.duration, (time) => this.quietly(() => this.player.seek(time)));
    this.transcript = new Transcript(result, {
      onPlay: (element) => {
        this.goTo(element);
        this.player.play();
      },
      onName: (paragraph) => this.onSpeaker(paragraph.speaker, paragraph),
    });
    this.summary = h("p", { className: "soft" });
    this.notice = h("div", { className: "note", role: "status" });
    this.notes = h("div", { className: "notes" });
    this.dock = h("div", { className: "dock" }, this.player.element);
    this.element = h("section", { className: "viewer" },
      h("header", { className: "heading" }, h("div", {}, h("h1", {}, h("bdi", {}, title)), this.summary),
        h("div", { className: "row" }, actions)),
      this.notice, this.lanes.element, this.notes, this.transcript.element, this.dock);
    this.update(result);

    addEventListener("keydown", (event) => this.onKey(event), { signal });
    for (const type of ["wheel", "touchmove"]) {
      addEventListener(type, () => (this.scrolledAt = performance.now()), { signal, passive: true });
    }
    signal?.addEventListener("abort", () => {
      this.player.audio.removeAttribute("src");
      this.player.audio.load(); // which stops it, and lets go of its connection
    });
  }

  /** Shows another state of the same recording. */
  update(result) {
    this.result = result;
    this.speakers = new Map((result.speakers ?? []).map((speaker) => [speaker.id, speaker]));
    this.transcript.set(result.segments ?? result.turns ?? [], this.speakers);
    const speakers = [...this.speakers.values()];
    const spoken = lengthOf(result.turns ?? []);
    const voices = speakers.map((speaker) => ({
      label: nameTag("button", speaker, { value: speaker.id, onclick: () => this.onSpeaker(speaker.id) }),
      note: spoken ? `${Math.round((100 * lengthOf(this.turnsOf(speaker.id))) / spoken)}%` : "",
      colour: colourOf(speaker.id),
      spans: this.turnsOf(speaker.id),
    }));
    const plain = (name, colour, spans) => ({ label: h("span", { className: "soft" }, name), colour, spans });
    if (!result.turns && result.speech) voices.push(plain("Speech", colourOf(), result.speech));
    this.lanes.set(result.music?.length ? [...voices, plain("Music", "var(--music)", result.music)] : voices);
    this.player.setOverview(voices);
    const people = speakers.length ? [counted(speakers.length, "speaker")] : [];
    this.summary.textContent = [...this.facts, clock(result.duration), ...people].join(" · ");
    fill(this.notes,
      (result.warnings ?? []).map((warning) => h("p", { className: "note" }, `About the file: ${warning}.`)),
      speakers.filter((speaker) => speaker.best_effort).map((speaker) =>
        h("p", { className: "note" }, h("bdi", {}, speaker.name), ` is a best effort: ${speaker.best_effort}.`)));
    this.quietly(() => this.player.show(this.player.time, false));
  }

  turnsOf(id) {
    return (this.result.turns ?? []).filter((turn) => turn.speaker === id);
  }

  /** Plays the speaker's next turn that is long enough to know them by. */
  playSpeaker(id) {
    const turns = this.turnsOf(id);
    const long = turns.filter((turn) => turn.end - turn.start > KNOWABLE);
    const choice = long.length ? long : turns;
    const turn = choice.find((each) => each.start > this.player.time) ?? choice[0];
    if (turn) this.player.play(turn.start, turn.end);
  }

  /** Moves to a word or a sentence. Its time alone could mean another, where two people talk at once. */
  goTo(element) {
    this.quietly(() => this.player.seek(element.start));
    this.transcript.mark(element.matches(".word") ? element : this.transcript.words(element)[0]);
    this.reveal();
  }

  /** Changes the position without scrolling to it. */
  quietly(change) {
    this.still = true;
    change();
    this.still = false;
  }

  show(time, jumped) {
    this.lanes.show(time);
    const movedOn = this.transcript.show(time);
    if (!this.still && (jumped || (movedOn && performance.now() - this.scrolledAt > HANDS_OFF))) this.reveal();
  }

  reveal() {
    const box = this.transcript.word?.getBoundingClientRect();
    const hidden = box && (box.top < 70 || box.bottom > this.dock.getBoundingClientRect().top - 10);
    if (hidden) this.transcript.word.scrollIntoView({ block: "center" });
  }

  /** Says whether a key is the viewer's, and not that of a field or a dialog. */
  owns({ target, altKey }) {
    return !altKey && !target.isContentEditable && !target.closest("dialog, select, input:not([type=range])");
  }

  onKey(event) {
    if (!this.owns(event) || event.ctrlKey || event.metaKey) return;
    const inText = this.transcript.element.contains(event.target);
    if (event.key === " " && (inText || !event.target.matches("button, a"))) {
      event.preventDefault();
      return this.player.toggle();
    }
    const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (!step || !inText) return;
    event.preventDefault();
    const from = this.transcript.word;
    const to = this.transcript.neighbour(from, step, event.key === "ArrowUp" || event.key === "ArrowDown");
    if (!to) return;
    this.goTo(to);
    this.select(event.shiftKey && (getSelection().isCollapsed ? from : (this.anchor ?? from)), to);
  }

  /** Selects the words from `anchor` to `word`, or with no anchor nothing. */
  select(anchor, word) {
    this.anchor = anchor || null;
    if (!anchor) return getSelection().removeAllRanges();
    const forward = anchor.compareDocumentPosition(word) & Node.DOCUMENT_POSITION_FOLLOWING;
    const [first, last] = forward ? [anchor, word] : [word, anchor];
    getSelection().setBaseAndExtent(first, 0, last, last.childNodes.length);
  }
}
