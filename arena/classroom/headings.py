"""Recognises a sheet's headings and Moodle's words, in the commonest languages of course sites."""

import re
import unicodedata
from typing import Final, Literal

from arena.classroom.register import SubmissionStatus

Role = Literal[
    "name",
    "first",
    "last",
    "canvas_id",
    "id",
    "alias",
    "group",
    "status",
    "grade",
    "maximum",
    "scale",
    "changeable",
]

_HEADINGS: Final[dict[Role, str]] = {
    "name": "name student studentname fullname vollständigername nomcomplet nombrecompleto "
    "nomecompleto volledigenaam naam полноеимя фио 氏名 姓名",
    "first": "firstname givenname forename vorname prénom voornaam имя",
    "last": "lastname surname familyname nachname nom nomdefamille achternaam фамилия",
    "canvas_id": "canvasid canvasuserid",
    "id": "id sid studentid userid idnumber number studentnumber studentno matrikelnummer",
    "alias": "email emailaddress mail login loginid username sisuserid sisloginid emailadresse "
    "adressedecourriel direccióndecorreo",
    "group": "group groupname team teamname gruppe groupe grupo gruppo groep grupp grupa skupina "
    "ryhmä группа グループ 小组",
    "status": "status statut estado stato stav tila статус ステータス 状态",
    "grade": "grade bewertung note calificación valutazione cijfer nota оценка 評点 成绩",
    "maximum": "maximumgrade",
    "scale": "scale skala barème escala scala schaal шкала 評価尺度 量表",
    "changeable": "gradecanbechanged",
}
_ROLES: Final = {heading: role for role, words in _HEADINGS.items() for heading in words.split()}


_NO: Final = frozenset(
    [
        "no",
        "nein",
        "non",
        "nee",
        "não",
        "nej",
        "nei",
        "ei",
        "nie",
        "ne",
        "nem",
        "nu",
        "όχι",
        "нет",
        "ні",
        "いいえ",
        "否",
        "아니오",
        "아니요",
        "không",
    ]
)
_DRAFT: Final = re.compile(
    r"(?i)draft|entwurf|brouillon|borrador|bozza|rascunho|concept|utkast|kladde|luonnos|robocz|"
    r"návrh|piszkozat|черновик|чернетка|下書き|草稿"
)
_LATE: Final = re.compile(
    r"(?i)\blate\b|spät|retard|tarde|retraso|ritardo|atras|te laat|för sen|for sent|myöhä|"
    r"po terminie|opóźn|pozd|kés[őé]|опоздан|позже|запізн|遅|迟|遲|晚"
)


def is_no(cell: str) -> bool:
    """Return whether the cell is the word "No"."""
    return cell.casefold() in _NO


def submission_status(cell: str) -> SubmissionStatus:
    """Return what a cell of Moodle's Status column says, such as "Submitted - 2 days late"."""
    state, _, details = cell[:500].partition(" - ")
    return "draft" if _DRAFT.search(state) else "late" if _LATE.search(details) else ""


def role_of(heading: str) -> Role | None:
    """Return the kind of data in a class list's column with this `heading`, or None if unknown."""
    text = unicodedata.normalize("NFKC", heading[:100]).casefold()
    return _ROLES.get("".join(filter(str.isalnum, text)))
