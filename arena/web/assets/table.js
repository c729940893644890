// Draws the card table, for a replay and for playing a hand. Bots' text only goes into text nodes.
"use strict";

const $ = (id) => document.getElementById(id);
const seats = [...document.querySelectorAll(".seat")];
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const nameAt = (seat) => seats[seat].querySelector(".name").textContent;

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

function saying(game, move, position, seat) {
  const event = game.events[move - 1];
  if (move === game.events.length && game.winners.includes(seat)) {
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

function drawSeat(game, move, position, seat, viewer) {
  const event = game.events[move - 1];
  const cards = position.hands[seat];
  const visible = viewer === null || viewer === seat;
  const hand = drawHand(seat, visible ? cards : cards.map(() => null));
  if (event?.type === "draw" && event.seat === seat) {
    hand.children[visible ? cards.indexOf(event.card) : cards.length - 1].classList.add("new");
  }
  const box = seats[seat];
  box.dataset.place = (seat - (viewer ?? 0) + seats.length) % seats.length;
  box.classList.toggle("acting", event?.seat === seat);
  box.classList.toggle("gone", position.gone.has(seat));
  const unit = element("span", "unit", cards.length === 1 ? " card" : " cards");
  box.querySelector(".count").replaceChildren(cards.length, unit);
  const says = box.querySelector(".says");
  [says.dataset.kind, says.textContent] = saying(game, move, position, seat);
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
  const suit = suitToFollow(position);
  $("to-follow").textContent = suit ? `Suit to follow: ${signOf(` ${suit}`)} ${SUITS[suit][1]}` : "";
}

// Draws the table after so many moves. `viewer` is the seat whose view is shown, or null for all.
function drawTable(game, move, viewer) {
  const position = positionAfter(game, move);
  seats.forEach((_, seat) => drawSeat(game, move, position, seat, viewer));
  drawMiddle(position, game.events[move - 1]);
}

// Lets the card of an event fly to its place.
function fly(event, duration) {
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
    { duration, easing: "ease-out" },
  );
}
