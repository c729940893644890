"""`arena handout` and `arena estimate`: what students get, and their check at home."""

from pathlib import Path
from typing import Annotated, Any, Final

import msgspec
import tomlkit
from jinja2 import Environment, StrictUndefined
from msgspec import Struct, structs

from arena.classroom.assignment import Assignment, Setup
from arena.classroom.feedback import check_own_zip, zipped
from arena.classroom.games import try_on_other_deals
from arena.classroom.gradebook import Gradebook
from arena.classroom.rubric import Rubric, points_text
from arena.classroom.settings import AssignmentSettings, settled, starters_mark
from arena.classroom.term import Term
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError
from arena.guide import reference_text, rules_text
from arena.records.bots import labels
from arena.records.files import write_whole
from arena.records.options import Option, check_options, check_text
from arena.results.store.database import open_database, open_if_any
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.roster.discover import is_unchanged_sample
from arena.roster.handouts import samples
from arena.runs.conditions import KEPT_CONDITIONS, Conditions
from arena.runs.field import Field
from arena.runs.listener import Listener

SETTINGS_FILE: Final = Path("assignment.json")

_STAMP: Final = b"Page One Arena handout"
# The build compiles nothing if CC names no compiler.
_HOW_TO_BUILD: Final = (
    "To build a wheel for every computer, run `CC=none pip wheel --no-deps .` in the arena's "
    "source folder. Then give --install the path of the new .whl file."
)


class HandoutOptions(AssignmentSettings, frozen=True, kw_only=True):
    install: Annotated[
        str | None,
        Option(
            "Where students get the arena: a wheel file, which goes into the zip, or an address "
            "for pip install.",
            "FILE-or-URL",
            check=check_text,
        ),
    ] = None


class PublicSettings(Struct, frozen=True):
    """The settings of an assignment that students may see.

    The seed of the deals is left out, and so is every opponent that is not a bundled sample bot.
    """

    name: str
    setup: Setup  # its baselines are the names of samples
    rubric: Rubric
    private_points: float = 0  # for the baselines that are left out


class HandoutOutcome(Struct, frozen=True):
    assignment: str
    rubric: list[str]
    starter_mark: float | None
    total: float
    private: list[str]  # the baselines that students do not get


def write_handout(
    out: Path, conditions: Conditions, options: HandoutOptions, listener: Listener
) -> HandoutOutcome:
    """Store the assignment's settings, and write the zip that its students need."""
    check_options(options)
    check_own_zip(out, conditions.db, "handout.zip", _STAMP)
    if (wheel := _wheel(options.install)) and not wheel.is_file():
        raise ArenaError(f"There is no wheel at {wheel}. {_HOW_TO_BUILD}")
    if wheel and not wheel.stem.endswith("-any"):
        listener.warning(
            f"{wheel.name} installs only on the system and Python version in its name, so some "
            f"students may not be able to use it. {_HOW_TO_BUILD}"
        )
    with open_if_any(conditions.db) as db:
        term = open_term(db, conditions.db, conditions.bots)
        assignment = _chosen_assignment(term, options.assignment)
        now = settled(assignment, conditions, options)
        if term.last_run(assignment) and now.setup != assignment.setup:
            raise ArenaError(
                f"{assignment.name} has been graded with other baselines, deals, rules or limits. "
                "To change them, use `arena grade`. For a new assignment, add --assignment NAME."
            )
        field = Field(conditions.bots, db)
        baselines = [
            field.bundles[bot] for bot in dict.fromkeys(map(field.add, now.setup.baselines))
        ]
    listener.notice(f"Assignment: {assignment.name}.")
    label_of = labels(bundle.entrant for bundle in baselines)
    rubric = options.applied_to(now.rubric, [*label_of.values()])
    mark = None
    if rubric.total:
        mark = starters_mark(now.conditions, baselines, now.setup.deals, rubric, listener)
    public = [b.name for b in baselines if is_unchanged_sample(b) and _sample(b.name)]
    # A classmate's bot can be a baseline, so a private baseline is not named.
    shown = {
        label: label if label in public else f"opponent {number}"
        for number, label in enumerate(label_of.values(), 1)
    }
    outcome = HandoutOutcome(
        assignment.name,
        list(rubric.explained(shown, now.setup.players)),
        mark,
        rubric.total,
        [label for label in shown if label not in public],
    )
    own = rubric.for_baselines(public)
    settings = PublicSettings(
        assignment.name,
        structs.replace(now.setup, baselines=tuple(public)),
        own,
        rubric.total - own.total,
    )
    files = _files(settings, outcome, [shown[label] for label in outcome.private], options.install)
    assignment.setup = structs.replace(now.setup, baselines=tuple(map(str, label_of)))
    assignment.rubric = rubric
    term.keep(baselines)
    with open_database(conditions.db, "edit") as db:
        term.save(db)
    write_whole(out.resolve(), zipped(files, _STAMP))
    return outcome


def read_settings(path: Path) -> PublicSettings:
    """Read an assignment's settings from `path`, a file in the zip that students are given.

    Raise `ArenaError` if the file is missing or damaged.
    """
    if not path.is_file():
        raise ArenaError(
            f"There is no {path} here. Unpack your teacher's handout, and run this command in its "
            "folder."
        )
    try:
        return msgspec.json.decode(path.read_bytes(), type=PublicSettings)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ArenaError(f"{path} is damaged: {error}. Unpack the handout again.") from None


def conditions_for(settings: PublicSettings, conditions: Conditions) -> Conditions:
    """Return `conditions` with the game rules, seats and bot limits in `settings`."""
    own = conditions.continuing(settings.setup)
    return structs.replace(own, given=own.given | set(KEPT_CONDITIONS))


def estimate(
    settings: PublicSettings,
    conditions: Conditions,
    name: str,
    deals: int | None,
    seed: str | None,
    listener: Listener,
) -> Gradebook:
    """Play a student's bot `name` against the opponents in `settings`, to estimate its mark.

    Return a gradebook for that one bot. The deals come from `seed`, or are random. If `deals` is
    None, the assignment's number of deals is used.
    """
    with open_if_any(conditions.db) as db:
        field = Field(conditions.bots, db)
        bot = field.bundles[field.add(name)]
    baselines = [_sample(baseline) for baseline in settings.setup.baselines]
    if not all(baselines):
        raise ArenaError(
            "This assignment uses a sample bot that you do not have. Upgrade the arena."
        )
    return try_on_other_deals(
        conditions,
        bot,
        [bundle for bundle in baselines if bundle],
        deals or settings.setup.deals,
        settings.rubric,
        listener,
        seed,
    )


def _chosen_assignment(term: Term, name: str | None) -> Assignment:
    """Return the named assignment, which may be new. Without a name, return the last one added."""
    if name is not None:
        return term.find(name) or term.add(name)
    return term.assignments[-1] if term.assignments else term.add(None)


def _sample(name: str) -> Bundle | None:
    return next((sample for sample in samples() if sample.name == name), None)


def _wheel(install: str | None) -> Path | None:
    """Return the wheel file that --install names, or None if it names no local wheel."""
    return Path(install) if install and install.endswith(".whl") and "://" not in install else None


def _files(
    settings: PublicSettings, outcome: HandoutOutcome, private: list[str], install: str | None
) -> dict[str, bytes]:
    setup, starter = settings.setup, _sample("starter")
    assert starter is not None
    files = {"bots/mybot.py": starter.files[MAIN_FILE]}
    if wheel := _wheel(install):
        files[wheel.name], install = wheel.read_bytes(), wheel.name
    template = Path(__file__).with_name("handout.md").read_text(encoding="utf-8")
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    page = environment.from_string(template).render(
        name=settings.name,
        install=f'python -m pip install "{install or "ARENA"}"',
        has_source=bool(install),
        deals=f"{setup.deals:,}",
        players=setup.players,
        rubric=outcome.rubric,
        starter_mark=None if outcome.starter_mark is None else round(outcome.starter_mark),
        total=points_text(outcome.total),
        private=", ".join(private),
    )
    texts = {
        "README.md": page,
        "rules.md": rules_text(setup.rules, setup.players),
        "reference.md": reference_text(setup.limits),
        "rules.toml": tomlkit.dumps(setup.rules.options()),
        "arena.toml": tomlkit.dumps(_command_defaults(setup)),
        str(SETTINGS_FILE): msgspec.json.format(msgspec.json.encode(settings)).decode() + "\n",
    }
    return {name: text.encode() for name, text in texts.items()} | files


def _command_defaults(setup: Setup) -> dict[str, Any]:
    """Return the values for an arena.toml that makes the assignment's game settings the defaults.

    Students get that file, so that their own commands play as the grading does.
    """
    limits = structs.asdict(setup.limits).items()
    given = {name.replace("_", "-"): value for name, value in limits if value is not None}
    table = {"rules": "rules.toml", "players": setup.players}
    return {"play": {"rules": "rules.toml"}} | dict.fromkeys(
        ("check", "compare", "tournament"), table | given
    )
