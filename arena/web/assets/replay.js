// The replay viewer. Bots' text only ever goes into text nodes.
"use strict";
{
  const game = JSON.parse($("game").textContent);
  const LAST = game.events.length;
  const MOVE_TIME = 900;
  const SIGNS = { fault: "✕", penalty: "!", call: "①", reshuffle: "↻" }; // the most important first

  let move = 0;
  let viewer = null;
  let sentences = [];
  let player = null;
  let addressTimer = null;
  let focusByPointer = false;

  const sees = (seat) => viewer === null || viewer === seat;

  function drawRemarks(event) {
    const remarks = (event?.printed ?? []).map(([seat, text]) => [seat, "printed", text]);
    if (event?.detail) remarks.unshift([event.seat, "failed", event.detail]);
    $("remarks")?.replaceChildren(
      ...remarks
        .filter(([seat]) => sees(seat))
        .map(([seat, verb, text]) => {
          const heading = element("h3", "", `${game.names[seat]} ${verb}:`);
          return element("section", verb, heading, element("pre", "", text));
        }),
    );
    $("to-remarks").hidden = !$("remarks")?.children.length;
  }

  function drawLog() {
    sentences = ["The cards are dealt", ...describeAll(game, viewer)];
    const log = document.createDocumentFragment();
    sentences.forEach((line, number) => {
      const event = game.events[number - 1];
      const moment = event && momentOf(event);
      const printed = event?.printed?.some(([seat]) => sees(seat)) ? " ✎" : "";
      const text = element("span", "", `${moment ? SIGNS[moment] + " " : ""}${line}${printed}`);
      const link = element("a", "", element("small", "", number), text);
      link.href = addressOf(number);
      link.dataset.move = number;
      link.tabIndex = -1; // the arrow keys reach every move, without a thousand tab stops
      log.append(element("li", moment ?? event?.type ?? "trick", link));
    });
    $("log").replaceChildren(log);
  }

  function followLog() {
    const log = $("log");
    log.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const line = log.children[move];
    line.setAttribute("aria-current", "step");
    log.scrollTop = line.offsetTop - log.clientHeight / 2;
  }

  function draw() {
    drawTable(game, move, viewer);
    drawRemarks(game.events[move - 1]);
    followLog();
    $("caption").textContent = `${sentences[move]}. ${move === LAST ? game.ending : ""}`.trim();
    $("scrub").value = move;
    $("permalink").textContent = `Move ${move} of ${LAST}`;
    $("permalink").href = addressOf(move);
    $("permalink").dataset.move = move;
  }

  // Each seat keeps room for its largest hand, so that the table never jumps during a game.
  function reserveRoom() {
    largestHands(game).forEach((size, seat) => {
      const hand = drawHand(seat, Array(size).fill(null));
      hand.style.minHeight = "";
      hand.style.minHeight = `${hand.offsetHeight}px`;
    });
  }

  // Makes the table as large as possible while its controls stay on the screen.
  function fitTable() {
    for (let scale = 1.25; scale > 0.7; scale -= 0.05) {
      $("table").style.setProperty("--scale", scale);
      reserveRoom();
      const bottom = $("table").getBoundingClientRect().bottom + scrollY + $("dock").offsetHeight;
      if (bottom + 6 < innerHeight) break;
    }
  }

  // Where signs would overlap, the most important event keeps its sign and the others become dots.
  function drawMarks() {
    const moments = game.events.map(momentOf);
    const apart = (LAST * 1.1 * $("marks").offsetHeight) / $("marks").offsetWidth;
    const signed = [];
    const marks = [];
    for (const [kind, sign] of Object.entries(SIGNS)) {
      moments.forEach((moment, index) => {
        if (moment !== kind) return;
        const fits = signed.every((other) => Math.abs(other - index) >= apart);
        if (fits) signed.push(index);
        const mark = fits ? element("span", kind, sign) : element("i", kind);
        mark.title = `${index + 1}: ${sentences[index + 1]}`;
        mark.style.left = `${((index + 1) / LAST) * 100}%`;
        mark.dataset.move = index + 1;
        marks.push(mark);
      });
    }
    $("marks").replaceChildren(...marks);
  }

  function addressOf(number) {
    return `#move=${number}${viewer === null ? "" : `&seat=${viewer}`}`;
  }

  function goTo(number) {
    const earlier = move;
    move = Math.max(0, Math.min(LAST, number));
    draw();
    if (move === earlier + 1) fly(game.events[earlier], Math.min(300, MOVE_TIME / $("speed").value));
    // Browsers limit how often the address may change, and scrubbing would pass that limit.
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, "", addressOf(move)), 150);
  }

  function pause() {
    clearTimeout(player);
    player = null;
    $("play").textContent = "Play";
  }

  function playOn() {
    goTo(move === LAST ? 0 : move + 1);
    if (move === LAST) return pause();
    const quick = game.events[move]?.type === "draw" && game.events[move - 1]?.type === "draw";
    player = setTimeout(playOn, (quick ? MOVE_TIME / 2 : MOVE_TIME) / $("speed").value);
    $("play").textContent = "Pause";
  }

  const playOrPause = () => (player === null ? playOn() : pause());

  function jump(number) {
    pause();
    goTo(number);
  }

  function nextTrick(direction) {
    let number = move + direction;
    while (number > 0 && number < LAST && game.events[number - 1].type !== "trick") {
      number += direction;
    }
    return number;
  }

  function viewFrom(text) {
    viewer = /^\d$/.test(text) && Number(text) < seats.length ? Number(text) : null;
    $("view").value = viewer ?? "";
    drawLog();
    draw();
    fitTable();
    drawMarks();
    goTo(move);
  }

  // On a narrow screen the output lies below the table, where it would go unnoticed.
  const showRemarks = () => $("remarks").scrollIntoView({ block: "center" });

  function followAddress() {
    const asked = new URLSearchParams(location.hash.slice(1));
    if (location.hash === "#main" && $("log").children.length) return; // the skip link
    const seat = asked.get("seat") ?? "";
    if (seat !== $("view").value || !$("log").children.length) viewFrom(seat);
    jump(Number.parseInt(asked.get("move"), 10) || 0);
    if (game.events[move - 1]?.detail && $("to-remarks").offsetParent) showRemarks();
  }

  function onKey(press) {
    const { key, target, shiftKey } = press;
    if (key === "Tab") focusByPointer = false;
    // Space belongs to a control only for someone who came to it by keyboard.
    const ownKey = key === " " && !focusByPointer && target.matches("button, select");
    if (ownKey || press.altKey || press.ctrlKey || press.metaKey) return;
    if (key === "ArrowRight") jump(shiftKey ? nextTrick(1) : move + 1);
    else if (key === "ArrowLeft") jump(shiftKey ? nextTrick(-1) : move - 1);
    else if (key === "Home") jump(0);
    else if (key === "End") jump(LAST);
    else if (key === " ") playOrPause();
    else if (/^[aA]$/.test(key) || (/^\d$/.test(key) && Number(key) < seats.length)) viewFrom(key);
    else return;
    press.preventDefault();
    if (focusByPointer) target.blur(); // or a Firefox drop-down list would also take the key
  }

  // Following such a link would add a step to the browser's history for every move.
  function onClick(click) {
    const link = click.target.closest("[data-move]");
    if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    jump(Number(link.dataset.move));
  }

  $("to-remarks").addEventListener("click", showRemarks);
  $("first").addEventListener("click", () => jump(0));
  $("back").addEventListener("click", () => jump(move - 1));
  $("play").addEventListener("click", playOrPause);
  $("next").addEventListener("click", () => jump(move + 1));
  $("last").addEventListener("click", () => jump(LAST));
  $("scrub").addEventListener("input", () => jump(Number($("scrub").value)));
  $("view").addEventListener("change", () => viewFrom($("view").value));
  addEventListener("click", onClick);
  addEventListener("pointerdown", () => (focusByPointer = true));
  addEventListener("keydown", onKey);
  addEventListener("hashchange", followAddress);
  addEventListener("resize", () => {
    fitTable();
    drawMarks();
    draw();
  });
  followAddress();
}
