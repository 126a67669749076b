// The transcript: paragraphs of sentences, whose words become elements only near the screen.
import { clock, fill, h, lastBegun, nameTag, reconcile } from "./dom.js";

const LONGEST_PARAGRAPH = 45; // seconds
const DOUBTFUL = { parakeet: 0.8, whisper: 0.5 }; // the probabilities under which about half of their words are wrong

export class Transcript {
  /** `onPlay` is given a word or a sentence. `onName` is given the paragraph whose name was clicked: {start, end, speaker, quote}. */
  constructor({ language, models = {} }, { onPlay, onName }) {
    Object.assign(this, { models, onPlay, onName, sentences: [] });
    this.element = h("div", { className: "transcript", tabIndex: 0, role: "group", lang: language ?? "" });
    this.element.ariaLabel = "Transcript. Arrow keys move by sentence and by word, and space plays.";
    this.element.onclick = ({ target }) => {
      if (target.matches(".word, .sentence") && !target.isContentEditable && getSelection().isCollapsed) onPlay(target);
    };
    this.nearby = new IntersectionObserver((entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        this.nearby.unobserve(target);
        target.sentences.forEach((each) => this.words(each));
      }
    }, { rootMargin: "800px" });
  }

  /** Shows these segments. Paragraphs that have not changed keep their elements, so that an edit is quick. */
  set(segments, speakers) {
    const runs = [];
    for (const segment of segments) {
      const first = runs.at(-1)?.[0];
      if (first && first.speaker === segment.speaker && segment.start <= first.start + LONGEST_PARAGRAPH) runs.at(-1).push(segment);
      else runs.push([segment]);
    }
    const speakerOf = (run) => speakers.get(run[0].speaker);
    const paragraphs = reconcile(this.element, runs, (run) => [speakerOf(run), run], (run) => this.paragraph(run, speakerOf(run)));
    this.sentences = paragraphs.flatMap((paragraph) => paragraph.sentences);
  }

  paragraph(run, speaker) {
    const span = { start: run[0].start, end: run.at(-1).end, speaker: run[0].speaker, quote: run[0].text };
    const sentences = run.map((segment) => h("span", { className: "sentence", segment, start: segment.start, end: segment.end },
      segment.text ?? `${clock(segment.start)} to ${clock(segment.end)}.`));
    const paragraph = h("div", { className: "paragraph", sentences },
      h("div", { className: "who" },
        speaker && nameTag("button", speaker, { tabIndex: -1, onclick: () => this.onName(span) }),
        h("button", { className: "time", tabIndex: -1, onclick: () => this.onPlay(sentences[0]) }, clock(span.start))),
      h("p", { dir: "auto" }, sentences.flatMap((sentence) => [sentence, " "])));
    this.nearby.observe(paragraph);
    return paragraph;
  }

  doubts(word, { language }) {
    return word.probability < (DOUBTFUL[this.models[`words:${language}`] ?? this.models.words] ?? DOUBTFUL.whisper);
  }

  /** Gives a sentence's word elements, or the sentence itself if it has no timed words. */
  words(sentence) {
    if (!sentence.words) {
      const { text, words = [] } = sentence.segment;
      const parts = [];
      let position = 0;
      for (const word of words) {
        const found = text.indexOf(word.text, position);
        if (found < 0) continue;
        const className = this.doubts(word, sentence.segment) ? "word doubtful" : "word";
        parts.push(text.slice(position, found), h("span", { className, start: word.start, end: word.end }, word.text));
        position = found + word.text.length;
      }
      if (parts.length) fill(sentence, parts, text.slice(position));
      sentence.words = parts.length ? [...sentence.children] : [sentence];
    }
    return sentence.words;
  }

  /** Marks the word at `time`, and says whether that is in another sentence than before. */
  show(time) {
    const sentence = this.sentences[lastBegun(this.sentences, time)];
    const words = sentence ? this.words(sentence) : [];
    const movedOn = sentence !== this.sentence;
    this.mark(words[Math.max(0, lastBegun(words, time))]);
    return movedOn;
  }

  mark(word) {
    if (word === this.word) return;
    for (const each of [this.sentence, this.word]) each?.classList.remove("now");
    Object.assign(this, { word, sentence: word?.closest(".sentence") });
    for (const each of [this.sentence, this.word]) each?.classList.add("now");
  }

  /** Gives the word one step before or after `from`, or the first word of the sentence before or after its own. */
  neighbour(from, step, bySentence) {
    const own = from?.closest(".sentence");
    const within = own && !bySentence && this.words(own)[this.words(own).indexOf(from) + step];
    const sentence = this.sentences[this.sentences.indexOf(own) + step];
    return within || (sentence && this.words(sentence).at(step < 0 && !bySentence ? -1 : 0));
  }
}
