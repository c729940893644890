// Keeps a served page up to date, without losing the reader's place, focus or selection.
"use strict";
{
  const PERIOD = 1000;
  const AFTER_A_PRESS = 400; // a tap's click comes a little after the finger has left
  const AROUND_THE_PAGE = [".brand", ".top nav", "#banner"];
  const button = document.getElementById("live"); // absent on pages whose content stays as it is
  const lastSeen = new Map(); // each part's HTML as the server last sent it
  let paused = false;
  let heldUntil = 0;

  async function read(address) {
    const response = await fetch(address, { signal: AbortSignal.timeout(30_000) });
    if (response.status >= 500) throw new Error(response.statusText);
    return response.text();
  }

  // Finds the same control in the new content. It has to lie in the same section, such as the
  // same upload, or a key press could act on another one.
  function twinOf(focused, fresh) {
    const home = focused.closest("[id]");
    const inside = home && home.id !== fresh.id;
    const section = inside ? fresh.querySelector(`#${CSS.escape(home.id)}`) : fresh;
    if (home === focused || !section) return section;
    const others = [...section.querySelectorAll(focused.localName)];
    const alike = others.filter((other) => other.outerHTML === focused.outerHTML);
    return alike[0] ?? (others.length === 1 ? others[0] : null);
  }

  function replace(old, fresh) {
    const focused = old.contains(document.activeElement) ? document.activeElement : null;
    const twin = focused && twinOf(focused, fresh);
    const boxes = [...old.querySelectorAll(".scrolls")];
    const scrolled = boxes.map((box) => [box.id, box.scrollLeft, box.scrollTop]);
    for (const details of fresh.querySelectorAll("details")) {
      details.open = document.getElementById(details.id)?.open ?? details.open;
    }
    old.replaceWith(fresh);
    for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
    twin?.focus({ preventScroll: true });
  }

  const marked = (page) => [...page.querySelectorAll("[data-live]")].map((part) => `#${part.id}`);
  const ownerOf = (page) => page.querySelector("[data-owner]")?.dataset.owner;
  const hasSelection = (part) => !getSelection().isCollapsed && getSelection().containsNode(part, true);

  async function refresh() {
    const shown = document.querySelector("main").dataset.fingerprint;
    const latest = await read("/fingerprint");
    if (latest === shown) return;
    // The part before the colon identifies the privacy settings, and the rest the results.
    const [privacy, results] = shown.split(":");
    if (latest.split(":")[0] !== privacy || (button && !results)) return location.reload();
    if (!button) return;
    const page = new DOMParser().parseFromString(await read(location.href), "text/html");
    // A link that is replaced between press and release gets no click.
    if (paused || performance.now() < heldUntil) return;
    // Someone else has signed in, in another tab. This page must not mix their data with its own.
    if (ownerOf(page) && ownerOf(document) && ownerOf(page) !== ownerOf(document)) return;
    // A page with a form marks the parts that may change, so that nothing typed or chosen is lost.
    if (marked(page).join() !== marked(document).join()) return location.assign(location.pathname);
    document.title = page.title;
    let fingerprint = page.querySelector("main").dataset.fingerprint;
    for (const part of [...(marked(page).length ? marked(page) : ["main"]), ...AROUND_THE_PAGE]) {
      const [old, fresh] = [document, page].map((whole) => whole.querySelector(part));
      if (!old || !fresh || lastSeen.get(part) === fresh.outerHTML) continue;
      if (hasSelection(old)) {
        fingerprint = shown; // so that this part is tried again
      } else {
        lastSeen.set(part, fresh.outerHTML);
        replace(old, fresh);
      }
    }
    document.querySelector("main").dataset.fingerprint = fingerprint;
    dispatchEvent(new Event("refreshed"));
  }

  function show(state) {
    if (!button) return;
    button.dataset.state = state;
    button.textContent = { live: "● Live", paused: "‖ Paused", lost: "✕ No connection" }[state];
  }

  async function poll() {
    if (!paused && !document.hidden) {
      const state = await refresh().then(() => "live", () => "lost");
      if (!paused) show(state);
    }
    setTimeout(poll, button ? PERIOD : 3 * PERIOD);
  }

  addEventListener("pointerdown", () => (heldUntil = Infinity));
  for (const release of ["pointerup", "pointercancel", "contextmenu"]) {
    addEventListener(release, () => (heldUntil = performance.now() + AFTER_A_PRESS));
  }
  // The result of a form must appear, even if the reader had paused the updates.
  addEventListener("sent", () => (paused = false));
  if (button) {
    button.hidden = false;
    button.addEventListener("click", () => {
      paused = !paused;
      show(paused ? "paused" : "live");
    });
  }
  setTimeout(poll, PERIOD);
}
