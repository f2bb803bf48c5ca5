"""What is really on the screen: the accessibility tree, and the true state for tests and benchmarks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from PySide6 import QtWidgets as W
from PySide6.QtCore import QPoint, QRect, Qt

from .pages import Program
from .window import FRAME, Dialog

ROLES = {W.QLineEdit: "field", W.QToolButton: "icon", W.QCheckBox: "checkbox", W.QRadioButton: "checkbox"}
"""Any other control is a button."""


class Element(NamedTuple):
    role: str
    name: str
    rect: QRect
    flags: tuple[str, ...] = ()
    control: bool = True


def windows(main: Program) -> list[W.QWidget]:
    """The visible windows, from back to front."""
    if main.toast:
        main.toast.follow()
    stack = [main, *main.findChildren(Dialog), W.QApplication.activePopupWidget(), main.toast]
    return [window for window in stack if window is not None and window.isVisible() and main.isVisible()]


def is_framed(window: W.QWidget) -> bool:
    return isinstance(window, Program | Dialog)


def outer_rect(window: W.QWidget) -> QRect:
    return window.geometry().marginsAdded(FRAME) if is_framed(window) else window.geometry()


def _on_screen(widget: W.QWidget, rect: QRect) -> QRect:
    return rect.intersected(widget.rect()).translated(widget.mapToGlobal(QPoint(0, 0)))


def _box(rect: QRect, scale: float) -> list[int]:
    return [round(edge * scale) for edge in (rect.left(), rect.top(), rect.right() + 1, rect.bottom() + 1)]


def _items(view: W.QAbstractItemView) -> Iterator[Element]:
    model, port = view.model(), view.viewport()
    if isinstance(view, W.QHeaderView):
        for x in range(view.count()):
            rect = QRect(view.sectionViewportPosition(x), 0, view.sectionSize(x), view.height())
            yield Element("text", model.headerData(x, Qt.Orientation.Horizontal), _on_screen(port, rect), control=False)
        return
    role = "button" if isinstance(view, W.QListView) else "text"
    for index in (model.index(y, x) for y in range(model.rowCount()) for x in range(model.columnCount())):
        if port.rect().contains((rect := view.visualRect(index)).center()):
            yield Element(role, index.data(), _on_screen(port, rect), control=index.column() == 0)


def _elements(window: W.QWidget) -> Iterator[Element]:
    if isinstance(window, W.QMenu):
        for action in window.actions():
            if name := action.text().replace("&", "").partition("\t")[0]:
                rect = _on_screen(window, window.actionGeometry(action))
                yield Element("button", name, rect, () if action.isEnabled() else ("disabled",))
    for widget in (each for each in window.findChildren(W.QWidget) if each.isVisible() and each.window() is window):
        rect, role = _on_screen(widget, widget.rect()), ROLES.get(type(widget), "button")
        if isinstance(widget, W.QAbstractItemView):
            yield from _items(widget)
        elif isinstance(widget, W.QLabel) and widget.text():
            rect.setWidth(min(rect.width(), widget.sizeHint().width()))
            yield Element("text", widget.text(), rect, control=False)
        elif name := widget.accessibleName() or (widget.text() if isinstance(widget, W.QAbstractButton) else ""):
            states = {"ticked": role == "checkbox" and widget.property("checked"), "disabled": not widget.isEnabled()}
            states |= {"focused": widget.hasFocus(), "password": (role, name) == ("field", "Password")}
            yield Element(role, name, rect, tuple(flag for flag, holds in states.items() if holds))


def tree(main: Program, screen: QRect) -> list[dict[str, Any]]:
    """Every window, and those of its elements whose middle is on the screen and not covered."""
    nodes: list[dict[str, Any]] = []

    def add(element: Element, parent: int | None) -> None:
        box = _box(element.rect.intersected(screen), main.look.scale)
        nodes.append({"role": element.role, "name": element.name, "box": box, "parent": parent, "flags": element.flags})

    for depth, window in enumerate(stack := windows(main)):
        role = "menu" if window.windowType() == Qt.WindowType.Popup else "window"
        name, parent = window.windowTitle() or window.accessibleName(), len(nodes)
        add(Element(role, name, outer_rect(window), ("modal",) if window.isModal() else ()), None)
        for element in _elements(window):
            middle = element.rect.center()
            if screen.contains(middle) and not any(outer_rect(cover).contains(middle) for cover in stack[depth + 1 :]):
                add(element, parent)
    return nodes


def _state(main: Program, stack: list[W.QWidget]) -> str:
    if dialogs := [window for window in stack if isinstance(window, Dialog)]:
        return dialogs[-1].state
    if main.loading.isActive():
        return "loading"
    if main.reports.period.view().isVisible():
        return "period_list"
    return "login_error" if main.page == "login" and main.login.error.text() else main.page


def truth(main: Program) -> dict[str, Any]:
    stack, scale = windows(main), main.look.scale
    controls = {each.name: _box(each.rect, scale) for window in stack for each in _elements(window) if each.control}
    if main.toast in stack:
        controls["notification"] = _box(outer_rect(stack[-1]), scale)
    fields = [each for each in main.findChildren(W.QLineEdit) if each.isVisible() and each is not main.login.password]
    return {
        "state": _state(main, stack) if stack else "exited",
        "user": main.user,
        "period": main.reports.period.currentText(),
        "files": main.reports.files,
        "customers": main.customers.customers,
        "selected": main.customers.selected.get("Name"),
        "settings": main.settings.applied,
        "checkboxes": main.settings.ticks(),
        "invoices": main.invoices.invoices,
        "invoice_page": main.invoices.page,
        "total_due": main.invoices.total,
        "ledger": main.ledger.entries,
        "update_installed": main.update_installed,
        "status": main.status.text(),
        # The password may have been typed in the wrong field.
        "fields": {each.accessibleName(): each.text().replace(main.look.password, "<password>") for each in fields},
        "log": main.log,
        "controls": controls,
        "window": _box(outer_rect(main), scale) if stack else None,
    }
