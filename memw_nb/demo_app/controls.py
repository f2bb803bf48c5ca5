"""The building blocks of pages and dialogs."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from PySide6.QtCore import QRect, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QFrame,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QWidget,
)

from .look import Look
from .theme import THEMES, icon

STRETCH = None
Item = QWidget | QLayout | None
Button = TypeVar("Button", bound=QAbstractButton)


class Controls:
    """Makes the buttons, so that each obeys the look and logs its use."""

    def __init__(self, look: Look) -> None:
        self.look, self.colours = look, THEMES[look.theme]
        self.log: list[str] = []

    def logged(self, button: Button, action: Callable[[], object] = lambda: None) -> Button:
        name = button.text() or button.accessibleName()
        button.clicked.connect(lambda: self.log.append(name))
        button.clicked.connect(lambda: action())
        return button

    def button(self, text: str, action: Callable[[], object], style: str = "") -> QPushButton:
        button = QPushButton(self.look.relabel.get(text, text))
        button.setObjectName(style)
        button.setProperty("original", text)
        button.setAutoDefault(False)
        button.setDefault(style == "primary")
        return self.logged(button, action)

    def tick_box(self, box: Button) -> Button:
        # Fusion outlines the box in a darker shade of the window, which is invisible in a dark theme.
        palette = box.palette()
        palette.setColor(palette.ColorRole.Window, QColor("#b4bac4"))
        box.setPalette(palette)
        return self.logged(box)

    def icon_button(self, name: str, action: Callable[[], object]) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIcon(icon(name, self.colours.text))
        button.setIconSize(QSize(20, 20))
        button.setAccessibleName(name)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return self.logged(button, action)

    def button_row(self, *buttons: QPushButton) -> QBoxLayout:
        """Each release has its own idea of where buttons go."""
        orders = {1: (STRETCH, *buttons), 2: (STRETCH, *buttons[::-1]), 3: (*buttons, STRETCH)}
        return row(*orders[self.look.release])


def _box(direction: QBoxLayout.Direction, items: Iterable[Item], margin: int, spacing: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: Item, margin: int = 0, spacing: int = 10) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 10) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margin, spacing)


def panel(layout: QLayout, style: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def label(text: str = "", style: str = "") -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    return widget


def text_field(name: str, text: str = "") -> QLineEdit:
    field = QLineEdit(text)
    field.setAccessibleName(name)
    return field


def captioned(field: QLineEdit) -> QBoxLayout:
    return column(label(field.accessibleName()), field, spacing=4)


class Table(QTableWidget):
    """Read-only rows, of which one can be selected."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(0, len(columns))
        self.setHorizontalHeaderLabels(columns)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setHighlightSections(False)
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


class Spinner(QWidget):
    def __init__(self, colour: str) -> None:
        super().__init__()
        self.colour = colour
        self.setFixedSize(56, 56)
        timer = QTimer(self, interval=40)
        timer.timeout.connect(self.update)
        timer.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(self.colour), 6))
            painter.drawArc(QRect(5, 5, 46, 46), -int(time.monotonic() * 400 % 360 * 16), 250 * 16)


class BarChart(QWidget):
    def __init__(self, values: Sequence[float], colour: str) -> None:
        super().__init__()
        self.values, self.colour = values, colour
        self.setSizePolicy(self.sizePolicy().Policy.Expanding, self.sizePolicy().Policy.Expanding)

    def paintEvent(self, event: QPaintEvent) -> None:
        step = self.width() // len(self.values)
        with QPainter(self) as painter:
            for index, value in enumerate(self.values):
                height = round(self.height() * value / max(self.values))
                painter.fillRect(index * step + step // 5, self.height() - height, step * 3 // 5, height, self.colour)
