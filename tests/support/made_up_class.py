"""A made-up class, and its work as course sites pack it. Every student is called Example."""

import io
import random
import zipfile

CLASS_SIZE = 60
BROKEN = {
    0: ("bot.py", b"def play(view:\n"),
    1: ("bot.py", b"def play(view):\n    raise ValueError('=1+1 <script> \\x1b[2J')\n"),
    2: ("essay.pdf", b"%PDF"),
    3: ("bot.zip", b"not a zip"),
}
SCRIPTS = {10: "Example Пример", 11: "Example 例子", 12: "Example مثال", 13: "Example उदाहरण"}
NAMESAKES = (20, 21)
COPIER, COPIED = 30, 31


def zipped(files):
    """`files` maps names or `ZipInfo`s to contents, or lists such pairs."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return packed.getvalue()


def name_of(number):
    return SCRIPTS.get(number, f"Example Student{NAMESAKES[0] if number in NAMESAKES else number}")


def code_of(number):
    """No two of these play alike."""
    return (
        "def play(view):\n"
        f"    return view.legal[-(view.rng.random() < {(number + 1) / (CLASS_SIZE + 1):.3f})]\n"
    ).encode()


def work_of(number):
    if number in BROKEN:
        return BROKEN[number]
    if number == COPIER:
        return "mine.py", b"# All my own work.\n" + code_of(COPIED)
    if number % 7 == 0:
        files = {"work/bot.py": code_of(number), "__MACOSX/work/._bot.py": b"\0"}
        return "work.zip", zipped(files)
    return "mybot.py", code_of(number)


def canvas(week=1):
    files = {}
    for number in range(CLASS_SIZE):
        file, content = work_of(number)
        late = "LATE_" * (number % 10 == week + 4)
        student = name_of(number).replace(" ", "").lower()
        file = file.replace(".", f"-{week}.") if week > 1 else file
        files[f"{student}_{late}{1000 + number}_{week}{number:03}_{file}"] = content
    return zipped(files)


def moodle(week=1):
    files = {}
    for number in range(CLASS_SIZE):
        file, content = work_of(number)
        participant = week * 1000 + (number if week % 2 else 99 - number)
        files[f"{name_of(number)}_{participant}_assignsubmission_file_/{file}"] = content
    return zipped(files)


def varied_code(number):
    """A bot of 5 to 30 lines, put together from the idioms that a class would share."""
    pick = random.Random(number).choice
    cards = ("view.legal", "view.hand", "list(view.legal)", "sorted(view.legal)")
    amounts = ("len(view.hand)", "view.stock_size", "min(view.hand_sizes)", "len(view.trick)")

    def test():
        simple = ("c.is_joker", "not c.is_joker", "c.suit == view.suit", "c.rank > 10")
        return pick((*simple, "all(c > t for _, t in view.trick)", "c.suit not in seen"))

    def choice():
        key = pick(("c.rank", "-c.rank", "(c.is_joker, c.rank)", "seen.count(c.suit)"))
        some = f"[c for c in {pick(cards)} if {test()}] or view.legal"
        keyed = f"{pick(('min', 'max'))}({pick((some, pick(cards)))}, key=lambda c: {key})"
        return pick((keyed, f"max({some})", f"view.rng.choice({some})", "min(view.legal)"))

    def rule():
        when = pick((f"{pick(amounts)} {pick(('<', '>', '=='))} 3", "view.suit", "not view.trick"))
        return pick(
            (
                f"if {when}:\n        return {choice()}",
                f"for c in {pick(cards)}:\n        if {test()} and {when}:\n            return c",
                f"best = {choice()}\n    if {when}:\n        return best",
                f"seen += [c.suit for c in {pick(cards)} if {test()}]",
            )
        )

    body = ["seen = []", *(rule() for _ in range(pick(range(1, 9)))), f"return {choice()}"]
    return "def play(view):\n" + "".join(f"    {line}\n" for line in body)
