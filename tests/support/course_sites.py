"""The made-up class's sheets, and models of what Canvas and Moodle do with an upload.

The models follow the rules in those sites' importers. No live site was tried.
"""

import csv
import io
import re
import zipfile

from support.made_up_class import name_of

ASSIGNMENT = "Page One bot (4711)"
WORKSHEET = (
    *("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"),
    *("Grade can be changed", "Last modified (submission)", "Last modified (grade)"),
    "Feedback comments",
)


def as_csv(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)


def cells_of(content):
    csv.field_size_limit(1 << 24)
    text = content.decode("utf-8-sig")
    first = text.partition("\n")[0]
    return list(csv.reader(io.StringIO(text), delimiter=max(",;", key=first.count)))


def canvas_sheet(numbers):
    return [
        ["Student", "ID", "SIS Login ID", "Section", ASSIGNMENT, "Current Score"],
        ["    Points Possible", "", "", "", "100.00", "(read only)"],
        *([name_of(n).replace(" ", ", "), f"{1000 + n}", f"ex{n}", "A", "", ""] for n in numbers),
    ]


def moodle_sheet(numbers):
    rest = ["Submitted for grading", "", "100.00", "Yes", "Friday, 2 October 2026", "-", "- Good"]
    people = ([f"Participant {1000 + n}", name_of(n), f"{n}@example.org"] for n in numbers)
    return [list(WORKSHEET), *(person + rest for person in people)]


def canvas_takes_marks(content):
    """By user number, the scores that its gradebook import would set."""
    header, *rows = cells_of(content)
    assert "Student" in header[0] and "ID" in header[1]
    section = header.index("Section")
    assert header[2:section] in ([], ["SIS Login ID"], ["SIS User ID", "SIS Login ID"])
    own = [h for h in header[section + 1 :] if not re.search("Current|Final", h)]
    assert own == [ASSIGNMENT], "any other heading would become a new assignment"
    column = header.index(ASSIGNMENT)
    return {int(r[1]): float(r[column].replace(",", ".")) for r in rows if r[1] and r[column]}


def moodle_takes_marks(content):
    header, *rows = cells_of(content)
    identifier, grade, _ = map(header.index, ("Identifier", "Grade", "Last modified (grade)"))
    marks = {int(r[identifier][len("Participant") :]): float(r[grade]) for r in rows if r[grade]}
    return {number: mark for number, mark in marks.items() if 0 <= mark <= 100}


def canvas_delivers(content, download):
    """By user number or anonymous id, the files that "Re-upload submissions" would attach."""

    def address(path):
        parts = [part for part in path.rpartition("/")[2].split("_") if part != "LATE"]
        found = parts[1:3] if parts[0] == "anon" else [p for p in parts if p.isdigit()][:2]
        return None if parts[-1].startswith("link") or len(found) < 2 else tuple(found)

    attachments = set(map(address, files_of(download))) - {None}
    files = {address(path): file for path, file in files_of(content).items()}
    return {to[0]: file for to, file in files.items() if to in attachments}


def moodle_delivers(content, download=None):
    """Return the feedback files that Moodle would import, by participant or group number."""
    found = {}
    for path, file in files_of(content).items():
        parts = path.partition("/")[0].split("_")
        if parts[2:4] == ["assignsubmission", "file"] and parts[1].isdigit():
            found[parts[1]] = file
    return found


def files_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
