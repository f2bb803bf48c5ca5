"""The pages of the main window."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QListView, QWidget

from . import data
from .controls import STRETCH, BarChart, Controls, Item, Table, captioned, column, label, panel, row, text_field
from .dialogs import CustomerDialog, Dialog, ExportDialog
from .look import SETTINGS


class Shell(Protocol):
    """What a page needs of the main window."""

    def say(self, message: str) -> None: ...

    def load(self, message: str, then: Callable[[], None]) -> None: ...


class Login(QWidget):
    def __init__(self, ui: Controls, enter: Callable[[str], None]) -> None:
        super().__init__()
        self.ui, self.enter = ui, enter
        self.user, self.password, self.error = text_field("User name"), text_field("Password"), label(style="error")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.setFocusProxy(self.user)
        button = ui.button("Log in", self.submit, "primary")
        self.user.returnPressed.connect(button.click)
        self.password.returnPressed.connect(button.click)
        form = column(
            *(label("Welcome back", "heading"), label("Use your company account.", "muted")),
            *(captioned(self.user), captioned(self.password), self.error),
            button if ui.look.release == 1 else ui.button_row(button),
            margin=24,
        )
        card = panel(form, "card")
        card.setFixedWidth(350)
        places = {1: (STRETCH, card, STRETCH), 2: (card, STRETCH), 3: (STRETCH, card)}
        self.setLayout(column(STRETCH, row(*places[ui.look.release]), STRETCH, margin=16))

    def submit(self) -> None:
        accepted = self.user.text() in data.ACCOUNTS and self.password.text() == self.ui.look.password
        self.password.clear()
        self.error.setText("" if accepted else "Wrong user name or password.")
        if accepted:
            user = self.user.text()
            self.user.clear()
            self.enter(user)


class Dashboard(QWidget):
    def __init__(self, ui: Controls) -> None:
        super().__init__()
        sales = data.sales(ui.look.seed, "Last month")
        figures = {
            "Revenue": f"${sum(sale[4] for sale in sales):,.0f}",
            "Orders": str(len(sales)),
            "Units sold": str(sum(sale[3] for sale in sales)),
        }
        cards = [
            panel(column(label(name, "muted"), label(figure, "heading"), margin=12, spacing=4), "card")
            for name, figure in figures.items()
        ]
        chart = BarChart([sale[4] for sale in sales[:12]], ui.colours.accent)
        parts: tuple[Item, ...] = (
            row(*cards),
            panel(column(label("Recent orders by value", "strong"), chart, margin=12), "card"),
        )
        self.setLayout(column(label("Sales overview", "heading"), *parts[:: -1 if ui.look.release == 3 else 1]))


class Reports(QWidget):
    def __init__(self, ui: Controls, shell: Shell) -> None:
        super().__init__()
        self.ui, self.shell = ui, shell
        self.files: list[dict[str, str]] = []
        self.table, self.total, self.period = Table(data.SALES_COLUMNS), label(style="muted"), QComboBox()
        self.period.setAccessibleName("Period")
        self.period.setView(QListView(spacing=3))
        self.period.setFixedSize(160, 30)
        self.period.addItems(data.PERIODS)
        self.period.textActivated.connect(ui.log.append)
        self.period.currentTextChanged.connect(self.refill)
        export, choice = ui.button("Export", self.open_export, "primary"), (label("Period"), self.period)
        top, bottom = {
            1: ((*choice, STRETCH), (self.total, STRETCH, export)),
            2: ((*choice, STRETCH, export), (self.total, STRETCH)),
            3: ((STRETCH, *choice), (export, STRETCH, self.total)),
        }[ui.look.release]
        self.setLayout(column(label("Sales report", "heading"), row(*top), self.table, row(*bottom)))
        self.refill()

    def refill(self) -> None:
        self.sales = data.sales(self.ui.look.seed, self.period.currentText())
        self.table.fill(self.sales)
        self.total.setText(f"Total: ${sum(sale[4] for sale in self.sales):,.2f}")

    def open_export(self) -> None:
        ExportDialog(self, self.ui, lambda path: self.shell.load("Exporting...", lambda: self.write(path)))

    def write(self, path: Path) -> None:
        period = self.period.currentText()
        try:
            data.write_report(path, period, self.sales)
        except OSError as error:
            failure = Dialog(self, self.ui, "export_failed", "Export failed")
            failure.ask("The file cannot be written.", f"{error.strerror}.", main="OK", then=lambda: None, other=None)
            return
        file_format = "CSV" if path.name.lower().endswith(".csv") else "Excel"
        self.files.append({"path": str(path), "format": file_format, "period": period})
        self.shell.say(f"Report exported to {path.name}")


class Customers(QWidget):
    def __init__(self, ui: Controls, shell: Shell) -> None:
        super().__init__()
        self.ui, self.shell = ui, shell
        self.customers, self.table = data.customers(ui.look.seed), Table(data.CUSTOMER_COLUMNS)
        self.buttons = ui.button("Edit", self.edit, "primary"), ui.button("Delete", self.confirm_delete)
        self.table.itemSelectionChanged.connect(self.enable_buttons)
        self.table.cellClicked.connect(lambda index, _: ui.log.append(self.customers[index]["Name"]))
        self.table.cellDoubleClicked.connect(lambda *_: self.edit())
        parts: tuple[Item, ...] = self.table, ui.button_row(*self.buttons)
        self.setLayout(column(label("Customer list", "heading"), *parts[:: -1 if ui.look.release == 2 else 1]))
        self.refill()

    def selected(self) -> dict[str, str] | None:
        rows = self.table.selectionModel().selectedRows()
        return self.customers[rows[0].row()] if rows else None

    def enable_buttons(self) -> None:
        for button in self.buttons:
            button.setEnabled(self.table.selectionModel().hasSelection())

    def refill(self, message: str = "") -> None:
        self.table.fill([customer.values() for customer in self.customers])
        self.enable_buttons()
        if message:
            self.shell.say(message)

    def edit(self) -> None:
        if customer := self.selected():
            CustomerDialog(self, self.ui, customer, lambda: self.refill("Customer updated"))

    def confirm_delete(self) -> None:
        if customer := self.selected():
            question = Dialog(self, self.ui, "delete_confirm", "Delete customer")
            lines = f"Delete {customer['Name']}?", "This cannot be undone."
            question.ask(*lines, main="Delete", then=lambda: self.delete(customer))

    def delete(self, customer: dict[str, str]) -> None:
        self.customers.remove(customer)
        self.refill("Customer deleted")


class Settings(QWidget):
    def __init__(self, ui: Controls, shell: Shell) -> None:
        super().__init__()
        self.shell, self.applied = shell, {name: name in ui.look.ticked for name in SETTINGS}
        self.boxes = {name: ui.tick_box(QCheckBox(name)) for name in SETTINGS}
        for name, box in self.boxes.items():
            box.setChecked(self.applied[name])
        rows = [row(box, STRETCH) for box in self.boxes.values()]
        card = panel(column(*rows[:: -1 if ui.look.release == 3 else 1], margin=16, spacing=14), "card")
        buttons = ui.button_row(ui.button("Apply", self.apply, "primary"))
        rest = (STRETCH, buttons) if ui.look.release == 1 else (buttons, STRETCH)
        self.setLayout(column(label("Preferences", "heading"), card, *rest))

    def ticks(self) -> dict[str, bool]:
        return {name: box.isChecked() for name, box in self.boxes.items()}

    def apply(self) -> None:
        self.applied = self.ticks()
        self.shell.say("Settings applied")
