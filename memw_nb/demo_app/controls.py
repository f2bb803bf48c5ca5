"""Layouts, and the widgets that log nothing."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QLayout, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

STRETCH = None
Item = QWidget | QLayout | None
Made = TypeVar("Made")


def make(kind: Callable[..., Made], *arguments: Any, **properties: Any) -> Made:
    """Qt's constructors take any property by keyword, but their type stubs list only some."""
    return kind(*arguments, **properties)


def row(*items: Item, margin: int = 0, spacing: int = 10) -> QBoxLayout:
    layout = make(QBoxLayout, QBoxLayout.Direction.LeftToRight, spacing=spacing)
    layout.setContentsMargins(QMargins() + margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def column(*items: Item, margin: int = 0, spacing: int = 10) -> QBoxLayout:
    layout = row(*items, margin=margin, spacing=spacing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def panel(layout: QLayout, style: str = "") -> QFrame:
    frame = make(QFrame, objectName=style)
    frame.setLayout(layout)
    return frame


def label(text: str = "", style: str = "") -> QLabel:
    return make(QLabel, text, textFormat=Qt.TextFormat.PlainText, objectName=style)


def text_field(name: str, text: str = "") -> QLineEdit:
    return make(QLineEdit, text, accessibleName=name)


def captioned(field: QLineEdit) -> QBoxLayout:
    return column(label(field.accessibleName()), field, spacing=4)


class Table(QTableWidget):
    """Read-only rows, of which one can be selected."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(0, len(columns))
        self.setHorizontalHeaderLabels(columns)
        header = self.horizontalHeader()
        header.setSectionResizeMode(header.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        self.verticalHeader().hide()
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)

    def fill(self, rows: Sequence[Iterable[object]]) -> None:
        self.clearSelection()
        self.setRowCount(len(rows))
        for y, values in enumerate(rows):
            for x, value in enumerate(values):
                self.setItem(y, x, QTableWidgetItem(f"{value:,.2f}" if isinstance(value, float) else str(value)))


class Drawing(QWidget):
    """A widget that a function paints. It is given the painter, the width and the height."""

    def __init__(self, draw: Callable[[QPainter, int, int], None]) -> None:
        super().__init__()
        self.draw = draw
        self.setSizePolicy(self.sizePolicy().Policy.Expanding, self.sizePolicy().Policy.Expanding)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter, self.width(), self.height())
