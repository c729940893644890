"""Notebooks and text files are read as the programs that saved them meant."""

import json

import pytest

from arena.uploads import sources
from arena.uploads.encodings import UnknownEncoding, decode_text

WESTERN = "Name;ID\nZoë Exémple;1\nFrançois Exèmple;2\nSøren Åexample;3\nExemplição O\u2019E;4\n"


def value_of_x(code):
    names = {}
    exec(code, names)
    return names["x"]


@pytest.mark.parametrize(
    "cells",
    [
        ["%%bash\necho hi there\n", "x = 7"],
        ["x = 7", "%%timeit -n 1\nx = 0", "%timeit x = 0", "%%html\n<b>it's</b>"],
        ["%time x = 7"],
        ["x = %time 3 + 4"],
        ["\n%%time\n%%capture out\n!pip install a\nx = 7"],
        ["# @title Set up\n%%capture\nx = 7"],
        ["%prun -s time -q x = 7"],
        ["files = !ls\nhere = %pwd\nx = 7 + len(files)"],
        ["for x in [7]:\n    !echo {x}\nif x:\n    %matplotlib inline"],
        ["!pip install a \\\n  b (\n!!ls\n! ls\nx = 7"],
        ["len?\n?len\nstr.*find*??\n%time?\nx = 7  # why?"],
        ["pip install numpy", "ls -la", "cd ..", "pwd", "time = 7", "x = time"],
        [">>> def f():\n...     return 7\n>>> x = f()"],
        ["In [1]: if True:\n   ...:     x = 7"],
        ["    y = 3\n    x = y + 4"],
        ["!ls\nx = (15\n%8)\ns = '''\n!a\n%b\n'''\nassert s == '\\n!a\\n%b\\n'"],
        ["a = []\nadd = a.append\n/add 5\n,add b\n;add c d", "x = a[0] + len(a[1:])"],
        ["%env PAGE_ONE_X=7", "import os\nx = int(os.environ.pop('PAGE_ONE_X'))"],
        ["%run string.py", "x = int(digits[7])"],
        ["x = 7", "from __future__ import annotations\ndef f(a: Later): pass", "display(x)"],
    ],
    ids=lambda cells: cells[0][:20],
)
def test_a_notebook_defines_what_it_does_in_jupyter(cells):
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    files = sources.files_of_notebook("bot.py", json.dumps(notebook).encode())
    assert value_of_x(files["bot.py"]) == 7


@pytest.mark.parametrize(
    "export",
    [
        "get_ipython().system('ls')\nget_ipython().run_line_magic('time', 'x = 7')\n",
        "get_ipython().run_cell_magic('time', '', 'y = 3\\nx = y + 4\\n')\n",
        "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# x = 7\n",
        "# Commented out IPython magic to ensure Python compatibility.\n# %time x = 7\n!ls\n",
    ],
)
def test_a_notebook_that_was_saved_as_python_runs(export):
    assert value_of_x(sources.runnable(export.encode())[0]) == 7


def test_an_export_gives_the_file_that_its_cell_writes():
    export = b"get_ipython().run_cell_magic('writefile', 'bot.py', 'x = 7\\n')\n"
    assert sources.files_of_export(export) == {"bot.py": b"x = 7\n"}


def test_plain_python_is_left_as_it_is():
    source = b"# %time x = 1\nx = (15\n%8)\r\n"
    assert sources.runnable(source) == (source, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_usual_encodings_need_no_option(encoding):
    assert decode_text(WESTERN.encode(encoding)) == (WESTERN, encoding)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Пример", "cp1251"), ("Пример", "cp866"), ("Przykład", "cp1250"), ("例表", "shift_jis")],
)
def test_another_encoding_is_asked_for_and_never_guessed(name, encoding):
    text = f"Name,ID\n{name},1\n"
    with pytest.raises(UnknownEncoding, match=f"{encoding} gives {name}"):
        decode_text(text.encode(encoding))
    for saved_as in (encoding, "utf-8", "utf-16"):
        assert decode_text(text.encode(saved_as), encoding).text == text
