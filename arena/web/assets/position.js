// Where the cards lie after each move, and the words for it. The rules were applied when the game
// was played: this only follows its events.
"use strict";

const RANKS = "23456789TJQKA";
const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };

const rankOf = (card) => (card[0] === "T" ? "10" : card[0]);
// The selector asks for the suit as a letter form, where a phone would draw an emoji.
const signOf = (card) => SUITS[card[1]][0] + "\uFE0E";
const cardText = (card) => (card === "JK" ? "a joker" : rankOf(card) + signOf(card));

function handOrder(card) {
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
  for (const { type, seat, card } of game.events.slice(0, moves)) {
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

// `viewer` is the seat whose view is shown, or null for all hands.
function describe(game, event, viewer) {
  const who = game.names[event.seat];
  switch (event.type) {
    case "play":
      if (event.missedCall) return `${who} plays ${cardText(event.card)} and misses the call`;
      return `${who} plays ${cardText(event.card)}${event.announce ? " and calls “Page One”" : ""}`;
    case "draw":
      return `${who} draws ${[null, event.seat].includes(viewer) ? cardText(event.card) : "a card"}`;
    case "trick":
      return `${who} takes the trick`;
    case "penalty":
      return `${who} missed the call, and must draw ${game.penalty}`;
    case "reshuffle":
      return "The discards are shuffled into a new stock";
    default:
      return `${who} leaves the table: ${event.title[0].toLowerCase()}${event.title.slice(1)}`;
  }
}

// The kind of a move that stands out, or null.
function momentOf(event) {
  if (event.announce) return "call";
  if (event.missedCall) return "penalty";
  return ["penalty", "reshuffle", "fault"].includes(event.type) ? event.type : null;
}
