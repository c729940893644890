"""Reads the parameters that a bot declares, and makes its version with other values.

That version is the same files with the values written in as the defaults. So it is hashed, stored,
restored and sent to a cluster like any other, and no code of the bot's is run to make it.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Final

from msgspec import structs

from arena.records.params import BadParam, Param, Value, Values
from arena.records.tomlfile import edited_toml
from arena.roster.bundle import MANIFEST, Bundle
from arena.roster.manifest import manifest_of
from arena.roster.param_calls import PythonFile
from arena.text import suggestion

_LISTED: Final = 20


def declared(bundle: Bundle) -> dict[str, Param]:
    """By name, in the order of the files. Raises `BadParam` or `UnusableBot`."""
    manifest = manifest_of(bundle)
    if manifest and manifest.command:
        return {param.name: param for param in manifest.params}
    found: dict[str, Param] = {}
    for _, file in _python_files(bundle):
        for param in file.params:
            if found.setdefault(param.name, param) != param:
                raise BadParam(f"{bundle.name} declares {param.name} in two ways. Rename one.")
    return found


def checked_values(bundle: Bundle, given: Mapping[str, Value]) -> Values:
    """As the types that the bot declares, and in its order. They may be given as text."""
    params = declared(bundle)
    for name in given:
        if name not in params:
            hint = suggestion(name, params)
            raise BadParam(f"{bundle.name} has no parameter {name!r}.{hint} {on_offer(params)}")
    return {name: param.value_of(given[name]) for name, param in params.items() if name in given}


def with_values(bundle: Bundle, values: Values) -> Bundle:
    """Of `checked_values`. With only its own defaults it is the same version."""
    manifest = manifest_of(bundle)
    if not (manifest and manifest.command):
        changed = {path: file.with_values(values) for path, file in _python_files(bundle)}
    elif new := [p.name for p in manifest.params if values.get(p.name, p.default) != p.default]:

        def set_defaults(options: Any) -> None:
            for name in new:
                if isinstance(options["params"][name], dict):
                    options["params"][name]["default"] = values[name]
                else:
                    options["params"][name] = values[name]

        changed = {MANIFEST: edited_toml(bundle.files[MANIFEST], set_defaults)}
    else:
        changed = {}
    if changed.items() <= bundle.files.items():
        return bundle
    return structs.replace(bundle, files=bundle.files | changed, values=bundle.values | values)


def on_offer(params: Mapping[str, Param]) -> str:
    if not params:
        return (
            'It declares none. Write VOID = param("void", 10.0, low=0, high=30) after '
            f"`from arena import param`, or [params] in the {MANIFEST} of another language."
        )
    listed = [f"{name} ({param.allowed})" for name, param in params.items()]
    return f"It has {', '.join(listed[:_LISTED])}{', ...' * (len(listed) > _LISTED)}."


def _python_files(bundle: Bundle) -> Iterator[tuple[str, PythonFile]]:
    for path, source in sorted(bundle.files.items()):
        if path.endswith(".py") and b"param" in source and b"arena" in source:
            yield path, PythonFile(bundle.main_file if bundle.single_file else path, source)
