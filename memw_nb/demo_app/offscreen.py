"""The Sandbox's child process: the program on Qt's offscreen platform, under a window manager of our own."""

import contextlib
import json
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt, QTimer, qInstallMessageHandler
from PySide6.QtGui import QColor, QImage, QKeySequence, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from .inspection import is_framed, outer_rect, tree, truth, windows
from .look import SCREEN, Look
from .pages import Program
from .theme import apply_theme, draw_icon, set_up
from .window import FRAME

Held = Qt.KeyboardModifier
PLAIN, LEFT = Held.NoModifier, Qt.MouseButton.LeftButton
# Qt calls the Command key Control, so either gives the system's usual shortcut.
MODIFIERS = {"ctrl": "Control", "command": "Control", "alt": "Alt", "shift": "Shift", "win": "Meta"}
QT_NAMES = {"enter": "Return", "pageup": "PgUp", "pagedown": "PgDown", "apps": "Menu", "printscreen": "Print"}
QT_NAMES |= {"\n": "Return", "\r": "Return", "\t": "Tab", " ": "Space"}
CHARACTERS = {"space": " ", "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "decimal": "."}
CHARACTERS |= {"separator": ",", **{f"num{digit}": str(digit) for digit in range(10)}}
SHIFTED = str.maketrans("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?')  # a US keyboard


def _held(names: list[str]) -> Held:
    return Held(sum({getattr(Held, f"{MODIFIERS[name]}Modifier").value for name in names if name in MODIFIERS}))


def _title_bar(window: QWidget) -> QRect:
    outer = outer_rect(window)
    return QRect(outer.x(), outer.y(), outer.width(), FRAME.top() if is_framed(window) else 0)


def _close_box(window: QWidget) -> QRect:
    return QRect(_title_bar(window).right() - 28, _title_bar(window).top() + 5, 20, 20)


def _local(window: QWidget, point: QPoint) -> QPoint:
    local = window.mapFromGlobal(point)
    return QPoint(1, 0) if local.isNull() else local  # QTest takes (0, 0) to mean the middle


class Screen:
    """It paints the windows into one image and routes input. Qt's units are its pixels divided by the look's scale."""

    main: Program

    def __init__(self, app: QApplication) -> None:
        self.app, self.theme = app, ""

    def reset(self, **options: Any) -> None:
        look = Look(**options)
        if self.theme:
            for window in reversed(windows(self.main)):
                window.close()
            self.main.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if look.theme != self.theme:
            apply_theme(self.app, look.theme)
        self.theme, self.scale, self.main = look.theme, look.scale, Program(look)
        self.rect = QRect(0, 0, int(SCREEN[0] / look.scale), int(SCREEN[1] / look.scale))
        self.image = QImage(*SCREEN, QImage.Format.Format_RGB32)
        self.image.setDevicePixelRatio(look.scale)
        self.main.start(self.rect.size(), draws_frame=True)

    def run(self, method: Callable[[], Any]) -> Any:
        """Call a method on Qt's thread, and wait for its result."""

        def call() -> None:
            if (value := method()) is None:  # an action, whose effects the next request must see
                self._settle()
            result.set_result(value)

        result = Future[Any]()
        QTimer.singleShot(0, self.app, call)
        return result.result()

    def _active(self) -> QWidget | None:
        """The window that has the keyboard: the front dialog, or else the main one."""
        return next(filter(is_framed, reversed(windows(self.main))), None)

    def _settle(self) -> None:
        QApplication.processEvents()
        window = self._active()
        if window and QApplication.activeWindow() is not window and not QApplication.activePopupWidget():
            window.activateWindow()
        QApplication.processEvents()

    def truth(self) -> dict[str, Any]:
        return truth(self.main)

    def tree(self) -> list[dict[str, Any]]:
        return tree(self.main, self.rect)

    def screenshot(self) -> bytes:
        """The pixels as BGRX."""
        self._settle()
        colours, active = self.main.colours, self._active()
        self.image.fill(QColor(colours.desktop))
        with QPainter(self.image) as painter:
            for window in windows(self.main):
                if is_framed(window):
                    bar = _title_bar(window)
                    painter.fillRect(outer_rect(window), QColor(colours.line))
                    painter.fillRect(bar.adjusted(1, 1, -1, 0), QColor(colours.title))
                    painter.setPen(QColor(colours.text))
                    painter.drawText(bar, Qt.AlignmentFlag.AlignCenter, window.windowTitle())
                    painter.save()
                    painter.translate(_close_box(window).topLeft())
                    draw_icon(painter, "Dismiss", colours.text)
                    painter.restore()
                window.render(painter, window.geometry().topLeft())
                if is_framed(window) and window is not active:
                    painter.fillRect(outer_rect(window), QColor(0, 0, 0, 60))
        return bytes(self.image.constBits())

    def _point(self, x: int, y: int) -> QPoint:
        return QPoint(int(x / self.scale), int(y / self.scale))

    def _window_at(self, point: QPoint, is_press: bool = False) -> QWidget | None:
        """The topmost window at a point, unless a modal blocks it. A press beside a pop-up only closes that."""
        if is_press and (popup := QApplication.activePopupWidget()) and not popup.geometry().contains(point):
            popup.close()
            return None
        top = next((each for each in reversed(windows(self.main)) if outer_rect(each).contains(point)), None)
        return None if top and is_framed(top) and top is not self._active() else top

    def click(self, x: int, y: int, button: str, count: int, keys: list[str]) -> None:
        point, pressed = self._point(x, y), Qt.MouseButton[f"{button.title()}Button"]
        for remaining in reversed(range(count)):
            window = self._window_at(point, is_press=True)
            if window and window.geometry().contains(point):
                QTest.mouseMove(handle := window.windowHandle(), local := _local(window, point))
                # With a delay, QTest lets the next click join this one; without, it keeps them apart.
                QTest.mouseClick(handle, pressed, _held(keys), local, 1 if remaining else -1)
            elif window and pressed == LEFT and _close_box(window).contains(point):
                self.main.log.append("Close")
                window.close()
            self._settle()

    def hover(self, x: int, y: int) -> None:
        if window := self._window_at(point := self._point(x, y)):
            QTest.mouseMove(window.windowHandle(), _local(window, point))

    def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        start, end = self._point(x, y), self._point(to_x, to_y)
        window = self._window_at(start, is_press=True)
        if window and _title_bar(window).contains(start):
            window.move(window.pos() + end - start)
        elif window:
            QTest.mouseMove(handle := window.windowHandle(), _local(window, start))
            QTest.mousePress(handle, LEFT, PLAIN, _local(window, start))
            for step in range(1, 9):
                QTest.mouseMove(handle, _local(window, start + (end - start) * (step / 8)))
            QTest.mouseRelease(handle, LEFT, PLAIN, _local(window, end))

    def scroll(self, x: int, y: int, dy: int, dx: int) -> None:
        if window := self._window_at(point := self._point(x, y)):
            places = QPointF(window.mapFromGlobal(point)), QPointF(point)
            for notches, turn in ((dy, QPoint(0, -120)), (dx, QPoint(-120, 0))):
                for _ in range(min(abs(notches), 200)):
                    angle, phase = turn if notches > 0 else -turn, Qt.ScrollPhase.NoScrollPhase
                    event = QWheelEvent(*places, QPoint(), angle, Qt.MouseButton.NoButton, PLAIN, phase, False)
                    QApplication.sendEvent(window.windowHandle(), event)

    def type(self, text: str) -> None:
        for character in text.replace("\r\n", "\n"):
            self._strike(character if character.isascii() else "", character, PLAIN)

    def key(self, names: list[str]) -> None:
        """Press a shortcut such as ["ctrl", "s"]. Modifiers alone do nothing here."""
        held = _held(names)
        for name in (CHARACTERS.get(name, name) for name in names if name not in MODIFIERS):
            texts = {PLAIN: name, Held.ShiftModifier: name.translate(SHIFTED).upper()} if len(name) == 1 else {}
            self._strike("Backtab" if name == "tab" and "shift" in names else name, texts.get(held, ""), held)

    def _strike(self, name: str, text: str, held: Held) -> None:
        key = QKeySequence(QT_NAMES.get(name, name))[0].key() if name else Qt.Key.Key_unknown  # type: ignore[index]
        if (window := self._active()) and (key, held) == (Qt.Key.Key_F4, Held.AltModifier):
            window.close()
        elif window:
            QTest.sendKeyEvent(QTest.KeyAction.Click, window.windowHandle(), key, text, held)
        self._settle()


def _crash(*error: Any) -> None:
    """Qt would carry on after an exception in a slot, and hide the bug."""
    traceback.print_exception(*error)
    sys.stderr.flush()
    os._exit(1)


def _report(kind: object, context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):  # offscreen's chatter would bury a real error
        print(message, file=sys.stderr, flush=True)


def main(serve: Callable[..., None]) -> None:
    """`serve(server, run)` answers requests until there are no more."""
    sys.excepthook = _crash
    qInstallMessageHandler(_report)
    size = {"name": "sandbox", "x": 0, "y": 0, "width": SCREEN[0], "height": SCREEN[1], "logicalDpi": 96}
    # A relative name, because Qt splits its platform string at the colon of a Windows path.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("screen.json").write_text(json.dumps({"windowFrameMargins": False, "screens": [size]}))
        app = QApplication(["SalesDataProcessor", "-platform", "offscreen:configfile=screen.json"])
    app.setQuitOnLastWindowClosed(False)
    app.setCursorFlashTime(0)  # the same state gives the same pixels
    set_up(app)

    def answer() -> None:
        try:
            serve(screen := Screen(app), screen.run)
        finally:
            os._exit(0)

    threading.Thread(target=answer).start()
    app.exec()
