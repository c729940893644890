"""The ways in which course sites differ, beyond the formats of their files."""

from typing import Final, Literal

from msgspec import Struct

from arena.classroom.register import CourseSite


class Site(Struct, frozen=True, kw_only=True):
    """How one course site, such as Canvas or Moodle, differs from the others.

    No field has a default, so that the code for a new site must give a value for each.
    """

    # A person's number is the site's, for good or for one assignment, or is the teacher's own.
    numbers: Literal["lasting", "per_assignment", "teachers"]
    names_one_member: bool  # a group's work comes under one member's number
    marks_late: bool  # in its download
    imports_sheet: bool  # so the headings come first, there are no tabs, and we add no column
    skips_over_maximum: bool  # it silently skips a mark above the maximum


SITES: Final[dict[CourseSite, Site]] = {
    "canvas": Site(
        numbers="lasting",
        names_one_member=True,
        marks_late=True,
        imports_sheet=True,
        skips_over_maximum=False,
    ),
    "moodle": Site(
        numbers="per_assignment",
        names_one_member=False,
        marks_late=False,
        imports_sheet=True,
        skips_over_maximum=True,
    ),
    "plain": Site(
        numbers="teachers",
        names_one_member=False,
        marks_late=False,
        imports_sheet=False,
        skips_over_maximum=False,
    ),
}


def numbers_last(site: CourseSite) -> bool:
    """Return whether the course `site` gives a student one permanent ID number.

    Such a number stays the same across assignments, and when the student's name changes.
    """
    return SITES[site].numbers == "lasting"


def renumbers(site: CourseSite) -> bool:
    """Return whether the course `site` gives students new ID numbers for each assignment."""
    return SITES[site].numbers == "per_assignment"
