// Keeps a served page up to date, without losing the reader's place in it.
"use strict";
{
  const PERIOD = 1000;
  const button = document.getElementById("live");
  const AFTER_A_PRESS = 400; // a tap's click comes a little after the finger has left
  let paused = false;
  let heldUntil = 0;

  async function read(address) {
    const response = await fetch(address, { signal: AbortSignal.timeout(30_000) });
    if (response.status >= 500) throw new Error(response.statusText);
    return response.text();
  }

  function replace(old, fresh) {
    const focused = old.contains(document.activeElement) ? document.activeElement : null;
    const boxes = [...old.querySelectorAll(".scrolls")];
    const scrolled = boxes.map((box) => [box.id, box.scrollLeft, box.scrollTop]);
    for (const details of fresh.querySelectorAll("details")) {
      details.open = document.getElementById(details.id)?.open ?? details.open;
    }
    old.replaceWith(fresh);
    for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
    if (focused) {
      const twins = [...fresh.querySelectorAll(focused.localName)];
      const same = (other) =>
        focused.id ? other.id === focused.id : other.outerHTML === focused.outerHTML;
      twins.find(same)?.focus({ preventScroll: true });
    }
  }

  const marked = (page) => [...page.querySelectorAll("[data-live]")].map((part) => `#${part.id}`);

  async function refresh() {
    const main = document.querySelector("main");
    if ((await read("/fingerprint")) === main.dataset.fingerprint) return;
    if (!main.dataset.fingerprint) return location.reload(); // a notice gives way to a whole page
    const page = new DOMParser().parseFromString(await read(location.href), "text/html");
    // A link that is replaced between press and release gets no click.
    if (paused || performance.now() < heldUntil) return;
    // A page with a form marks the parts that may change, so that nothing typed or chosen is lost.
    if (marked(page).join() !== marked(document).join()) return location.assign(location.pathname);
    document.title = page.title;
    main.dataset.fingerprint = page.querySelector("main").dataset.fingerprint;
    for (const part of [...(marked(page).length ? marked(page) : ["main"]), ".top nav"]) {
      replace(document.querySelector(part), page.querySelector(part));
    }
    dispatchEvent(new Event("refreshed"));
  }

  function show(state) {
    button.dataset.state = state;
    button.textContent = { live: "● Live", paused: "‖ Paused", lost: "✕ No connection" }[state];
  }

  async function poll() {
    if (!paused && !document.hidden) {
      const state = await refresh().then(() => "live", () => "lost");
      if (!paused) show(state);
    }
    setTimeout(poll, PERIOD);
  }

  addEventListener("pointerdown", () => (heldUntil = Infinity));
  for (const release of ["pointerup", "pointercancel", "contextmenu"]) {
    addEventListener(release, () => (heldUntil = performance.now() + AFTER_A_PRESS));
  }
  button.hidden = false;
  button.addEventListener("click", () => {
    paused = !paused;
    show(paused ? "paused" : "live");
  });
  setTimeout(poll, PERIOD);
}
