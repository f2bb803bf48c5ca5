"""Screens of a few pixels, read and encoded at no cost: for tests of the store rather than of perception."""

import zlib

import numpy as np
import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.memory.experience import Experience
from memw_nb.memory.steps import RUN
from memw_nb.perception import screen as screens
from memw_nb.perception import tokenise as reading
from memw_nb.perception.cache import Recent
from memw_nb.perception.tokens import Token


class Encoder:
    def __init__(self, name="tiny", size=16):
        self.name, self.size = name, size

    def encode(self, frame, tokens):
        frame.image.load()
        return np.random.default_rng(zlib.crc32(tokens[0].text.encode())).standard_normal(self.size)


def frame(number):
    return mw.Frame(Image.new("RGB", (40, 30), (number % 256, number // 256, 0)))


def label(number):
    return f"Page{number:04}x"


def tokenise(frame):
    red, green, _ = frame.image.getpixel((0, 0))
    return (Token("button", label(green * 256 + red), (2, 2, 38, 28)),)


@pytest.fixture(autouse=True)
def tiny_screens(monkeypatch):
    """With caches of their own, so that a purge does not cost later tests the screens that were read for them."""
    monkeypatch.setattr(Recent, "_all", [])
    monkeypatch.setattr(reading, "_tokens", Recent(100))
    monkeypatch.setattr(screens, "_embeddings", Recent(100))
    monkeypatch.setattr(reading, "tokenise", tokenise)


def session(first, length=3, task="tour", **options):
    """Goes from the screen `first` through the next ones, and types on each."""
    numbers = range(first, first + length)
    return mw.Session(task, [mw.Step(frame(n), mw.Type(f"typed{n:04}x"), frame(n + 1)) for n in numbers], **options)


def memory(path=None, **options):
    return mw.Memory(path, encoder=Encoder(), **options)


def follow(memory, origin, step, kind=RUN, role=None):
    """Store a step as the agent stores one that follows `origin`, and give its id."""
    return Experience(memory).keep_last(mw.Session("tour", [step]), kind, True, origin, role, None)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def holds(folder, text):
    return any(text.encode() in data or text in file.name for file, data in contents(folder).items())
