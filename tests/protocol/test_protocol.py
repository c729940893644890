"""Real traffic, held against the specification, the schemas and the transcripts."""

import json
import re
from collections import defaultdict
from itertools import zip_longest

import pytest
import zmq
from jsonschema import Draft202012Validator
from support.project import wait_until
from support.traffic import SCENES, TRANSCRIPTS, record, setup_for

from arena.game.events import tokens
from arena.game.rules import FAMILY
from arena.protocol import messages
from arena.records.games import unpack_log
from arena.referee.games import Games
from arena.referee.pool.child import Child
from arena.referee.pool.pool import Pool

SPEC = (TRANSCRIPTS.parent / "README.md").read_text()
SCHEMAS = {
    side: json.loads((TRANSCRIPTS.parent / f"{side}.schema.json").read_text())
    for side in ("referee", "bot")
}
CARDS = [rank + suit for rank in "23456789TJQKA" for suit in "CDHS"] + ["JK"]
every_scene = pytest.mark.parametrize("scene", SCENES)


def transcript(scene):
    return [json.loads(line) for line in (TRANSCRIPTS / f"{scene}.jsonl").read_text().splitlines()]


def said(lines, side, key):
    return [item for line in lines for item in line.get(side, {}).get(key, [])]


def cards(bits):
    return [card for bit, card in enumerate(CARDS[:52]) if bits >> bit & 1] + ["JK"] * (bits >> 52)


def spelled_out(decision):
    """As the specification says, without the arena's own code."""
    if isinstance(decision, dict):
        return decision
    keyed = dict(zip_longest(SCHEMAS["referee"]["$defs"]["decision"]["properties"], decision))
    trick = [[play // 64, CARDS[play % 64]] for play in keyed["trick"]]
    return keyed | {"hand": cards(keyed["hand"]), "legal": cards(keyed["legal"]), "trick": trick}


def by_game(lines):
    """Each game's decisions with their answers. How games share messages depends on timing."""
    games = defaultdict(list)
    pairs = zip(said(lines, "referee", "decisions"), said(lines, "bot", "moves"), strict=True)
    for sent, move in pairs:
        decision = spelled_out(sent)
        games[decision["seed"]].append((decision | {"game": None}, move))
    return games


def check_shape(side, message):
    Draft202012Validator(SCHEMAS[side]).validate(message)
    parts = [(message["type"], message)]
    parts += [("decision", spelled_out(sent)) for sent in message.get("decisions", [])]
    parts += [("answer", move) for move in message.get("moves", []) if isinstance(move, dict)]
    for name, part in parts:
        assert set(part) <= set(SCHEMAS[side]["$defs"][name]["properties"])
        assert all(f"`{key}`" in SPEC for key in part if key != "type")


@every_scene
def test_real_traffic_fits_the_schemas_the_specification_and_the_transcript(scene):
    lines, games = record(scene)
    for line in lines + transcript(scene):
        check_shape(*next(iter(line.items())))
    assert lines[:2] == transcript(scene)[:2]
    assert by_game(lines) == by_game(transcript(scene))
    ids = [line["referee"]["id"] for line in lines[2:] if "referee" in line]
    assert ids == list(range(1, len(ids) + 1))

    for decisions in by_game(lines).values():  # each event once, and no other seat's draws
        seat = decisions[0][0]["seat"]
        told = " ".join(decision["events"] for decision, _ in decisions).split()
        assert any(tokens(unpack_log(game.log), seat)[: len(told)] == told for game in games)
        assert all(len(token) == 2 for token in told if token[0] == "d" and token[1] != str(seat))


@every_scene
def test_the_python_client_answers_a_transcript_as_recorded(scene):
    setup, lines, answers = setup_for(scene), transcript(scene), []
    with Pool(setup) as pool:
        program = pool.programs.program(next(iter(setup.bundles)))
        child = Child(program, setup, pool.launcher, zmq.Context.instance())
        for request in (line["referee"] for line in lines if "referee" in line):
            child.channel.send(json.dumps(request).encode())
            due = len(request.get("decisions", [None]))
            while due:
                for reply in map(json.loads, wait_until(lambda: [*child.channel.receive()])):
                    answers += reply.get("moves", [])
                    due -= len(reply.get("moves", [None]))
        child.stop()
    assert answers == said(lines, "bot", "moves")


def test_a_compact_decision_says_what_a_keyed_one_does():
    for number in range(50):
        games = Games(FAMILY, 3)
        queue = games.queue()
        game = games.begin_game(b"%d" % number, [queue] * 3)
        while len(queue):
            asked = queue.pending(1)[1]
            requests = [
                json.loads(messages.encode_decide(1, asked, [], compact=form))
                for form in (False, True)
            ]
            if number < 5:
                check_shape("referee", requests[0])
            keyed, compact = (request["decisions"][0] for request in requests)
            assert isinstance(compact, list) and spelled_out(compact) == keyed
            queue.apply([games.position(game).legal[0]])


def test_the_specifications_examples_are_valid():
    lines = re.search(r"```json\n(.*?)```", SPEC, re.DOTALL)[1].splitlines()
    assert len(lines) == 4
    for message in lines[::2]:
        check_shape("referee", json.loads(message))
    for message in lines[1::2]:
        check_shape("bot", json.loads(message))
        messages.decode_reply(message.encode())
    (keyed,) = json.loads(lines[2])["decisions"]
    compact = re.search(r"### Compact decisions.*?```json\n(.*?)```", SPEC, re.DOTALL)[1]
    assert spelled_out(json.loads(compact)) == keyed
    pattern = SCHEMAS["referee"]["$defs"]["decision"]["properties"]["events"]["pattern"]
    examples = re.findall(
        r"`(\w+)`",
        "".join(re.findall(r"^\|.*?\|", SPEC.split("### Events")[1].split("## From")[0], re.M)),
    )
    assert {token[0] for token in examples} == set("upcdnrtfx")
    assert re.fullmatch(pattern, " ".join(examples))


@pytest.mark.parametrize(
    ("side", "name", "struct"),
    [
        ("referee", "start", messages.Start),
        ("referee", "decide", messages.Decide),
        ("referee", "decision", messages.Decision),
        ("bot", "ready", messages.Ready),
        ("bot", "failed", messages.Failed),
        ("bot", "moves", messages.Moves),
        ("bot", "answer", messages.Answer),
    ],
)
def test_the_schemas_and_the_code_know_the_same_keys(side, name, struct):
    keys = set(SCHEMAS[side]["$defs"][name]["properties"]) - {"type"}
    assert keys == set(struct.__struct_fields__)
