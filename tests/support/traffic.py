"""Records real traffic between the referee and a sandboxed Python bot.

Run as a script, it rewrites protocol/transcripts/.
"""

import json
from pathlib import Path
from unittest import mock

from arena.game.rules import RULE_SETS
from arena.protocol.transport.zeromq import ZeroMQChannel
from arena.records.limits import Limits
from arena.records.matches import MatchSpec, Piece, Table, Trial
from arena.referee.match import MatchRunner
from arena.referee.pool.pool import Pool
from arena.referee.pool.process import BotProcess
from arena.referee.setup import Setup
from arena.roster.bundle import Bundle
from arena.sandbox.layers import SandboxPolicy, choose

TRANSCRIPTS = Path(__file__).resolve().parents[2] / "protocol" / "transcripts"

PLAIN = b"def play(view):\n    return view.legal[-1]\n"
ODD = b"""
from arena import DRAW, Move
def play(view):
    if len(view.hand) > 7:
        raise ValueError("too many cards")
    if view.can_draw:
        print("drawing")
        return DRAW
    return Move(view.legal[0], announce=False)
"""
# By name: rules, the recorded bot, its opponents, and the deals.
SCENES = {
    "classic-2": ("classic", PLAIN, [PLAIN], range(3)),
    "classic-3-faults": ("classic", ODD, [ODD, PLAIN], range(6)),
    "family-2": ("family", ODD, [PLAIN], range(3)),
}


def setup_for(scene):
    rules, source, opponents, _ = SCENES[scene]
    bundles = [
        Bundle(f"bot{n}", {"bot.py": code}, True) for n, code in enumerate([source, *opponents])
    ]
    policy = SandboxPolicy(choose("auto", trusted=True)[0])
    return Setup(RULE_SETS[rules], len(bundles), Limits(), policy, {b.entrant: b for b in bundles})


def record(scene):
    """The messages to and from one process of the first bot, and the games."""
    setup, deals = setup_for(scene), SCENES[scene][3]
    lineup, heard, processes = tuple(setup.bundles), {}, {}
    send, hear = ZeroMQChannel.send, BotProcess._hear

    def sending(channel, message):
        if channel._reader.ready:
            heard.setdefault(channel, []).append({"referee": json.loads(message)})
        send(channel, message)

    def hearing(process, message):
        processes.setdefault(process.instance, process.child.channel)
        heard[process.child.channel].append({"bot": json.loads(message)})
        hear(process, message)

    trials = [(bot, Trial(0, side_by_side=True)) for bot in lineup]
    piece = Piece(Table(1, lineup, b"transcript"), deals.start, deals.stop)
    spec = MatchSpec(id=1, pieces=[piece], strikes=[], try_out=[], budget=600, trials=trials)
    with (
        mock.patch.object(ZeroMQChannel, "send", sending),
        mock.patch.object(BotProcess, "_hear", hearing),
        Pool(setup) as pool,
    ):
        runner = MatchRunner(pool)
        result = runner.play(spec)
        channel = processes[runner._instances[lineup[0], 0, 0, None]]
        return heard[channel], result.played[0].games


if __name__ == "__main__":
    TRANSCRIPTS.mkdir(exist_ok=True)
    for name in SCENES:
        lines = (json.dumps(line) + "\n" for line in record(name)[0])
        (TRANSCRIPTS / f"{name}.jsonl").write_text("".join(lines))
