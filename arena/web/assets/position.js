// Works out where the cards are after each move, and describes each move in words. The rules were
// applied when the game was played, so this code only follows the game's events.
"use strict";

const RANKS = "23456789TJQKA";
const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };

const rankOf = (card) => (card[0] === "T" ? "10" : card[0]);
// The selector asks for the suit as a letter form, where a phone would draw an emoji.
const signOf = (card) => SUITS[card[1]][0] + "\uFE0E";
const cardText = (card) => (card === "JK" ? "a joker" : rankOf(card) + signOf(card));

function handOrder(card) {
  if (card === null) return 0;
  return card === "JK" ? 99 : "CDSH".indexOf(card[1]) * 13 + RANKS.indexOf(card[0]);
}

// A trick that has been won, and the hand of a bot that faults, stay on the table for one move, so
// that they can be seen.
function positionAfter(game, moves) {
  const position = {
    hands: game.hands.map((hand) => [...hand]),
    trick: game.upcard ? [{ seat: null, card: game.upcard }] : [],
    takenBy: null,
    leaving: null,
    stock: game.stock,
    discards: [],
    gone: new Set(),
  };
  for (const { type, seat, card = null } of game.events.slice(0, moves)) {
    const hand = position.hands[seat];
    if (position.takenBy !== null) {
      position.discards.push(...position.trick.splice(0).map((played) => played.card));
      position.takenBy = null;
    }
    if (position.leaving !== null) {
      position.discards.push(...position.hands[position.leaving].splice(0));
      position.leaving = null;
    }
    if (type === "play") {
      hand.splice(hand.indexOf(card), 1);
      position.trick.push({ seat, card });
    } else if (type === "draw") {
      hand.push(card);
      position.stock -= 1;
    } else if (type === "trick") {
      position.takenBy = seat;
    } else if (type === "reshuffle") {
      position.stock = position.discards.splice(0).length;
    } else if (type === "fault") {
      position.leaving = seat;
      position.gone.add(seat);
    }
  }
  for (const hand of position.hands) hand.sort((a, b) => handOrder(a) - handOrder(b));
  return position;
}

function largestHands(game) {
  const sizes = game.hands.map((hand) => hand.length);
  const largest = [...sizes];
  for (const { type, seat } of game.events) {
    if (type === "play") sizes[seat] -= 1;
    if (type === "draw") largest[seat] = Math.max(largest[seat], (sizes[seat] += 1));
  }
  return largest;
}

// The letter of the suit that has to be followed, or null if any card may be played.
function suitToFollow(position) {
  if (position.takenBy !== null) return null;
  return position.trick.find(({ card }) => card !== "JK")?.card[1] ?? null;
}

// One sentence for each event. `viewer` is the seat whose view is shown, or null for all hands.
function describeAll(game, viewer) {
  const hands = game.hands.map((hand) => [...hand]);
  let suit = game.upcard && game.upcard !== "JK" ? game.upcard[1] : null;
  let penaltyLeft = 0;
  return game.events.map((event) => {
    const { type, seat, card = null } = event;
    const isYou = seat === game.you;
    const does = (verb) => `${game.names[seat]} ${verb}${isYou ? "" : "s"}`;
    const visible = [null, seat].includes(viewer);
    if (type === "play") {
      hands[seat].splice(hands[seat].indexOf(card), 1);
      if (card !== "JK") suit ??= card[1];
      const call = event.announce ? ` and call${isYou ? "" : "s"} “Page One”` : "";
      return `${does("play")} ${cardText(card)}${event.missedCall ? " without the call" : call}`;
    }
    if (type === "draw") {
      const drawn = visible ? cardText(card) : "a card";
      const holdsSuit = hands[seat].some((held) => held?.[1] === suit && held !== "JK");
      hands[seat].push(card);
      if (penaltyLeft-- > 0) return `${does("draw")} ${drawn} as a penalty`;
      if (visible ? holdsSuit : game.keepDrawing) return `${does("draw")} ${drawn}`;
      const lacks = `${game.names[seat]} ${isYou ? "have" : "has"} no ${SUITS[suit][1]}`;
      return `${lacks}, and so draw${isYou ? "" : "s"} ${drawn}`;
    }
    if (type === "trick") {
      suit = null;
      return `${does("take")} the trick`;
    }
    if (type === "penalty") {
      penaltyLeft = game.penalty;
      return `${game.names[seat]} did not call “Page One”, and must draw ${game.penalty}`;
    }
    if (type === "reshuffle") return "The discards are shuffled into a new stock";
    const why = event.title ? `: ${event.title[0].toLowerCase()}${event.title.slice(1)}` : "";
    return `${does("leave")} the table${why}`;
  });
}

// The kind of a move that stands out, or null.
function momentOf(event) {
  if (event.announce) return "call";
  if (event.missedCall) return "penalty";
  return ["penalty", "reshuffle", "fault"].includes(event.type) ? event.type : null;
}
