"""Two pages that lead to each other, and that no other page leads to: a paged list with a total, and a form."""

from collections.abc import Callable
from math import ceil

from PySide6.QtWidgets import QWidget

from . import data
from .controls import STRETCH, Controls, Table, captioned, column, label, panel, row, text_field
from .pages import Shell

PAGE_ROWS = 8


class Invoices(QWidget):
    def __init__(self, ui: Controls, go: Callable[[str], None]) -> None:
        super().__init__()
        self.invoices, self.page = data.invoices(ui.look.seed), 1
        self.total = f"{sum(float(invoice['Amount']) for invoice in self.invoices):.2f}"
        self.table, self.place = Table(list(self.invoices[0])), label(style="muted")
        self.previous, self.next = ui.button("Previous", lambda: self.turn(-1)), ui.button("Next", lambda: self.turn(1))
        top = row(label("Open invoices", "heading"), STRETCH, ui.button("Ledger", lambda: go("ledger")))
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
    def __init__(self, ui: Controls, shell: Shell, go: Callable[[str], None]) -> None:
        super().__init__()
        self.shell = shell
        self.entries: list[dict[str, str]] = []
        self.reference, self.amount, self.error = text_field("Reference"), text_field("Amount"), label(style="error")
        buttons = ui.button_row(ui.button("Add entry", self.add, "primary"))
        form = column(captioned(self.reference), captioned(self.amount), self.error, buttons, margin=16)
        top = row(label("New ledger entry", "heading"), STRETCH, ui.button("Invoices", lambda: go("invoices")))
        self.setLayout(column(top, panel(form, "card"), STRETCH))

    def add(self) -> None:
        if not data.is_amount(self.amount.text()):
            self.error.setText("The amount must be a number.")
            self.shell.say("Ready")
            return
        self.entries.append({"Reference": self.reference.text(), "Amount": self.amount.text()})
        for widget in (self.reference, self.amount, self.error):
            widget.clear()
        self.shell.say(f"Entry {len(self.entries)} added")
