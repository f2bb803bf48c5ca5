"""The windows that open over the main one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QDialog, QFrame, QPushButton, QRadioButton, QWidget

from . import data
from .controls import STRETCH, Controls, Item, captioned, column, label, row, text_field


class Dialog(QDialog):
    """A modal with a main button and perhaps a second that just closes it. It never blocks the event loop."""

    def __init__(self, parent: QWidget, ui: Controls, state: str, title: str) -> None:
        super().__init__(parent.window(), modal=True)
        self.ui, self.state = ui, state
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def present(self, *body: Item, main: str, action: Callable[[], object], other: str | None = "Cancel") -> None:
        buttons = [self.ui.button(main, action, "primary"), *([self.ui.button(other, self.reject)] if other else [])]
        self.setLayout(column(*body, self.ui.button_row(*buttons), margin=18, spacing=12))
        self.setFixedSize(max(400, self.sizeHint().width()), self.sizeHint().height())
        if parent := self.parentWidget():
            self.move(parent.geometry().center() - self.rect().center() + QPoint(0, 10))
        self.show()

    def ask(self, *lines: str, main: str, then: Callable[[], object], other: str | None = "Cancel") -> None:
        def agree() -> None:
            self.accept()
            then()

        body = [label(line, "" if index else "strong") for index, line in enumerate(lines)]
        self.present(*body, main=main, action=agree, other=other)


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, ui: Controls, export: Callable[[Path], None]) -> None:
        super().__init__(parent, ui, "export_dialog", "Export report")
        self.export, self.path, self.error = export, text_field("Path"), label(style="error")
        self.formats = [ui.tick_box(QRadioButton(name)) for name in data.FORMATS]
        self.formats[0].setChecked(True)
        parts = [column(label("Format"), row(*self.formats, STRETCH, spacing=28), spacing=6), captioned(self.path)]
        self.present(*(parts[::-1] if ui.look.release == 3 else parts), self.error, main="Save", action=self.save)
        self.path.setFocus()

    def save(self) -> None:
        file_format = next(button.text() for button in self.formats if button.isChecked())
        try:
            path = data.report_path(self.ui.look.folder, self.path.text(), file_format)
        except ValueError as error:
            self.state = "export_error"
            self.error.setText(str(error))
            return
        self.state = "export_dialog"
        self.error.clear()

        def finish() -> None:
            self.accept()
            self.export(path)

        if path.exists():
            question = Dialog(self, self.ui, "overwrite_confirm", "Confirm overwrite")
            question.ask("This file already exists.", "Do you want to overwrite it?", main="Replace", then=finish)
        else:
            finish()


class CustomerDialog(Dialog):
    def __init__(self, parent: QWidget, ui: Controls, customer: dict[str, str], saved: Callable[[], None]) -> None:
        super().__init__(parent, ui, "customer_edit", "Edit customer")
        self.customer, self.saved, self.error = customer, saved, label(style="error")
        self.fields = {name: text_field(name, customer[name]) for name in ("Name", "City", "Phone")}
        self.present(*map(captioned, self.fields.values()), self.error, main="Save", action=self.save)

    def save(self) -> None:
        if not self.fields["Name"].text().strip():
            self.error.setText("Enter a name.")
            return
        self.customer.update({name: field.text() for name, field in self.fields.items()})
        self.accept()
        self.saved()


class Toast(QFrame):
    """A notification above every window: in the corner, or over one button whenever that button shows."""

    def __init__(self, window: QWidget, ui: Controls) -> None:
        super().__init__(window, Qt.WindowType.ToolTip)
        self.owner, self.ui, self.dismissed = window, ui, False
        self.setObjectName("toast")
        self.setAccessibleName("notification")
        heading = row(label("New message", "strong"), STRETCH, ui.icon_button("Dismiss", self.dismiss))
        self.setLayout(column(heading, label("Team lunch is at noon today."), margin=10, spacing=2))
        self.setFixedSize(290, 76)
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self.follow)
        timer.start()

    def dismiss(self) -> None:
        self.dismissed = True
        self.hide()

    def follow(self) -> None:
        target, corner = self.ui.look.notification, None
        if target is True:
            corner = self.owner.geometry().topRight() + QPoint(-self.width() - 6, -22)
        for button in self.owner.findChildren(QPushButton):
            if button.isVisible() and target in (button.text(), button.property("original")):
                # Off centre, so that a click meant for the button cannot hit the cross.
                corner = button.mapToGlobal(button.rect().center()) - QPoint(self.width() // 2, 52)
        if corner is not None:
            frame = self.owner.geometry()  # within it, the cross is always on the screen
            self.move(min(max(corner.x(), frame.left()), frame.right() - self.width()), corner.y())
        self.setVisible(corner is not None and self.owner.isVisible() and not self.dismissed)
        front = (QApplication.activeModalWidget() or self.owner).windowHandle()
        if self.isVisible() and self.windowHandle().transientParent() is not front:
            self.windowHandle().setTransientParent(front)  # or a modal would block its clicks
            self.raise_()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.ui.log.append("notification")
