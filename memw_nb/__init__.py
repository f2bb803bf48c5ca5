"""memw_nb: show a GUI agent a task once, see what it remembers, and watch it repeat the task."""

import sys
from importlib import import_module
from typing import Any

from memw_nb.sessions import screen_reader

__version__ = "0.1.0"

if sys.platform == "darwin":
    from memw_nb.openmp import keep_runtimes_apart

    keep_runtimes_apart()

# Names load on first use: torch, FAISS and UMAP take seconds to import.
_HOMES = {
    "Click": "sessions.actions",
    "Drag": "sessions.actions",
    "Hover": "sessions.actions",
    "Key": "sessions.actions",
    "Open": "sessions.actions",
    "Read": "sessions.actions",
    "Scroll": "sessions.actions",
    "Type": "sessions.actions",
    "Wait": "sessions.actions",
    "Frame": "sessions.frame",
    "Session": "sessions.session",
    "Step": "sessions.session",
    "load": "importers.loader",
    "MemwError": "errors",
    "DesktopError": "errors",
    "FormatError": "errors",
    "perceive": "perception.screen",
    "Stages": "perception.tokenise",
    "TokenEncoder": "perception.encoders",
    "ResNetEncoder": "perception.encoders",
    "locate": "perception.locate",
    "Sandbox": "desktop.sandbox",
    "LocalDesktop": "desktop.local",
    "VirtualDesktop": "desktop.virtual",
    "BrowserDesktop": "desktop.browser",
    "GymDesktop": "desktop.gym",
    "record": "recorder.recording",
    "Memory": "memory.memory",
    "discover": "states.discovery",
    "compare_encoders": "states.discovery",
    "datasets": "datasets",
    "consolidate": "lifecycle.rules",
    "rules": "lifecycle.rules",
    "forget": "lifecycle.forgetting",
    "audit": "lifecycle.audit",
    "Routine": "routines.library",
    "routine": "routines.library",
    "versions": "routines.versions",
    "Agent": "agent.agent",
    "Ask": "agent.decisions",
    "Done": "agent.decisions",
    "evaluate": "agent.evaluation",
    "policies": "agent.policies",
    "latent": "latent",
    "explore": "widgets.explore",
    "control": "widgets.control",
    "review": "widgets.review",
    "teach": "widgets.teach",
}
__all__ = list(_HOMES)


def _redaction() -> screen_reader.ScreenReader:
    from memw_nb.perception import redaction

    return redaction


screen_reader.get = _redaction


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'memw_nb' has no attribute {name!r}")
    home = import_module(f"memw_nb.{_HOMES[name]}")
    value = globals()[name] = home if name in ("datasets", "latent", "policies") else getattr(home, name)
    return value


def __dir__() -> list[str]:
    return __all__
