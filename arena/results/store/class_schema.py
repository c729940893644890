"""The tables of a class, and the migration that turns format 2's gradebooks into assignments."""

import json
from typing import Any, Final

from sqlite_utils import Database

TABLES: Final = """
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL          -- JSON: its name, submissions, class list, rubric and exceptions
);
CREATE TABLE code_facts (
    version TEXT PRIMARY KEY,
    record TEXT NOT NULL          -- JSON: its fingerprint, and the sample that it copies
);
CREATE TABLE class_settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
)
"""

_Json = dict[str, Any]


def move_gradebooks_into_assignments(db: Database) -> None:
    """Migrate an older database: move grading data out of its grading runs into assignments.

    Each run keeps only the settings of its games. The steps that need the bots folder are left to
    `classroom.upgrade`, because the folder is not known here.
    """
    records: list[_Json] = []
    tests: dict[int, object] = {}  # by assignment id, what its whole class last played
    for run in list(db.table("runs").rows_where("kind = 'grade'", order_by="id")):
        old = json.loads(run["options"])
        baselines = sorted(f"{bot['name']}@{bot['version']}" for bot in old["baselines"])
        test = (run["seed"], run["rules"], run["players"], run["deals"], baselines)
        whole_class = old.get("whole_class", False)
        record = _continued(records, run, old)
        is_trial = record and not whole_class and tests.get(record["id"], test) != test
        if record is None:
            record = _new_record(records, run["label"])
        if not is_trial:
            _update(record, run, old)
            if whole_class:
                tests[record["id"]] = test
        kind = {key: old[key] for key in ("type", "baselines", "pupils")}
        kind |= {"whole_class": whole_class, "assignment": None if is_trial else record["id"]}
        db.table("runs").update(run["id"], {"options": json.dumps(kind)})
    for record in records:
        del record["seed"], record["pupils"]
        db.execute("INSERT INTO assignments VALUES (?, ?)", [record["id"], json.dumps(record)])


def _continued(records: list[_Json], run: _Json, old: _Json) -> _Json | None:
    """Return the assignment in `records` that a grading run belongs to, or None if it began one.

    `run` is the run's database row, and `old` is its options in the format before the migration.
    """
    latest_first = records[::-1]
    if run["label"]:
        return next((one for one in latest_first if one["name"] == run["label"]), None)
    if same_seed := next((one for one in latest_first if one["seed"] == run["seed"]), None):
        return same_seed
    last = records[-1] if records else None
    if last and not old.get("whole_class"):
        return last
    is_second_try = last and last["pupils"] == old["pupils"] and not last["rubric"].get("points")
    return last if last and is_second_try and not last["is_named"] else None


def _new_record(records: list[_Json], label: str | None) -> _Json:
    number = len(records) + 1
    name = label or f"assignment{number}"
    records.append({"id": number, "order": number, "name": name, "is_named": bool(label)})
    return records[-1]


def _update(record: _Json, run: _Json, old: _Json) -> None:
    students = old.get("students") or {}
    for bot, people in (old.get("participants") or {}).items():
        if bot in students:
            students[bot]["members"] = people
    if old.get("whole_class") or "students" not in record:
        record["students"] = students
    else:
        regraded = {bot["name"] for bot in old["pupils"]}
        record["students"] |= {bot: students[bot] for bot in regraded & students.keys()}
    record["rubric"] = (old.get("scheme") or {}) | {"pass_marks": {"": old["mark"]}}
    record |= {"out": old.get("out"), "seed": run["seed"], "pupils": old["pupils"]}
