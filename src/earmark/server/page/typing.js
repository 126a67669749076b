// Typing into a sentence where it stands.

/** Lets the user retype `sentence`, with `word` selected. `onDone` is given the new text, or null if there is none. */
export function typeInto(sentence, word, onDone) {
  const [before, children] = [sentence.textContent, [...sentence.childNodes]];
  const textOf = () => sentence.textContent.replace(/\s+/g, " ").trim();
  const offset = children.slice(0, Math.max(0, children.indexOf(word))).reduce((sum, node) => sum + node.textContent.length, 0);
  const length = word.textContent.length;
  const listening = new AbortController();

  function finish(keep = true) {
    if (listening.signal.aborted) return;
    listening.abort();
    const changed = keep && isChanged();
    Object.assign(sentence, { contentEditable: "inherit", role: null, ariaLabel: null });
    if (changed) sentence.words = [sentence]; // until the server has timed the new ones
    else sentence.replaceChildren(...children);
    getSelection().removeAllRanges();
    onDone(changed ? textOf() : null);
  }

  const isChanged = () => textOf() !== before.replace(/\s+/g, " ").trim();
  const on = (type, listener) => sentence.addEventListener(type, listener, { signal: listening.signal });
  on("blur", () => document.hasFocus() && finish()); // looking something up in another window does not end it
  on("keydown", (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    finish(event.key === "Enter");
  });
  Object.assign(sentence, { textContent: before, contentEditable: "plaintext-only", role: "textbox", ariaLabel: "Sentence", enterKeyHint: "done" });
  sentence.focus({ preventScroll: true });
  getSelection().setBaseAndExtent(sentence.firstChild, offset, sentence.firstChild, offset + length);
  return { finish, isChanged };
}
