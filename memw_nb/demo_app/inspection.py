"""What is really on the screen: the accessibility tree, and the true state for tests and benchmarks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from PySide6.QtCore import QMargins, QPoint, QRect, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QCheckBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QListView,
    QMenu,
    QRadioButton,
    QToolButton,
    QWidget,
)

from .dialogs import Dialog
from .window import MainWindow

FRAME = QMargins(1, 30, 1, 1)
"""The title bar and border that a window manager adds."""


class Element(NamedTuple):
    role: str
    name: str
    rect: QRect
    flags: tuple[str, ...] = ()
    control: bool = True


def windows(main: MainWindow) -> list[QWidget]:
    """The visible windows, from back to front."""
    if not main.isVisible():
        return []
    if main.toast:
        main.toast.follow()
    stack = [main, *main.findChildren(Dialog), QApplication.activePopupWidget(), main.toast]
    return [window for window in stack if window is not None and window.isVisible()]


def is_framed(window: QWidget) -> bool:
    return isinstance(window, MainWindow | Dialog)


def outer_rect(window: QWidget) -> QRect:
    return window.geometry().marginsAdded(FRAME) if is_framed(window) else window.geometry()


def _on_screen(widget: QWidget, rect: QRect) -> QRect:
    return rect.intersected(widget.rect()).translated(widget.mapToGlobal(QPoint(0, 0)))


def _box(rect: QRect, scale: float) -> list[int]:
    return [round(edge * scale) for edge in (rect.left(), rect.top(), rect.right() + 1, rect.bottom() + 1)]


def _items(view: QAbstractItemView) -> Iterator[Element]:
    model, port = view.model(), view.viewport()
    if isinstance(view, QHeaderView):
        for x in range(view.count()):
            rect = QRect(view.sectionViewportPosition(x), 0, view.sectionSize(x), view.height())
            yield Element("text", model.headerData(x, Qt.Orientation.Horizontal), _on_screen(port, rect), control=False)
        return
    is_list = isinstance(view, QListView)
    for y in range(model.rowCount()):
        for x in range(model.columnCount()):
            index = model.index(y, x)
            if port.rect().contains((rect := view.visualRect(index)).center()):
                yield Element("button" if is_list else "text", index.data(), _on_screen(port, rect), control=x == 0)


def _elements(window: QWidget) -> Iterator[Element]:
    if isinstance(window, QMenu):
        for action in window.actions():
            if name := action.text().replace("&", "").partition("\t")[0]:
                rect = _on_screen(window, window.actionGeometry(action))
                yield Element("button", name, rect, () if action.isEnabled() else ("disabled",))
    for widget in window.findChildren(QWidget):
        if not widget.isVisible() or widget.window() is not window:
            continue
        states = {
            "ticked": isinstance(widget, QCheckBox | QRadioButton) and widget.isChecked(),
            "disabled": not widget.isEnabled(),
            "focused": widget.hasFocus(),
            "password": isinstance(widget, QLineEdit) and widget.echoMode() == QLineEdit.EchoMode.Password,
        }
        rect, flags = _on_screen(widget, widget.rect()), tuple(flag for flag, holds in states.items() if holds)
        if isinstance(widget, QAbstractItemView):
            yield from _items(widget)
        elif isinstance(widget, QLabel) and widget.text():
            rect.setWidth(min(rect.width(), widget.sizeHint().width()))
            yield Element("text", widget.text(), rect, control=False)
        elif isinstance(widget, QLineEdit | QComboBox | QToolButton):
            role = "field" if isinstance(widget, QLineEdit) else "button" if isinstance(widget, QComboBox) else "icon"
            yield Element(role, widget.accessibleName(), rect, flags)
        elif isinstance(widget, QAbstractButton) and widget.text():
            role = "checkbox" if isinstance(widget, QCheckBox | QRadioButton) else "button"
            yield Element(role, widget.text(), rect, flags)


def tree(main: MainWindow, screen: QRect) -> list[dict[str, Any]]:
    """Every window, and those of its elements whose middle is on the screen and not covered."""
    nodes: list[dict[str, Any]] = []

    def add(element: Element, parent: int | None) -> None:
        box = _box(element.rect.intersected(screen), main.look.scale)
        nodes.append({"role": element.role, "name": element.name, "box": box, "parent": parent, "flags": element.flags})

    stack = windows(main)
    for depth, window in enumerate(stack):
        role = "menu" if window.windowType() == Qt.WindowType.Popup else "window"
        name, parent = window.windowTitle() or window.accessibleName(), len(nodes)
        add(Element(role, name, outer_rect(window), ("modal",) if window.isModal() else ()), None)
        covers = [outer_rect(other) for other in stack[depth + 1 :]]
        for element in _elements(window):
            middle = element.rect.center()
            if screen.contains(middle) and not any(cover.contains(middle) for cover in covers):
                add(element, parent)
    return nodes


def _state(main: MainWindow, stack: list[QWidget]) -> str:
    if not stack:
        return "exited"
    if dialogs := [window for window in stack if isinstance(window, Dialog)]:
        return dialogs[-1].state
    if main.loading.isActive():
        return "loading"
    if main.reports.period.view().isVisible():
        return "period_list"
    return "login_error" if main.page == "login" and main.login.error.text() else main.page


def truth(main: MainWindow) -> dict[str, Any]:
    stack, scale = windows(main), main.look.scale
    controls = {each.name: _box(each.rect, scale) for window in stack for each in _elements(window) if each.control}
    if main.toast in stack:
        controls["notification"] = _box(outer_rect(stack[-1]), scale)
    selected = main.customers.selected()
    return {
        "state": _state(main, stack),
        "user": main.user,
        "period": main.reports.period.currentText(),
        "files": main.reports.files,
        "customers": main.customers.customers,
        "selected": selected and selected["Name"],
        "settings": main.settings.applied,
        "checkboxes": main.settings.ticks(),
        "invoices": main.invoices.invoices,
        "invoice_page": main.invoices.page,
        "total_due": main.invoices.total,
        "ledger": main.ledger.entries,
        "update_installed": main.update_installed,
        "status": main.status.text(),
        "fields": {
            field.accessibleName(): field.text().replace(main.look.password, "<password>")  # typed in the wrong field
            for field in main.findChildren(QLineEdit)
            if field.isVisible() and field is not main.login.password
        },
        "log": main.ui.log,
        "controls": controls,
        "window": _box(outer_rect(main), scale) if stack else None,
    }
