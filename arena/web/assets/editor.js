// The editor on "My bot". It numbers the lines, helps with indentation, marks the line of an error,
// and saves the draft on the server as it is typed. Without this script the forms still work.
"use strict";
{
  const $ = (id) => document.getElementById(id);
  const form = $("editor");
  const code = form.elements.source;
  const INDENT = "    ";
  const SAVE_AFTER = 500;
  const backupKey = `draft-${form.dataset.owner}`; // holds only what the server does not have yet
  let saveTimer = null;
  let sent = code.value; // the text that the shown results are about
  let tabLeaves = false;
  let busy = false;
  let awaited = false; // whether a result is to be scrolled into view when it arrives

  function drawGutter() {
    const error = code.value === sent ? Number($("outcome").dataset.errorLine) : 0;
    const lines = Array.from(code.value.split("\n"), (_, index) => {
      const line = document.createElement("div");
      line.textContent = index + 1;
      if (index + 1 === error) line.className = "error";
      return line;
    });
    $("gutter").replaceChildren(...lines);
    $("gutter").scrollTop = code.scrollTop;
  }

  function keepBackup(text) {
    try {
      if (text === null) localStorage.removeItem(backupKey);
      else localStorage.setItem(backupKey, text);
    } catch {
      // Storage is switched off or full. The server's copy is all that there is.
    }
  }

  async function post(address, fields) {
    const headers = { Accept: "application/json" };
    try {
      const response = await fetch(address, { method: "POST", body: fields, headers });
      if (response.ok) return "";
      if (response.status === 413) return "The file is larger than this contest allows.";
      return (await response.json()).error;
    } catch {
      return "The server did not answer. Your code is still here, so try again in a moment.";
    }
  }

  async function save() {
    const text = code.value;
    const problem = await post("/me/draft", new FormData(form));
    if (code.value !== text) return;
    $("saved").textContent = problem ? "Saved in this browser only" : "Saved";
    if (problem) saveTimer = setTimeout(save, 10 * SAVE_AFTER);
    else keepBackup(null);
  }

  function edited() {
    keepBackup(code.value);
    $("saved").textContent = "Saving…";
    clearTimeout(saveTimer);
    saveTimer = setTimeout(save, SAVE_AFTER);
    drawGutter();
  }

  // Replaces a part of the text in a way that Ctrl-Z can undo.
  function replaceRange(start, end, text) {
    code.setSelectionRange(start, end);
    if (!document.execCommand(text ? "insertText" : "delete", false, text)) {
      code.setRangeText(text, start, end, "end");
      edited();
    }
  }

  function onKey(press) {
    const { key, shiftKey } = press;
    const { value, selectionStart: start, selectionEnd: end } = code;
    const lineStart = start ? value.lastIndexOf("\n", start - 1) + 1 : 0;
    const before = value.slice(lineStart, start);
    const leaves = tabLeaves;
    tabLeaves = key === "Escape" || (leaves && key === "Shift");
    if (press.isComposing || press.ctrlKey || press.metaKey || press.altKey) return;
    if (key === "Tab" && !leaves && start === end && !shiftKey) {
      replaceRange(start, end, INDENT.slice(before.length % INDENT.length));
    } else if (key === "Tab" && !leaves) {
      const last = value.indexOf("\n", Math.max(start, end - 1));
      const lines = value.slice(lineStart, last < 0 ? value.length : last);
      const shifted = shiftKey ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^/gm, INDENT);
      if (shifted !== lines) replaceRange(lineStart, lineStart + lines.length, shifted);
      if (start !== end) code.setSelectionRange(lineStart, lineStart + shifted.length);
    } else if (key === "Enter") {
      const deeper = before.trimEnd().endsWith(":") ? INDENT : "";
      replaceRange(start, end, `\n${before.match(/^[ \t]*/)[0]}${deeper}`);
    } else if (key === "Backspace" && start === end && /^( {4})+$/.test(before)) {
      replaceRange(start - INDENT.length, end, "");
    } else return;
    press.preventDefault();
  }

  async function send(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const sending = event.target;
    const [text, shownBefore] = [code.value, $("outcome")];
    const fields = new FormData(sending, event.submitter);
    const tooLarge = sending.elements.file?.files[0]?.size > sending.dataset.megabytes * 2 ** 20;
    const problem = tooLarge
      ? `The file is too large. The limit is ${sending.dataset.megabytes} MB.`
      : await post("/me", fields);
    busy = false;
    $("problem").textContent = problem;
    $("problem").hidden = !problem;
    if (!problem) {
      sent = sending === form ? text : null;
      if (shownBefore === $("outcome")) delete $("outcome").dataset.errorLine;
      awaited = true;
      dispatchEvent(new Event("sent"));
      drawGutter();
      if (sending !== form) sending.reset();
    }
    $("results").scrollIntoView({ block: "nearest" });
  }

  function showResult() {
    drawGutter();
    if (!awaited) return;
    $("results").scrollIntoView({ block: "nearest" });
    const marked = $("gutter").querySelector(".error");
    if (marked) code.scrollTop = marked.offsetTop - code.clientHeight / 2;
  }

  try {
    const backup = localStorage.getItem(backupKey);
    if (backup !== null && backup !== code.value) {
      code.value = backup;
      edited();
    }
  } catch {
    // There is no storage, and so no backup.
  }
  code.addEventListener("input", edited);
  code.addEventListener("keydown", onKey);
  code.addEventListener("scroll", () => ($("gutter").scrollTop = code.scrollTop));
  form.addEventListener("submit", send);
  $("upload").addEventListener("submit", send);
  addEventListener("refreshed", showResult);
  for (const action of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(action, () => (awaited = false), { passive: true });
  }
  drawGutter();
}
