"""Write api.md from the docstrings: `python run.py python docs/make_reference.py`."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

import memw_nb as mw

# What the public calls give back.
RESULTS = (
    "recorder.recording:Recording",
    "agent.run:Run",
    "routines.versions:Versions",
    "agent.situation:Situation",
    "memory.hits:Hit",
    "perception.screen:Screen",
    "states.states:States",
    "states.state:State",
    "states.graph:StateGraph",
    "lifecycle.rules:Rule",
    "latent.policy:LatentPolicy",
    "widgets.teach:TeachPanel",
    "widgets.control:ControlPanel",
)
SETUP = """import memw_nb as mw

desk = mw.Sandbox()
memory = mw.datasets.memory()
session = mw.datasets.sessions()[0]"""
HEAD = f"""# API reference

This page is made from the docstrings by `make_reference.py`. Each example starts from these names:

```python
{SETUP}
```
"""
SECTION = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)


def public() -> Iterator[tuple[str, object]]:
    for name in mw.__all__:
        if inspect.ismodule(thing := getattr(mw, name)):
            yield from ((f"mw.{name}.{inner}", getattr(thing, inner)) for inner in thing.__all__)
        else:
            yield f"mw.{name}", thing


def members(owner: object) -> dict[str, object]:
    ours = [base for base in getattr(owner, "__mro__", ()) if base.__module__.startswith("memw_nb")]
    found = {name: inspect.getattr_static(owner, name) for base in ours for name in vars(base) if name[0] != "_"}
    fields = getattr(owner, "__dataclass_fields__", ())
    return {
        name: member
        for name, member in found.items()
        if name not in fields and (inspect.isfunction(member) or isinstance(member, property | cached_property))
    }


def arguments(thing: object) -> str:
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return ""
    given = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
    plain = [each.replace(annotation=each.empty) for each in given]
    short = [
        each.replace(default=...)
        if each.default is not each.empty and re.search("<|.{30}", repr(each.default))
        else each
        for each in plain
    ]
    return str(inspect.Signature(short)).replace("Ellipsis", "...")


def markdown(thing: object) -> str:
    summary, *rest = SECTION.split(inspect.getdoc(thing) or "")
    parts = [summary.strip()]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{body.strip()}\n```")
        else:
            items = re.findall(r"^(\S.*)\n((?:    .*\n?)+)", body, re.MULTILINE)
            parts.append(f"{title}:\n\n" + "\n".join(f"- `{name}`: {' '.join(text.split())}" for name, text in items))
    return "\n\n".join(parts)


def entry(heading: str, owner: object) -> Iterator[str]:
    yield f"### `{heading}`\n\n{markdown(owner)}\n"
    for name, member in members(owner).items():
        yield f"**`.{name}{arguments(member)}`** {markdown(member)}\n"


def reference() -> str:
    parts = [HEAD, "## What you call\n"]
    for name, thing in public():
        parts += entry(name + arguments(thing), thing)
    parts.append("## What you get back\n")
    for name in RESULTS:
        parts += entry(name.partition(":")[2], resolve_name(f"memw_nb.{name}"))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8")
