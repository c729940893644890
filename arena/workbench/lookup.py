"""Finds stored games by the names that a user gives."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.game.cards import Move
from arena.game.replay import choices
from arena.game.rules import MAX_PLAYERS
from arena.game.view import View, view_of
from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.records.limits import Limits
from arena.results.store.games import load_game, seat_seeds
from arena.results.store.runs import find_run, list_runs
from arena.results.store.search import GameResult, GameSearch, Order, find_games, matching_ids
from arena.runs.finder import BotFinder


def all_games(
    db: Database, *, run: str | None, order: Order, bots: Collection[Entrant] | None = None
) -> Iterator[StoredGame]:
    if order not in get_args(Order):
        raise ArenaError(f"order must be finished or deals, not {order!r}.")
    return find_games(
        db, GameSearch(run=None if run is None else find_run(db, run), bots=bots), order
    )


def newest_games(
    db: Database,
    folder: Path,
    *,
    run: str | None = None,
    bot: str | None = None,
    lost: bool = False,
    faults: bool = False,
    max_tricks: int | None = None,
) -> Iterator[StoredGame]:
    """Yield the stored games that match all given filters, the newest first.

    `lost` keeps only the games that `bot` lost, and `faults` only those with a fault, such as a
    crash. `folder` is the bots folder, which is needed to resolve a name such as `NAME@prev`.
    """
    wanted: dict[GameResult, bool] = {"lost": lost, "fault": faults}
    search = GameSearch(
        run=None if run is None else find_run(db, run),
        bots=None if bot is None else BotFinder(folder, db).stored_versions(bot),
        results=tuple(result for result, asked in wanted.items() if asked),
        longest=max_tricks,
    )
    return find_games(db, search, "newest")


class Decision(NamedTuple):
    """One move that a bot chose in a stored game, with what the bot could see.

    A list of decisions loads into a pandas DataFrame, with a column for each field.
    """

    view: View
    move: str | Move  # as a bot returns it
    points: float  # that the seat got from the game
    game_id: int
    bot: str
    version: str
    run: int
    deal: str  # the same for all games with these cards, so use it to split off a test set
    seat: int
    tricks: int  # completed before this choice
    hand: str  # cards with spaces between them, like `legal` and `trick`
    legal: str
    trick: str
    suit: str | None
    hand_size: int
    smallest_other_hand: int
    stock_size: int
    card: str  # the card played, or DRAW
    action: int  # the move's number in `arena.rl`


def decisions(
    db: Database, folder: Path, *, run: str | None, bot: str | None
) -> Iterator[Decision]:
    """Yield the moves chosen in stored games, only those of `run` and `bot` if these are given.

    They come in deal order, so stopping early still gives an unbiased sample. `folder` is the bots
    folder, which is needed to resolve a name such as `NAME@prev`.
    """
    from arena.rl import action_of, move_of  # here, because most commands do not need NumPy

    bots = None if bot is None else BotFinder(folder, db).stored_versions(bot)
    limits = {one.id: one.limits for one in list_runs(db)}
    for game in all_games(db, run=run, order="deals", bots=bots):
        points, seeds = game.points, seat_seeds(db, game)
        move_time = limits.get(game.run, Limits()).move_time
        for state, move in choices(game.rules, game.hands, game.upcard, game.log):
            seat, who = state.turn, game.seats[state.turn]
            if move is not None and (bots is None or who in bots):
                own = game.id * MAX_PLAYERS + seat  # as in play, where each seat's game is its own
                view = view_of(state, seat, seed=seeds[seat], move_time=move_time, game=own)
                others = [n for at, n in enumerate(view.hand_sizes) if n and at != seat]
                action = action_of(move)
                yield Decision(
                    *(view, move, points[seat], game.id, who.name, who.version),
                    run=game.run,
                    deal=game.deal,
                    seat=seat,
                    tricks=state.tricks,
                    hand=" ".join(view.hand),
                    legal=" ".join(view.legal),
                    trick=" ".join(card for _, card in view.trick),
                    suit=view.suit,
                    hand_size=len(view.hand),
                    smallest_other_hand=min(others),
                    stock_size=view.stock_size,
                    card=str(move_of(action)),
                    action=action,
                )


def stored_game(db: Database, game_id: int, run: str | None = None) -> StoredGame:
    """Return the stored game `game_id`. It must belong to `run` (an id or label), if given."""
    game = load_game(db, game_id)
    if run is not None:
        wanted = find_run(db, run)
        if not matching_ids(db, GameSearch(run=wanted, ids=[game.id])):
            raise ArenaError(
                f"Game {game.id} belongs to run {game.run}, not to run {wanted.id}. Leave "
                "out --run, or "
                f"find another with `arena games --run {wanted.id}`."
            )
    return game


def check_seat(game: StoredGame, seat: int) -> None:
    if not 0 <= seat < len(game.seats):
        raise ArenaError(
            f"Game {game.id} has no seat {seat}. Give --seat 0 to {len(game.seats) - 1}."
        )
