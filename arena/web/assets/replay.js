// The replay viewer. Bots' text only ever goes into text nodes.
"use strict";
{
  const $ = (id) => document.getElementById(id);
  const game = JSON.parse($("game").textContent);
  const seats = [...document.querySelectorAll(".seat")];
  const LAST = game.events.length;
  const MOVE_TIME = 900;
  const SIGNS = { fault: "✕", penalty: "!", call: "①", reshuffle: "↻" }; // the weightiest first
  const calm = matchMedia("(prefers-reduced-motion: reduce)");

  let move = 0;
  let viewer = null;
  let player = null;
  let addressTimer = null;
  let focusByPointer = false;

  const nameAt = (seat) => seats[seat].querySelector(".name").textContent;
  const sees = (seat) => viewer === null || viewer === seat;

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
  }

  // A card that is null lies face down.
  function cardElement(card) {
    if (card === null) return element("span", "card back");
    const joker = card === "JK";
    const [rank, sign] = joker ? ["JK", "★"] : [rankOf(card), signOf(card)];
    const corner = element("span", "corner", element("b", "", rank), sign);
    const made = element("span", `card ${joker ? "joker" : SUITS[card[1]][1]}`, corner);
    made.append(element("span", "pip", sign));
    made.dataset.card = card;
    made.setAttribute("role", "img");
    made.setAttribute("aria-label", joker ? "joker" : `${rank} of ${SUITS[card[1]][1]}`);
    return made;
  }

  function saying(position, event, seat) {
    if (move === LAST && game.winners.includes(seat)) {
      const alone = game.winners.length === 1;
      return ["winner", alone ? `★ ${game.saysStop ? "“Stop!” " : ""}Winner` : "= Tie"];
    }
    if (position.gone.has(seat)) return ["fault", "✕ Fault"];
    if (event?.seat === seat && event.type === "penalty") return ["penalty", "! Missed call"];
    if (position.takenBy === seat) return ["trick", "Takes the trick"];
    if (position.hands[seat].length === 1) {
      const played = game.events.slice(0, move).findLast((e) => e.type === "play" && e.seat === seat);
      if (played?.announce) return ["call", "“Page One!”"];
      if (played) return ["penalty", "! No call"];
    }
    return ["", ""];
  }

  function drawHand(seat, cards) {
    const hand = seats[seat].querySelector(".hand");
    hand.style.setProperty("--cards", cards.length);
    hand.replaceChildren(...cards.map(cardElement));
    return hand;
  }

  function drawSeat(position, event, seat) {
    const cards = position.hands[seat];
    const hand = drawHand(seat, sees(seat) ? cards : cards.map(() => null));
    if (event?.type === "draw" && event.seat === seat) {
      hand.children[sees(seat) ? cards.indexOf(event.card) : cards.length - 1].classList.add("new");
    }
    const box = seats[seat];
    box.dataset.place = (seat - (viewer ?? 0) + seats.length) % seats.length;
    box.classList.toggle("acting", event?.seat === seat);
    box.classList.toggle("gone", position.gone.has(seat));
    const unit = element("span", "unit", cards.length === 1 ? " card" : " cards");
    box.querySelector(".count").replaceChildren(cards.length, unit);
    const says = box.querySelector(".says");
    [says.dataset.kind, says.textContent] = saying(position, event, seat);
  }

  function drawPile(id, name, size, top) {
    $(id).querySelector(".pile").replaceChildren(...(size ? [cardElement(top)] : []));
    $(id).querySelector("figcaption").textContent = `${name} ${size}`;
  }

  function drawMiddle(position, event) {
    drawPile("stock", event?.type === "reshuffle" ? "↻ Stock" : "Stock", position.stock, null);
    drawPile("discards", "Discards", position.discards.length, position.discards.at(-1));
    $("trick").replaceChildren(
      ...position.trick.map(({ seat, card }) => {
        const outcome = position.takenBy === null ? "" : position.takenBy === seat ? "best" : "beaten";
        const who = seat === null ? ["Upcard"] : [element("b", "number", seat), nameAt(seat)];
        const owner = element("figcaption", "", ...who);
        return element("figure", outcome, cardElement(card), owner);
      }),
    );
  }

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
  }

  function drawLog() {
    const lines = ["The cards are dealt", ...game.events.map((e) => describe(game, e, viewer))];
    const log = document.createDocumentFragment();
    lines.forEach((line, number) => {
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
    const position = positionAfter(game, move);
    const event = game.events[move - 1];
    seats.forEach((_, seat) => drawSeat(position, event, seat));
    drawMiddle(position, event);
    drawRemarks(event);
    followLog();
    const said = event ? describe(game, event, viewer) : "The cards are dealt";
    $("caption").textContent = move === LAST ? `${said}. ${game.ending}.` : `${said}.`;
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

  // The table is as large as leaves its controls on the screen.
  function fitTable() {
    for (let scale = 1.25; scale > 0.7; scale -= 0.05) {
      $("table").style.setProperty("--scale", scale);
      reserveRoom();
      const bottom = $("table").getBoundingClientRect().bottom + scrollY + $("dock").offsetHeight;
      if (bottom + 6 < innerHeight) break;
    }
  }

  // Where signs would overlap, the weightiest keeps its sign and the others become dots.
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
        mark.title = `${index + 1}: ${describe(game, game.events[index], null)}`;
        mark.style.left = `${((index + 1) / LAST) * 100}%`;
        mark.dataset.move = index + 1;
        marks.push(mark);
      });
    }
    $("marks").replaceChildren(...marks);
  }

  function fly(event) {
    const seat = seats[event.seat];
    const [from, card] = {
      play: [seat?.querySelector(".hand"), $("trick").lastChild?.firstChild],
      draw: [$("stock").querySelector(".pile"), seat?.querySelector(".new")],
      reshuffle: [$("discards").querySelector(".pile"), $("stock").querySelector(".card")],
    }[event.type] ?? [];
    if (!card || calm.matches) return;
    const [start, end] = [from, card].map((box) => box.getBoundingClientRect());
    const across = start.x + start.width / 2 - end.x - end.width / 2;
    card.animate(
      { translate: [`${across}px ${start.y - end.y}px`, "0 0"] },
      { duration: Math.min(300, MOVE_TIME / $("speed").value), easing: "ease-out" },
    );
  }

  function addressOf(number) {
    return `#move=${number}${viewer === null ? "" : `&seat=${viewer}`}`;
  }

  function goTo(number) {
    const earlier = move;
    move = Math.max(0, Math.min(LAST, number));
    draw();
    if (move === earlier + 1) fly(game.events[earlier]);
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

  function followAddress() {
    const asked = new URLSearchParams(location.hash.slice(1));
    if (location.hash === "#main" && $("log").children.length) return; // the skip link
    const seat = asked.get("seat") ?? "";
    if (seat !== $("view").value || !$("log").children.length) viewFrom(seat);
    jump(Number.parseInt(asked.get("move"), 10) || 0);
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
    if (focusByPointer) target.blur(); // Firefox's lists act on a key even so
  }

  // Following such a link would add a step to the browser's history for every move.
  function onClick(click) {
    const link = click.target.closest("[data-move]");
    if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    jump(Number(link.dataset.move));
  }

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
