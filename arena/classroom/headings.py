"""What a sheet's column holds, by its heading, in the commonest languages of course sites."""

import unicodedata
from typing import Final, Literal

Role = Literal[
    "name", "first", "last", "canvas_id", "id", "alias", "group", "status", "grade", "maximum"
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
}
_ROLES: Final = {heading: role for role, words in _HEADINGS.items() for heading in words.split()}


def role_of(heading: str) -> Role | None:
    text = unicodedata.normalize("NFKC", heading[:100]).casefold()
    return _ROLES.get("".join(filter(str.isalnum, text)))
