// Lets a person play a hand. The server decides everything, and sends only what this seat may see.
"use strict";
{
  const MOVE_TIME = 600;
  let game = null;
  let shown = 0; // how many of the game's events are on the table
  let timer = null;
  let waiting = false;
  let byKeyboard = false;

  const ownCards = () => [...seats[game.you].querySelectorAll(".card")];
  const isMyTurn = () => game && !waiting && shown === game.events.length && !game.ending;
  const callIsDue = () => isMyTurn() && ownCards().length === 2;

  function say(text, isProblem = false) {
    $("caption").textContent = text;
    $("caption").classList.toggle("bad", isProblem);
  }

  async function ask(address, fields) {
    waiting = true;
    try {
      const response = await fetch(address, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(fields),
      });
      const answer = await response.json();
      if (response.ok) return answer;
      say(answer.error, true);
    } catch {
      say("The server did not answer. Check your connection, and try again.", true);
    } finally {
      waiting = false;
    }
    return null;
  }

  function offerChoices() {
    for (const card of ownCards()) {
      const allowed = game.legal.includes(card.dataset.card);
      card.classList.add(allowed ? "allowed" : "barred");
      card.setAttribute("role", "button");
      card.tabIndex = 0;
    }
    if (byKeyboard) seats[game.you].querySelector(".allowed")?.focus();
    const advice = callIsDue() ? " Call “Page One” before you play." : "";
    say(game.prompt + advice);
  }

  function draw() {
    drawTable(game, shown, game.you);
    const sentences = describeAll(game, game.you).slice(0, shown);
    $("log").replaceChildren(
      ...sentences.map((text, index) =>
        element("li", game.events[index].type, element("span", "", text)),
      ),
    );
    $("log").scrollTop = $("log").scrollHeight;
    $("draw").disabled = !(isMyTurn() && game.canDraw);
    $("call").disabled = !callIsDue();
    $("call").setAttribute("aria-pressed", "false");
    $("table").dataset.state = isMyTurn() ? "your-turn" : "waiting";
    if (shown < game.events.length) say(shown ? `${sentences.at(-1)}.` : "The cards are dealt.");
    else if (game.ending) {
      $("table").dataset.state = "over";
      say(game.ending);
    } else offerChoices();
  }

  // Shows the new events one by one, so that the person can follow them.
  function catchUp() {
    clearTimeout(timer);
    if (shown === game.events.length) return draw();
    shown += 1;
    draw();
    const event = game.events[shown - 1];
    fly(event, 250);
    const pause = calm.matches ? 0 : event.type === "draw" ? MOVE_TIME * 0.7 : MOVE_TIME;
    if (shown < game.events.length) timer = setTimeout(catchUp, pause);
  }

  async function play(move) {
    if (!isMyTurn()) return;
    const called = $("call").getAttribute("aria-pressed") === "true" ? "yes" : "no";
    const next = await ask(`/api/hands/${game.id}`, { move, called });
    if (!next) return;
    game = next;
    catchUp();
  }

  async function begin() {
    const next = await ask("/api/hands", { opponent: $("new-game").elements.opponent.value });
    if (!next) return;
    clearTimeout(timer);
    [game, shown] = [next, 0];
    seats.forEach((box, seat) => (box.querySelector(".name").textContent = game.names[seat]));
    draw();
    $("table").scrollIntoView({ block: "nearest" });
    if (game.events.length) timer = setTimeout(catchUp, calm.matches ? 0 : MOVE_TIME);
  }

  function call() {
    if (!callIsDue()) return;
    $("call").setAttribute("aria-pressed", "true");
    say(`“Page One!” ${game.prompt}`);
  }

  function onKey(press) {
    const { key, target } = press;
    if (!game || press.altKey || press.ctrlKey || press.metaKey || target.matches("select")) return;
    byKeyboard = true;
    const cards = ownCards();
    const at = cards.indexOf(target);
    if (key === "ArrowRight") cards[(at + 1) % cards.length]?.focus();
    else if (key === "ArrowLeft") cards.at(Math.max(at, 0) - 1)?.focus();
    else if ((key === "Enter" || key === " ") && at >= 0) play(target.dataset.card);
    else if (key.toLowerCase() === "d") play("draw");
    else if (key.toLowerCase() === "p") call();
    else return;
    press.preventDefault();
  }

  $("table").addEventListener("click", ({ target }) => {
    const card = target.closest(".card");
    if (card && game && ownCards().includes(card)) play(card.dataset.card);
    else if (target.closest("#stock")) play("draw");
  });
  $("draw").addEventListener("click", () => play("draw"));
  $("call").addEventListener("click", call);
  $("new-game").addEventListener("submit", (event) => {
    event.preventDefault();
    begin();
  });
  addEventListener("keydown", onKey);
  addEventListener("pointerdown", () => (byKeyboard = false));
  begin();
}
