"""The main window: navigation, the toolbar, the status bar and slow loading."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from . import accounts, data, pages
from .controls import STRETCH, Controls, Spinner, column, label, panel, row
from .dialogs import Dialog, Toast
from .look import Look


class MainWindow(QWidget):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.setWindowTitle("SalesDataProcessor")
        self.look, self.ui = look, Controls(look)
        self.page, self.update_offered, self.update_installed = look.start, False, False
        self.user: str | None = None if look.start == "login" else data.ACCOUNTS[0]
        self.login = pages.Login(self.ui, self.log_in)
        self.reports = pages.Reports(self.ui, self)
        self.customers = pages.Customers(self.ui, self)
        self.settings = pages.Settings(self.ui, self)
        self.invoices = accounts.Invoices(self.ui, self.go)
        self.ledger = accounts.Ledger(self.ui, self, self.go)
        self.pages: dict[str, QWidget] = {
            "login": self.login,
            "dashboard": pages.Dashboard(self.ui),
            "reports": self.reports,
            "customers": self.customers,
            "settings": self.settings,
            "invoices": self.invoices,
            "ledger": self.ledger,
        }
        self.busy_text, self.status, self.account = label(), label(), label(style="muted")
        spinner = row(STRETCH, Spinner(self.ui.colours.accent), STRETCH)
        self.busy = panel(column(STRETCH, spinner, row(STRETCH, self.busy_text, STRETCH), STRETCH))
        self.stack = QStackedWidget()
        for page in (*self.pages.values(), self.busy):
            self.stack.addWidget(page)
        self.after_loading: Callable[[], None] = lambda: None
        self.loading = QTimer(self, singleShot=True, interval=round(look.delay * 1000))
        self.loading.timeout.connect(self.finish_loading)
        self.toast = Toast(self, self.ui) if look.notification else None
        self.lay_out()

    def lay_out(self) -> None:
        ui, release = self.ui, self.look.release
        order = ("dashboard", "customers", "reports") if release == 2 else ("dashboard", "reports", "customers")
        self.nav = {name: ui.button(name.title(), partial(self.go, name), "nav") for name in (*order, "settings")}
        for button in self.nav.values():
            button.setCheckable(True)
        leave = ui.button("Exit", self.close, "nav")
        self.side = panel(column(*self.nav.values(), STRETCH, leave, margin=8, spacing=4), "side")
        self.side.setFixedWidth(150)
        tools: dict[str, Callable[[], None]] = {
            "Home": partial(self.go, "dashboard"),
            "Refresh": lambda: self.go(self.page),
            "Download": partial(self.go, "reports", self.reports.open_export),
            "Log out": partial(self.log_in, None),
        }
        icons = [ui.icon_button(name, action) for name, action in tools.items()]
        self.toolbar = panel(row(*icons, STRETCH, margin=5, spacing=8), "toolbar")
        self.status.setMinimumWidth(1)  # a long message must not widen the window
        status_bar = panel(row(self.status, STRETCH, self.account, margin=6), "status")
        middle = [self.side, panel(column(self.stack, margin=14))]
        self.setLayout(
            column(self.toolbar, row(*middle[:: -1 if release == 3 else 1], spacing=0), status_bar, spacing=0)
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def start(self, x: int, y: int, width: int, height: int) -> None:
        self.move(x, y)
        self.setMinimumSize(600, 360)
        self.resize(width, height)
        self.show()
        self.say("Ready")
        self.show_page()
        self.offer_update()

    def say(self, message: str) -> None:
        self.status.setText(message)

    def log_in(self, user: str | None) -> None:
        self.user = user
        self.go("dashboard" if user else "login")

    def go(self, page: str, then: Callable[[], None] = lambda: None) -> None:
        self.page = page
        self.say("Ready")
        self.load("Loading...", then)

    def load(self, message: str, then: Callable[[], None]) -> None:
        """Show the spinner for the look's delay, and then carry on."""
        self.after_loading = then
        if not self.look.delay:
            return self.finish_loading()
        self.show_page()
        self.busy_text.setText(message)
        self.stack.setCurrentWidget(self.busy)
        self.setFocus()
        self.loading.start()

    def finish_loading(self) -> None:
        if self.isVisible():
            self.show_page()
            self.after_loading()
            self.offer_update()

    def show_page(self) -> None:
        self.stack.setCurrentWidget(self.pages[self.page])
        self.side.setVisible(self.user is not None)
        self.toolbar.setVisible(self.user is not None)
        self.account.setText(f"Signed in as {self.user}" if self.user else f"Version {self.look.release}.0")
        for name, button in self.nav.items():
            button.setChecked(name == self.page)
        (self if self.user else self.login).setFocus()

    def offer_update(self) -> None:
        if self.page == self.look.modal and not self.update_offered:
            self.update_offered = True
            offer = Dialog(self, self.ui, "update_dialog", "Software update")
            lines = "A new version is available", "It includes fixes and improvements."
            offer.ask(*lines, main="Install now", then=self.install_update, other="Remind me later")

    def install_update(self) -> None:
        self.update_installed = True
        self.say("Update installed")
