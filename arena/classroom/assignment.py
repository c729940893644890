"""One assignment: its submissions, class list, rules, rubric and the teacher's exceptions."""

from typing import Annotated, Final

from msgspec import Struct

from arena.classroom.people import same_person
from arena.classroom.register import Person, Register
from arena.classroom.rubric import Rubric
from arena.game.rules import Rules
from arena.records.limits import Limits
from arena.records.options import Option, check_text
from arena.runs.conditions import Conditions

DEFAULT_DEALS: Final = 500

ASSIGNMENT: Final = Option(
    "The assignment's name, such as week2.",
    "NAME",
    default_text="the newest",
    check=check_text,
)


class AssignmentOption(Struct, frozen=True, kw_only=True):
    """Declares the option --assignment, for commands that have no options class of their own."""

    assignment: Annotated[str | None, ASSIGNMENT] = None


class Setup(Struct, frozen=True, kw_only=True):
    """The settings of an assignment's games: opponents, deals, game rules, seats and limits."""

    baselines: tuple[str, ...]  # by version once they have played, so later edits change nothing
    deals: int
    rules_key: str
    players: int
    limits: Limits

    @classmethod
    def of(cls, baselines: tuple[str, ...], deals: int, conditions: Conditions) -> "Setup":
        return cls(
            baselines=baselines,
            deals=deals,
            rules_key=conditions.rules.key,
            players=conditions.players,
            limits=conditions.limits,
        )

    @property
    def rules(self) -> Rules:
        return Rules.from_key(self.rules_key)


class Adjustment(Struct, kw_only=True, omit_defaults=True):
    """A teacher's change to the marking of one bot or student, such as a mark typed in directly."""

    bot: str | None = None  # None for one member of a group, or for a person who has no bot
    person: Person | None = None
    mark: float | None = None  # set by hand
    excused: bool = False
    on_time: bool = False  # the late penalty is waived
    reason: str = ""  # shown to the student
    from_sheet: bool = False  # the mark or the excuse was found in the sheet

    def is_for(self, bot: str | None, person: Person | None) -> bool:
        if self.bot is not None and self.bot == bot:
            return True
        return bool(self.person and person and same_person(self.person, person))


class Assignment(Struct, kw_only=True, omit_defaults=True):
    id: int
    name: str
    is_named: bool = True  # False while it has a name that the arena made up
    order: int = 0  # its place in the term, from 1. It is 0 until it has any work.
    folder: str | None = None  # the bots folder, from the database's folder; None after an upgrade

    students: Register = {}
    class_lists: list[list[Person]] = []  # one for each section
    inherited_list: list[Person] = []  # from the assignment before, until it has its own
    # By bot name, the versions that the teacher repaired or added. They replace the submissions.
    edits: dict[str, str] = {}
    seen_in_folder: dict[str, str] = {}  # by bot name, the version that was last in the folder

    setup: Setup | None = None
    rubric: Rubric = Rubric()
    out: str | None = None  # the gradebook's CSV file, from the database's folder

    adjustments: list[Adjustment] = []
    accepted: set[str] = set()  # NAME@VERSION of the held work that the teacher has accepted
    marked_before: set[str] = set()  # the same for work that a release without holds has marked
    column: str | None = None  # the heading of the sheet's column
    # For each row of the sheet, what its cell last held, followed by the marks written since.
    cells: dict[str, list[str]] = {}
    sheets_read: set[str] = set()  # hashes of the sheets that have been filled in

    @property
    def class_list(self) -> list[Person]:
        return [person for section in self.class_lists for person in section] or self.inherited_list

    @property
    def is_imported(self) -> bool:
        """Whether the assignment's bots came from `arena import`.

        The alternative is that the teacher copied them into the bots folder.
        """
        return any(student.source for student in self.students.values())

    @property
    def label(self) -> str | None:
        """The label for the assignment's runs: the name that the teacher gave it, or None.

        A name of digits only gives None, because it would be mistaken for a run's id."""
        return self.name if self.is_named and not self.name.isdigit() else None

    def version_of(self, bot: str) -> str | None:
        """Return the version of `bot` that is graded, or None if there is nothing to grade."""
        student = self.students.get(bot)
        if bot in self.edits or student is None:
            return self.edits.get(bot)
        if student.handed_in and not student.problem:
            return student.version or None
        return (student.earlier or None) if self.rubric.count_earlier else None

    def adjustment_for(self, bot: str | None, person: Person | None) -> Adjustment:
        """Return the teacher's changes to the marks of `bot` and `person`, merged into one.

        A mark that was set for the person overrides a mark that was set for the whole bot.
        """
        found = [one for one in self.adjustments if one.is_for(bot, person)]
        found.sort(key=lambda one: one.person is None)
        decided = next((one for one in found if one.mark is not None or one.excused), Adjustment())
        return Adjustment(
            mark=decided.mark,
            excused=decided.excused,
            on_time=any(one.on_time for one in found),
            reason=next((one.reason for one in found if one.reason), ""),
            from_sheet=decided.from_sheet,
        )

    def own_adjustment(self, bot: str | None, person: Person | None) -> Adjustment:
        """Return the stored record of the teacher's changes to the mark of `bot` and `person`.

        An empty record is added if there is none. Unlike the result of `adjustment_for`, this
        object can be changed to update the assignment.
        """
        for one in self.adjustments:
            if one.is_for(bot, person):
                one.bot, one.person = bot or one.bot, person or one.person
                return one
        self.adjustments.append(Adjustment(bot=bot, person=person))
        return self.adjustments[-1]
