// A Page One bot. `arena check` tries it, and `arena tournament` rates it.
// Standard output is for messages. What you print with console.error shows in `arena replay`.
const readline = require("node:readline");

// A card is text such as "TH", and the joker is "JK".
const rank = (card) => (card === "JK" ? 15 : "23456789TJQKA".indexOf(card[0]) + 2);

// Return one card of view.legal. "Page One" is called for you.
//   view.hand        your cards, lowest first
//   view.legal       those that you may play now, lowest first
//   view.suit        the suit to follow, or null if you may play any card
//   view.trick       the [seat, card] pairs played to this trick so far
//   view.hand_sizes  how many cards each seat holds
//   view.seed        your source of chance; Math.random would not be repeatable
function play(view) {
  if (view.suit === null) return view.legal[view.legal.length - 1];
  const toBeat = Math.max(0, ...view.trick.map(([, card]) => rank(card)));
  return view.legal.find((card) => rank(card) > toBeat) ?? view.legal[0];
}

const send = (message) => process.stdout.write(JSON.stringify(message) + "\n");

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "start") {
    send({ type: "ready", protocol: 1 });
  } else if (message.type === "decide") {
    send({ type: "moves", id: message.id, moves: message.decisions.map(play) });
  }
});
