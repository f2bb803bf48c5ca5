"""The program's pages, with their dialogs."""

import re
from functools import partial
from math import ceil
from pathlib import Path

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QListView, QRadioButton, QWidget

from . import data
from .controls import STRETCH, Drawing, Table, captioned, column, label, make, panel, row, text_field
from .look import PAGES, SETTINGS, Look
from .window import Dialog, Window

PAGE_ROWS = 8


class Program(Window):
    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self.login, self.dashboard, self.reports = Login(self), dashboard(self), Reports(self)
        self.customers, self.settings = Customers(self), Settings(self)
        self.invoices, self.ledger = Invoices(self), Ledger(self)
        self.lay_out({name: getattr(self, name) for name in PAGES}, self.reports.open_export)


class Login(QWidget):
    def __init__(self, ui: Window) -> None:
        super().__init__()
        self.ui, self.error = ui, label(style="error")
        self.user, self.password = text_field("User name"), text_field("Password")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.setFocusProxy(self.user)
        button = ui.button("Log in", self.submit, "primary")
        self.user.returnPressed.connect(button.click)
        self.password.returnPressed.connect(button.click)
        greeting = label("Welcome back", "heading"), label("Use your company account.", "muted")
        form = captioned(self.user), captioned(self.password), self.error
        card = panel(
            column(*greeting, *form, ui.button_row(button) if ui.look.release > 1 else button, margin=24), "card"
        )
        card.setFixedWidth(350)
        placed = row(*ui.by_release((STRETCH, card, STRETCH), (card, STRETCH), (STRETCH, card)))
        self.setLayout(column(STRETCH, placed, STRETCH, margin=16))

    def submit(self) -> None:
        accepted = (user := self.user.text()) in data.ACCOUNTS and self.password.text() == self.ui.look.password
        self.password.clear()
        self.error.setText("" if accepted else "Wrong user name or password.")
        if accepted:
            self.user.clear()
            self.ui.log_in(user)


def dashboard(ui: Window) -> QWidget:
    *_, units, amounts = zip(*data.sales(ui.look.seed, "Last month"), strict=True)

    def draw_bars(painter: QPainter, width: int, height: int) -> None:
        step = width // len(shown := amounts[:12])
        for index, amount in enumerate(shown):
            bar = round(height * amount / max(shown))
            painter.fillRect(index * step + step // 5, height - bar, step * 3 // 5, bar, ui.colours.accent)

    cards = [
        panel(column(label(name, "muted"), label(str(figure), "heading"), margin=12, spacing=4), "card")
        for name, figure in (("Revenue", f"${sum(amounts):,.0f}"), ("Orders", len(units)), ("Units sold", sum(units)))
    ]
    chart = panel(column(label("Recent orders by value", "strong"), Drawing(draw_bars), margin=12), "card")
    return panel(column(label("Sales overview", "heading"), *ui.reversed_in(3, row(*cards), chart)))


class Reports(QWidget):
    def __init__(self, ui: Window) -> None:
        super().__init__()
        self.ui, self.files = ui, list[dict[str, str]]()
        self.table, self.total = Table(data.SALES_COLUMNS), label(style="muted")
        self.period = make(QComboBox, accessibleName="Period")
        self.period.setView(QListView(spacing=3))
        self.period.setFixedSize(160, 30)
        self.period.textActivated.connect(ui.log.append)
        self.period.currentTextChanged.connect(self.refill)
        self.period.addItems(data.PERIODS)
        export, choice = ui.button("Export", self.open_export, "primary"), (label("Period"), self.period)
        top = ui.by_release((*choice, STRETCH), (*choice, STRETCH, export), (STRETCH, *choice))
        bottom = ui.by_release((self.total, STRETCH, export), (self.total, STRETCH), (export, STRETCH, self.total))
        self.setLayout(column(label("Sales report", "heading"), row(*top), self.table, row(*bottom)))

    def refill(self) -> None:
        self.sales = data.sales(self.ui.look.seed, self.period.currentText())
        self.table.fill(self.sales)
        self.total.setText(f"Total: ${sum(sale[4] for sale in self.sales):,.2f}")

    def open_export(self) -> None:
        ui, dialog, field = self.ui, Dialog(self.ui, self.ui, "export_dialog", "Export report"), text_field("Path")
        formats = [ui.tick_box(make(QRadioButton, name, checked=name == "CSV")) for name in data.FORMATS]

        def save() -> None:
            chosen = next(button.text() for button in formats if button.isChecked())
            try:
                path, dialog.state = data.report_path(ui.look.folder, field.text(), chosen), "export_dialog"
            except ValueError as error:
                dialog.state = "export_error"
                return dialog.error.setText(str(error))

            def export() -> None:
                dialog.accept()
                ui.load("Exporting...", partial(self.write, path, chosen))

            dialog.error.clear()
            if not path.exists():
                return export()
            question = Dialog(dialog, ui, "overwrite_confirm", "Confirm overwrite")
            question.ask("This file already exists.", "Do you want to overwrite it?", "Replace", export)

        choice = column(label("Format"), row(*formats, STRETCH, spacing=28), spacing=6)
        dialog.present(*ui.reversed_in(3, choice, captioned(field)), dialog.error, main="Save", action=save)
        field.setFocus()

    def write(self, path: Path, file_format: str) -> None:
        period = self.period.currentText()
        try:
            data.write_report(path, period, self.sales)
        except OSError as error:
            failure = Dialog(self.ui, self.ui, "export_failed", "Export failed")
            return failure.ask("The file cannot be written.", f"{error.strerror}.", "OK", other=None)
        self.files.append({"path": str(path), "format": file_format, "period": period})
        self.ui.say(f"Report exported to {path.name}")


class Customers(QWidget):
    def __init__(self, ui: Window) -> None:
        super().__init__()
        self.ui, self.customers = ui, data.customers(ui.look.seed)
        self.table, self.selected = Table(list(self.customers[0])), dict[str, str]()
        self.buttons = ui.button("Edit", self.edit, "primary"), ui.button("Delete", self.confirm_delete)
        self.table.itemSelectionChanged.connect(self.follow_selection)
        self.table.cellClicked.connect(lambda index, _: ui.log.append(self.customers[index]["Name"]))
        self.table.cellDoubleClicked.connect(lambda *_: self.edit() if self.selected else None)
        parts = ui.reversed_in(2, self.table, ui.button_row(*self.buttons))
        self.setLayout(column(label("Customer list", "heading"), *parts))
        self.refill("Ready")

    def follow_selection(self) -> None:
        rows = self.table.selectionModel().selectedRows()
        self.selected = self.customers[rows[0].row()] if rows else {}
        for button in self.buttons:
            button.setEnabled(bool(rows))

    def refill(self, message: str) -> None:
        self.table.fill([customer.values() for customer in self.customers])
        self.follow_selection()
        self.ui.say(message)

    def edit(self) -> None:
        dialog = Dialog(self.ui, self.ui, "customer_edit", "Edit customer")
        fields = {name: text_field(name, self.selected[name]) for name in ("Name", "City", "Phone")}

        def save() -> None:
            if not fields["Name"].text().strip():
                return dialog.error.setText("Enter a name.")
            self.selected.update({name: field.text() for name, field in fields.items()})
            dialog.accept()
            self.refill("Customer updated")

        dialog.present(*map(captioned, fields.values()), dialog.error, main="Save", action=save)

    def confirm_delete(self) -> None:
        question = Dialog(self.ui, self.ui, "delete_confirm", "Delete customer")
        question.ask(f"Delete {self.selected['Name']}?", "This cannot be undone.", "Delete", self.delete)

    def delete(self) -> None:
        self.customers.remove(self.selected)
        self.refill("Customer deleted")


class Settings(QWidget):
    def __init__(self, ui: Window) -> None:
        super().__init__()
        self.boxes = [ui.tick_box(make(QCheckBox, name, checked=name in ui.look.ticked)) for name in SETTINGS]
        self.ui, self.applied = ui, self.ticks()
        rows = ui.reversed_in(3, *(row(box, STRETCH) for box in self.boxes))
        card = panel(column(*rows, margin=16, spacing=14), "card")
        buttons = ui.button_row(ui.button("Apply", self.apply, "primary"))
        rest = ui.by_release((STRETCH, buttons), (buttons, STRETCH), (buttons, STRETCH))
        self.setLayout(column(label("Preferences", "heading"), card, *rest))

    def ticks(self) -> dict[str, bool]:
        return {box.text(): box.isChecked() for box in self.boxes}

    def apply(self) -> None:
        self.applied = self.ticks()
        self.ui.say("Settings applied")


class Invoices(QWidget):
    """A paged list with a total. It and the ledger lead to each other, and no other page leads to them."""

    def __init__(self, ui: Window) -> None:
        super().__init__()
        self.invoices, self.page = data.invoices(ui.look.seed), 1
        self.total = f"{sum(float(invoice['Amount']) for invoice in self.invoices):.2f}"
        self.table, self.place = Table(list(self.invoices[0])), label(style="muted")
        self.previous, self.next = ui.button("Previous", lambda: self.turn(-1)), ui.button("Next", lambda: self.turn(1))
        top = row(label("Open invoices", "heading"), STRETCH, ui.button("Ledger", lambda: ui.go("ledger")))
        total = row(label("Total due:"), label(self.total, "strong"), STRETCH)
        self.setLayout(column(top, total, self.table, row(self.place, STRETCH, self.previous, self.next)))
        self.turn(0)

    def turn(self, by: int) -> None:
        self.page, last = self.page + by, ceil(len(self.invoices) / PAGE_ROWS)
        self.table.fill([invoice.values() for invoice in self.invoices[(self.page - 1) * PAGE_ROWS :][:PAGE_ROWS]])
        self.place.setText(f"Page {self.page} of {last}")
        self.previous.setEnabled(self.page > 1)
        self.next.setEnabled(self.page < last)


class Ledger(QWidget):
    def __init__(self, ui: Window) -> None:
        super().__init__()
        self.ui, self.entries = ui, list[dict[str, str]]()
        self.reference, self.amount, self.error = text_field("Reference"), text_field("Amount"), label(style="error")
        buttons = ui.button_row(ui.button("Add entry", self.add, "primary"))
        form = column(captioned(self.reference), captioned(self.amount), self.error, buttons, margin=16)
        top = row(label("New ledger entry", "heading"), STRETCH, ui.button("Invoices", lambda: ui.go("invoices")))
        self.setLayout(column(top, panel(form, "card"), STRETCH))

    def add(self) -> None:
        if not re.fullmatch(r"-?\d[\d,]*(\.\d+)?", self.amount.text()):
            self.error.setText("The amount must be a number.")
            return self.ui.say("Ready")
        self.entries.append({"Reference": self.reference.text(), "Amount": self.amount.text()})
        for widget in (self.reference, self.amount, self.error):
            widget.clear()
        self.ui.say(f"Entry {len(self.entries)} added")
