"""The main window without its pages: navigation, slow loading, buttons, dialogs and the notification."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6 import QtWidgets as W
from PySide6.QtCore import QMargins, QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from .controls import STRETCH, Drawing, Item, column, label, make, panel, row
from .data import ACCOUNTS
from .look import Look
from .theme import colours_of, icon

FRAME = QMargins(1, 30, 1, 1)
"""The title bar and border that a window manager adds."""
Button = TypeVar("Button", bound=W.QAbstractButton)
Call = Callable[[], object]


def nothing() -> None:
    """What follows, where nothing does."""


class Window(W.QWidget):
    """It makes every button, so that each obeys the look and logs its use. A subclass calls `lay_out`."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.setWindowTitle("SalesDataProcessor")
        self.look, self.colours, self.log = look, colours_of(look.theme), list[str]()
        self.page, self.update_offered, self.update_installed = look.start, False, False
        self.user: str | None = None if look.start == "login" else ACCOUNTS[0]
        self.busy_text, self.status, self.account = label(), label("Ready"), label(style="muted")
        self.after_loading: Call = nothing
        self.loading = make(
            QTimer, self, singleShot=True, interval=round(look.delay * 1000), timeout=self.finish_loading
        )
        self.toast = Toast(self) if look.notification else None

    def logged(self, button: Button, action: Call = nothing) -> Button:
        name = button.text() or button.accessibleName()
        button.clicked.connect(lambda: self.log.append(name))
        button.clicked.connect(lambda: action())
        return button

    def button(self, text: str, action: Call, style: str = "") -> W.QPushButton:
        shown = self.look.relabel.get(text, text)
        button = make(W.QPushButton, shown, objectName=style, autoDefault=False, default=style == "primary")
        button.setProperty("original", text)
        return self.logged(button, action)

    def tick_box(self, box: Button) -> Button:
        # Fusion outlines the box in a darker shade of the window, which is invisible in a dark theme.
        palette = box.palette()
        palette.setColor(palette.ColorRole.Window, QColor("#b4bac4"))
        box.setPalette(palette)
        return self.logged(box)

    def icon_button(self, name: str, action: Call) -> W.QToolButton:
        look = {"icon": icon(name, self.colours.text), "iconSize": QSize(20, 20), "autoRaise": True}
        return self.logged(make(W.QToolButton, accessibleName=name, focusPolicy=Qt.FocusPolicy.NoFocus, **look), action)

    def by_release(self, *arrangements: tuple[Item, ...]) -> tuple[Item, ...]:
        """Of the arrangements for releases 1, 2 and 3, this release's."""
        return arrangements[self.look.release - 1]

    def reversed_in(self, release: int, *items: Item) -> tuple[Item, ...]:
        return items[::-1] if self.look.release == release else items

    def button_row(self, *buttons: W.QPushButton) -> Item:
        return row(*self.by_release((STRETCH, *buttons), (STRETCH, *buttons[::-1]), (*buttons, STRETCH)))

    def lay_out(self, pages: dict[str, W.QWidget], download: Call) -> None:
        spinner = Drawing(self.draw_spinner)
        spinner.setFixedSize(56, 56)
        make(QTimer, spinner, interval=40, timeout=spinner.update).start()
        busy = column(STRETCH, row(STRETCH, spinner, STRETCH), row(STRETCH, self.busy_text, STRETCH), STRETCH)
        self.pages, self.stack = pages | {"busy": panel(busy)}, W.QStackedWidget()
        for page in self.pages.values():
            self.stack.addWidget(page)
        middle = ("customers", "reports") if self.look.release == 2 else ("reports", "customers")
        self.nav = {n: self.button(n.title(), partial(self.go, n), "nav") for n in ("dashboard", *middle, "settings")}
        for button in self.nav.values():
            button.setCheckable(True)
        leave = self.button("Exit", self.close, "nav")
        self.side = panel(column(*self.nav.values(), STRETCH, leave, margin=8, spacing=4), "side")
        self.side.setFixedWidth(150)
        icons = [
            self.icon_button("Home", partial(self.go, "dashboard")),
            self.icon_button("Refresh", lambda: self.go(self.page)),
            self.icon_button("Download", partial(self.go, "reports", download)),
            self.icon_button("Log out", partial(self.log_in, None)),
        ]
        self.toolbar = panel(row(*icons, STRETCH, margin=5, spacing=8), "toolbar")
        self.status.setMinimumWidth(1)  # a long message must not widen the window
        status_bar = panel(row(self.status, STRETCH, self.account, margin=6), "status")
        body = row(*self.reversed_in(3, self.side, panel(column(self.stack, margin=14))), spacing=0)
        self.setLayout(column(self.toolbar, body, status_bar, spacing=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(600, 360)

    def draw_spinner(self, painter: QPainter, *_size: int) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(self.colours.accent), 6))
        painter.drawArc(QRect(5, 5, 46, 46), -int(time.monotonic() * 400 % 360 * 16), 250 * 16)

    def start(self, screen: QSize, draws_frame: bool = False) -> None:
        """Show it where the look says. Under a real window manager, Qt places the frame and not what is inside."""
        outer = QRect(*self.look.geometry(screen.width(), screen.height()))
        self.move((outer - FRAME if draws_frame else outer).topLeft())
        self.resize((outer - FRAME).size())
        self.show()
        self.finish_loading()

    def say(self, message: str) -> None:
        self.status.setText(message)

    def log_in(self, user: str | None) -> None:
        self.user = user
        self.go("dashboard" if user else "login")

    def go(self, page: str, then: Call = nothing) -> None:
        self.page = page
        self.say("Ready")
        self.load("Loading...", then)

    def load(self, message: str, then: Call) -> None:
        """Show the spinner for the look's delay, and then carry on."""
        self.after_loading = then
        if not self.look.delay:
            return self.finish_loading()
        self.busy_text.setText(message)
        self.show_page("busy")
        self.loading.start()

    def finish_loading(self) -> None:
        if not self.isVisible():
            return
        self.show_page(self.page)
        self.after_loading()
        if self.page == self.look.modal and not self.update_offered:
            self.update_offered = True
            offer = Dialog(self, self, "update_dialog", "Software update")
            lines = "A new version is available", "It includes fixes and improvements."
            offer.ask(*lines, main="Install now", then=self.install_update, other="Remind me later")

    def show_page(self, shown: str) -> None:
        self.stack.setCurrentWidget(self.pages[shown])
        self.side.setVisible(self.user is not None)
        self.toolbar.setVisible(self.user is not None)
        self.account.setText(f"Signed in as {self.user}" if self.user else f"Version {self.look.release}.0")
        for name, button in self.nav.items():
            button.setChecked(name == self.page)
        (self.pages[shown] if shown == "login" else self).setFocus()

    def install_update(self) -> None:
        self.update_installed = True
        self.say("Update installed")


class Dialog(W.QDialog):
    """A modal over a window, with a main button and perhaps one that closes it. It never blocks the event loop."""

    def __init__(self, over: W.QWidget, ui: Window, state: str, title: str) -> None:
        super().__init__(over, modal=True)
        self.over, self.ui, self.state, self.error = over, ui, state, label(style="error")
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def present(self, *body: Item, main: str, action: Call, other: str | None = "Cancel") -> None:
        buttons = [self.ui.button(main, action, "primary"), *([self.ui.button(other, self.reject)] if other else [])]
        self.setLayout(column(*body, self.ui.button_row(*buttons), margin=18, spacing=12))
        self.setFixedSize(max(400, self.sizeHint().width()), self.sizeHint().height())
        self.move(self.over.geometry().center() - self.rect().center() + QPoint(0, 10))
        self.show()

    def ask(self, question: str, detail: str, main: str, then: Call = nothing, other: str | None = "Cancel") -> None:
        self.accepted.connect(then)
        self.present(label(question, "strong"), label(detail), main=main, action=self.accept, other=other)


class Toast(W.QFrame):
    """A notification above every window: in the corner, or over one button whenever that button shows."""

    def __init__(self, ui: Window) -> None:
        super().__init__(ui, Qt.WindowType.ToolTip)
        self.ui, self.target = ui, ui.look.notification
        self.setObjectName("toast")
        self.setAccessibleName("notification")
        heading = row(label("New message", "strong"), STRETCH, ui.icon_button("Dismiss", self.dismiss))
        self.setLayout(column(heading, label("Team lunch is at noon today."), margin=10, spacing=2))
        self.setFixedSize(290, 76)
        make(QTimer, self, interval=100, timeout=self.follow).start()

    def dismiss(self) -> None:
        self.target = False
        self.hide()

    def follow(self) -> None:
        frame = self.ui.geometry()
        corner = frame.topRight() + QPoint(-self.width() - 6, -22) if self.target is True else None
        for button in self.ui.findChildren(W.QPushButton):
            if button.isVisible() and self.target in (button.text(), button.property("original")):
                # Off centre, so that a click meant for the button cannot hit the cross.
                corner = button.mapToGlobal(button.rect().center()) - QPoint(self.width() // 2, 52)
        if corner is not None:  # within the window, the cross is always on the screen
            self.move(min(max(corner.x(), frame.left()), frame.right() - self.width()), corner.y())
        self.setVisible(corner is not None and self.ui.isVisible())
        front = (W.QApplication.activeModalWidget() or self.ui).windowHandle()
        if self.isVisible() and self.windowHandle().transientParent() is not front:
            self.windowHandle().setTransientParent(front)  # or a modal would block its clicks
            self.raise_()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.ui.log.append("notification")
