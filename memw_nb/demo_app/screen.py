"""A screen without a display: it paints the windows into one image and routes input, as a window manager would."""

from typing import Any

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from .inspection import FRAME, is_framed, outer_rect, tree, truth, windows
from .keys import MODIFIERS, Stroke, character_stroke, shortcut_strokes
from .look import SCREEN, Look
from .theme import draw_icon
from .window import MainWindow

_BUTTONS = {
    "left": Qt.MouseButton.LeftButton,
    "middle": Qt.MouseButton.MiddleButton,
    "right": Qt.MouseButton.RightButton,
}
_PLAIN = Qt.KeyboardModifier.NoModifier


def _title_bar(window: QWidget) -> QRect:
    outer = outer_rect(window)
    return QRect(outer.x(), outer.y(), outer.width(), FRAME.top() if is_framed(window) else 0)


def _close_box(window: QWidget) -> QRect:
    bar = _title_bar(window)
    return QRect(bar.right() - 28, bar.top() + 5, 20, 20)


def _local(window: QWidget, point: QPoint) -> QPoint:
    local = window.mapFromGlobal(point)
    return QPoint(1, 0) if local.isNull() else local  # QTest takes (0, 0) to mean the middle


class Screen:
    """The program under one look. Arguments are in pixels; Qt's own units are those divided by the scale."""

    def __init__(self, look: Look) -> None:
        self.scale, self.main = look.scale, MainWindow(look)
        self.rect = QRect(0, 0, int(SCREEN[0] / look.scale), int(SCREEN[1] / look.scale))
        self.image = QImage(*SCREEN, QImage.Format.Format_RGB32)
        self.image.setDevicePixelRatio(look.scale)
        inner = QRect(*look.geometry(self.rect.width(), self.rect.height())).marginsRemoved(FRAME)
        self.main.start(inner.x(), inner.y(), inner.width(), inner.height())
        self.settle()

    def close(self) -> None:
        for window in reversed(windows(self.main)):
            window.close()
        self.main.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def active(self) -> QWidget | None:
        """The window that has the keyboard: the front dialog, or else the main one."""
        return next(filter(is_framed, reversed(windows(self.main))), None)

    def settle(self) -> None:
        QApplication.processEvents()
        window = self.active()
        if window and QApplication.activeWindow() is not window and not QApplication.activePopupWidget():
            window.activateWindow()
        QApplication.processEvents()

    def truth(self) -> dict[str, Any]:
        return truth(self.main)

    def tree(self) -> list[dict[str, Any]]:
        return tree(self.main, self.rect)

    def screenshot(self) -> bytes:
        """The pixels as BGRX."""
        self.settle()
        colours, active = self.main.ui.colours, self.active()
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

    def _window_at(self, point: QPoint) -> QWidget | None:
        """The topmost window at a point, unless a modal blocks it."""
        top = next((each for each in reversed(windows(self.main)) if outer_rect(each).contains(point)), None)
        return None if top and is_framed(top) and top is not self.active() else top

    def _press_target(self, point: QPoint) -> QWidget | None:
        popup = QApplication.activePopupWidget()
        if popup and not popup.geometry().contains(point):  # a press elsewhere only closes a pop-up
            popup.close()
            return None
        return self._window_at(point)

    def click(self, x: int, y: int, button: str, count: int, keys: list[str]) -> None:
        point, held = self._point(x, y), _PLAIN
        for key in keys:
            held |= MODIFIERS[key]
        for remaining in reversed(range(count)):
            window = self._press_target(point)
            if window and window.geometry().contains(point):
                handle, local = window.windowHandle(), _local(window, point)
                QTest.mouseMove(handle, local)
                # With a delay, QTest lets the next click join this one; without, it keeps them apart.
                QTest.mouseClick(handle, _BUTTONS[button], held, local, 1 if remaining else -1)
            elif window and button == "left" and _close_box(window).contains(point):
                self.main.ui.log.append("Close")
                window.close()
            self.settle()

    def hover(self, x: int, y: int) -> None:
        if window := self._window_at(point := self._point(x, y)):
            QTest.mouseMove(window.windowHandle(), _local(window, point))

    def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        start, end = self._point(x, y), self._point(to_x, to_y)
        window = self._press_target(start)
        if window and _title_bar(window).contains(start):
            window.move(window.pos() + end - start)
        elif window:
            handle = window.windowHandle()
            QTest.mouseMove(handle, _local(window, start))
            QTest.mousePress(handle, _BUTTONS["left"], _PLAIN, _local(window, start))
            for step in range(1, 9):
                QTest.mouseMove(handle, _local(window, start + (end - start) * (step / 8)))
            QTest.mouseRelease(handle, _BUTTONS["left"], _PLAIN, _local(window, end))

    def scroll(self, x: int, y: int, dy: int, dx: int) -> None:
        point = self._point(x, y)
        if window := self._window_at(point):
            places = QPointF(window.mapFromGlobal(point)), QPointF(point)
            for notches, turn in ((dy, QPoint(0, -120)), (dx, QPoint(-120, 0))):
                for _ in range(min(abs(notches), 200)):
                    angle, phase = turn if notches > 0 else -turn, Qt.ScrollPhase.NoScrollPhase
                    event = QWheelEvent(*places, QPoint(), angle, Qt.MouseButton.NoButton, _PLAIN, phase, False)
                    QApplication.sendEvent(window.windowHandle(), event)

    def type(self, text: str) -> None:
        self._press([character_stroke(character) for character in text.replace("\r\n", "\n")])

    def key(self, names: list[str]) -> None:
        self._press(shortcut_strokes(names))

    def _press(self, strokes: list[Stroke]) -> None:
        for key, text, modifiers in strokes:
            if not (window := self.active()):
                return
            if key == Qt.Key.Key_F4 and modifiers == Qt.KeyboardModifier.AltModifier:
                window.close()
            else:
                QTest.sendKeyEvent(QTest.KeyAction.Click, window.windowHandle(), key, text, modifiers)
            self.settle()
