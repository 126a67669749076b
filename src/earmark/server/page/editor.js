// Correcting a transcript. The server makes every edit, one after another, and this shows what it answers.
import { h, icon } from "./viewer/dom.js";
import { api, get } from "./api.js";
import { button, openDialog, tell } from "./dialogs.js";
import { askWhoSpeaks } from "./naming.js";
import { typeInto } from "./typing.js";

const KEYS = [
  ["Space", "Play or pause"], ["← → ↑ ↓", "Move by word or by sentence"], ["Shift + arrows", "Select words"],
  ["Enter", "Correct the sentence, as a double click does. Enter saves, and Escape does not."],
  ["S", "Say who speaks the selection, or this sentence"], ["N", "Go to the next word that the model doubts"], ["Ctrl + Z", "Undo"],
];

export class Editor {
  /** `state` is {result, steps, stamp}, as the server gives it. */
  constructor(job, viewer, state, signal) {
    Object.assign(this, { path: `jobs/${job.id}`, viewer, state, signal, transcript: viewer.transcript, queue: Promise.resolve(), waiting: 0 });
    const tool = (name, label, key, action) => h("button", { title: `${label} (${key})`, onclick: action }, icon(name), label);
    const hasWords = Boolean(state.result.segments);
    this.undoButton = tool("undo", "Undo", "Ctrl+Z", () => this.undo());
    this.status = h("span", { className: "status soft", role: "status" });
    const help = () => openDialog({ title: "Keys", body: h("dl", {}, KEYS.flatMap(([key, job]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, job)])) });
    viewer.dock.prepend(h("div", { className: "tools", onmousedown: (event) => event.preventDefault() }, // which keeps the selection
      hasWords && tool("pencil", "Correct", "Enter", () => this.correct()),
      state.result.turns && tool("person", "Speaker", "S", () => this.assign()),
      hasWords && tool("doubt", "Next doubt", "N", () => this.nextDoubt()),
      this.undoButton, this.status, button("Keys", help, "keys")));
    this.undoButton.disabled = !state.steps;
    this.transcript.element.ondblclick = ({ target }) => target.matches(".word, .sentence") && this.correct(target);
    addEventListener("keydown", (event) => this.onKey(event), { signal });
    addEventListener("beforeunload", (event) => (this.waiting || this.typing?.isChanged()) && event.preventDefault(), { signal });
    signal.addEventListener("abort", () => this.typing?.finish());
  }

  onKey(event) {
    if (!this.viewer.owns(event) || event.shiftKey) return;
    const actions = event.ctrlKey || event.metaKey ? { z: this.undo }
      : this.transcript.element.contains(event.target) ? { enter: this.correct, s: this.assign, n: this.nextDoubt } : {};
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action.call(this);
  }

  /** Does some work once all edits before it have been answered. */
  afterSaving(work) {
    this.typing?.finish();
    return this.inTurn(work);
  }

  async inTurn(work) {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return await done; // a promise of its own, so that a failure which nobody handles is still shown
  }

  /** Resolves to whether anything changed. */
  send(route, body) {
    this.waiting++;
    this.status.textContent = "Saving…";
    return this.inTurn(async () => {
      let saved = false;
      try {
        const before = this.state.steps;
        this.state = await api("POST", `${this.path}/${route}`, body);
        saved = true;
        return this.state.steps !== before;
      } finally {
        this.status.textContent = --this.waiting ? "Saving…" : saved ? "Saved" : "";
        this.draw();
      }
    });
  }

  edit = (change) => this.send("edits", change);
  undo = () => (this.state.steps || this.waiting) && this.send("undo");

  /** Takes in what has changed elsewhere, such as a name. */
  refresh() {
    return this.inTurn(async () => {
      this.state = (await get(`${this.path}/edits?unless=${this.state.stamp}`, this.signal)) ?? this.state;
      this.draw();
    });
  }

  /** The transcript is not redrawn under someone who is typing, nor over text that is still being saved. */
  draw() {
    this.undoButton.disabled = !this.state.steps;
    if (this.typing || this.waiting || this.viewer.result === this.state.result) return;
    this.viewer.update(this.state.result);
    if (document.activeElement === document.body) this.focus();
  }

  focus() {
    this.transcript.element.focus({ preventScroll: true });
  }

  /** Gives the selected words, or else those of the current sentence. */
  chosenWords() {
    const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
    const isIn = ({ firstChild: text }) => text && range.comparePoint(text, text.length) >= 0 && range.comparePoint(text, 0) <= 0
      && !(range.endContainer === text && range.endOffset === 0) && !(range.startContainer === text && range.startOffset === text.length);
    const touched = range ? this.transcript.sentences.filter((each) => range.intersectsNode(each)) : [];
    const words = touched.flatMap((each) => this.transcript.words(each)).filter(isIn);
    const sentence = this.transcript.sentence ?? this.transcript.sentences[0];
    return words.length ? { words, what: "selection" } : { words: sentence ? this.transcript.words(sentence) : [], what: "sentence" };
  }

  correct(word) {
    if (this.typing) return word || this.typing.finish();
    const { words, what } = this.chosenWords();
    word ??= (what === "sentence" && this.transcript.word) || words[0];
    const sentence = word?.closest(".sentence");
    if (sentence?.segment.text == null) return;
    this.viewer.player.audio.pause();
    this.viewer.goTo(word);
    this.typing = typeInto(sentence, word, (text) => {
      this.typing = null;
      if (!document.activeElement.matches("button, a, input, select")) this.focus();
      if (text === null) this.draw();
      else this.saveText(sentence, text);
    });
  }

  /** Text that cannot be saved is handed back in a dialog, so that it is not lost. */
  saveText(sentence, text) {
    const change = { kind: "text", start: sentence.start, was: sentence.segment.text, text };
    sentence.segment = { ...sentence.segment, text }; // it may be corrected again before the server answers
    sentence.closest(".paragraph").key = null; // so that the answer redraws it, whatever that is
    this.edit(change).catch((error) => {
      const typed = h("textarea", { value: text, rows: 4, ariaLabel: "Your text", dir: "auto" });
      const { attempt } = openDialog({
        title: "This correction is not saved", body: typed, yes: "Try again",
        submit: () => this.edit({ ...change, text: typed.value }),
        onClose: () => this.refresh().finally(() => this.viewer.update(this.state.result)),
      });
      attempt(() => Promise.reject(error));
    });
  }

  assign() {
    this.typing?.finish();
    const { words, what } = this.chosenWords();
    if (!words.length || !this.state.result.turns) return;
    const [start, end] = [words[0].start, Math.max(...words.map((word) => word.end))];
    const quote = words.map((word) => word.textContent).join(" ");
    const [first, ...others] = new Set(words.map((word) => word.closest(".sentence").segment.speaker));
    this.chooseSpeaker(first, { start, end, what, quote, mixed: others.length > 0 });
  }

  /** Asks who a speaker is or, with a `part` of what they say, who says that. */
  chooseSpeaker(id, part) {
    askWhoSpeaks(this, id, part && { what: "paragraph", ...part });
  }

  nextDoubt() {
    const { sentences, word: current } = this.transcript;
    const at = Math.max(0, sentences.indexOf(this.transcript.sentence));
    const isLater = (word) => !current || current.compareDocumentPosition(word) & Node.DOCUMENT_POSITION_FOLLOWING;
    const hasDoubt = ({ segment }) => segment.words?.some((word) => this.transcript.doubts(word, segment));
    for (const sentence of sentences.slice(at).filter(hasDoubt)) {
      const found = this.transcript.words(sentence).find((word) => word.matches(".doubtful") && isLater(word));
      if (!found) continue;
      this.focus();
      return this.viewer.goTo(found);
    }
    tell("The model doubts no word after this one.");
  }
}
