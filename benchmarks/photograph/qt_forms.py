"""Windows of Qt's widgets, and of Qt Quick's controls, in random styles and colours, for the network to learn from."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import recipes
from PIL import Image
from PySide6 import QtCore, QtGui, QtQuick, QtWidgets

LOOKS = [("Fusion", 1, 70), ("Fusion", 1.25, 30), ("Windows", 1, 15)]
LOOKS += [(f"Quick {style}", scale, 10) for style in ("Material", "FluentWinUI3", "Universal") for scale in (1, 1.25)]
"""A style, a scale, and how many windows. Qt takes the first two once, so each look has a process of its own."""
WIDTH, HEIGHT, COLUMN = 1280, 800, 320


class FocusedStyle(QtWidgets.QProxyStyle):
    """Draws the focus on every widget that has the property "shows_focus"."""

    def _with_focus(self, option, widget):
        if widget is not None and widget.property("shows_focus"):
            option.state |= self.StateFlag.State_HasFocus | self.StateFlag.State_KeyboardFocusChange
        return option

    def drawPrimitive(self, element, option, painter, widget=None):
        super().drawPrimitive(element, self._with_focus(option, widget), painter, widget)

    def drawComplexControl(self, control, option, painter, widget=None):
        super().drawComplexControl(control, self._with_focus(option, widget), painter, widget)


def palette(rng):
    dark, role = rng.random() < 0.35, QtGui.QPalette.ColorRole

    def shade(least, most):
        light = rng.uniform(least, most)
        return QtGui.QColor(recipes.colour(rng, 0.12 + 0.85 * (1 - light) if dark else light, 0.1))

    colours, ink, pale = (
        QtGui.QPalette(shade(0.86, 0.97), window := shade(0.88, 0.97)),
        shade(0, 0.15),
        shade(0.55, 0.75),
    )
    colours.setColor(role.Base, shade(0.99, 1))
    colours.setColor(role.Highlight, QtGui.QColor(recipes.colour(rng, rng.uniform(0.4, 0.6), 1, 0.5)))
    for text in (role.Text, role.WindowText, role.ButtonText):
        colours.setColor(text, ink)
        colours.setColor(QtGui.QPalette.ColorGroup.Disabled, text, pale)
    colours.setColor(QtGui.QPalette.ColorGroup.Disabled, role.Base, window)
    return colours


def build(rng, recipe):
    icon, words = QtGui.QIcon(rng.choice(recipes.icons())), [recipes.word(rng) for _ in range(3)]
    match recipe.sort:
        case "field":
            widget = QtWidgets.QLineEdit(recipe.text, placeholderText=rng.choice(["", words[0]]))
            if recipe.focused and rng.random() < 0.3:
                widget.selectAll()
        case "select" | "combo":
            widget = QtWidgets.QComboBox(editable=recipe.sort == "combo")
            widget.addItem(recipe.text)
        case "spin":
            widget = QtWidgets.QSpinBox(maximum=999, value=int(recipe.text))
        case "area":
            widget = QtWidgets.QPlainTextEdit(recipe.text, maximumHeight=70)
        case "checkbox" | "switch":
            widget = QtWidgets.QCheckBox(recipe.text, checked=recipe.ticked)
        case "radio":
            widget = QtWidgets.QRadioButton(recipe.text, autoExclusive=False, checked=recipe.ticked)
        case "button":
            widget = QtWidgets.QPushButton(rng.choice([icon, *[QtGui.QIcon()] * 3]), recipe.text)
            widget.setDefault(rng.random() < 0.2)
        case "tool":
            widget = QtWidgets.QToolButton(icon=icon)
        case "icon":
            widget = QtWidgets.QToolButton(icon=icon, autoRaise=True, text=recipe.text)
            widget.setToolButtonStyle(QtCore.Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        case "tabs":
            widget = QtWidgets.QTabWidget(maximumHeight=70)
            for word in words:
                widget.addTab(QtWidgets.QWidget(), word[:9])
        case "list":
            widget = QtWidgets.QListWidget(maximumHeight=130, minimumHeight=110)
            widget.addItems(words * rng.randint(1, 3))
            widget.setCurrentRow(rng.randrange(3))
        case "table":
            widget = QtWidgets.QTableWidget(3, 3, maximumHeight=130)
            widget.setHorizontalHeaderLabels(words)
            for i in range(9):
                widget.setItem(*divmod(i, 3), QtWidgets.QTableWidgetItem(recipes.word(rng)))
        case "progress":
            widget = QtWidgets.QProgressBar(value=rng.randrange(100))
        case "slider":
            widget = QtWidgets.QSlider(QtCore.Qt.Orientation.Horizontal, value=rng.randrange(100))
        case "frame":
            widget = QtWidgets.QGroupBox(recipe.text)
            QtWidgets.QVBoxLayout(widget).addWidget(QtWidgets.QLabel(words[0]))
        case _:
            widget = QtWidgets.QLabel(recipe.text)
    return widget


def widgets_window(rng, app, style):
    app.setPalette(palette(rng))
    app.setFont(QtGui.QFont(recipes.font(rng), rng.randint(9, 12)))
    window, controls = QtWidgets.QWidget(), []
    window.resize(WIDTH, HEIGHT)
    for left in range(12, WIDTH - 300, COLUMN):
        top = 10
        while top < HEIGHT - 60:
            widget = build(rng, recipe := recipes.widget(rng))
            widget.setParent(window)
            widget.setDisabled(recipe.disabled)
            recipe.focused &= style == "Fusion"  # the other shows it by the caret alone
            widget.setProperty("shows_focus", recipe.focused)
            hint = widget.sizeHint()
            wide = hint.width() if recipe.sort in (*recipes.KINDS, "icon") else max(recipe.width, 90)
            widget.setGeometry(left, top, min(wide, 300) if recipe.sort in recipes.CONTROLS else 280, hint.height())
            controls += [recipe.truth(*widget.geometry().getRect())] if recipe.sort in recipes.CONTROLS else []
            top += widget.height() + rng.randint(5, 14)
    return window.grab(), controls


QUICK = {
    "field": "TextField {{ text: {text}; width: {width}",
    "select": "ComboBox {{ model: [{text}]; width: {width}",
    "checkbox": "CheckBox {{ text: {text}; checked: {ticked}",
    "radio": "RadioButton {{ autoExclusive: false; text: {text}; checked: {ticked}",
    "switch": "Switch {{ text: {text}; checked: {ticked}",
    "button": "Button {{ text: {text}; highlighted: {ticked}",
    "label": "Label {{ text: {text}",
}


def quick_window(rng, app, style):
    """Only one control can have the focus here."""
    style, dark = style.split()[1], rng.random() < 0.35
    app.styleHints().setColorScheme(QtCore.Qt.ColorScheme.Dark if dark else QtCore.Qt.ColorScheme.Light)
    made = [recipes.widget(rng, list(QUICK)) for _ in range(52)]
    focused, items = next(recipe for recipe in made if recipe.sort == "field" and not recipe.disabled), []
    for i, recipe in enumerate(made):
        recipe.focused = recipe is focused
        facts = {name: json.dumps(value) for name, value in vars(recipe).items()}
        place = f"objectName: '{i}'; x: {12 + i % 4 * COLUMN}; y: {8 + i // 4 * 60}; enabled: !{facts['disabled']}"
        items.append(f"{QUICK[recipe.sort].format(**facts)}; {place}; focus: {facts['focused']} }}")
    accent = recipes.colour(rng, 0.5, 1, 0.5)
    theme = (
        f"{style}.theme: {style}.{'Dark' if dark else 'Light'}; {style}.accent: '{accent}'"
        if style != "FluentWinUI3"
        else ""
    )
    source = f"""import QtQuick; import QtQuick.Controls.{style}
        Pane {{ width: {WIDTH}; height: {HEIGHT}; padding: 0; focus: true
        font.family: "{recipes.font(rng)}"; font.pixelSize: {rng.randint(13, 16)}; {theme}\n{chr(10).join(items)} }}"""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "form.qml").write_text(source, "utf-8")
        view = QtQuick.QQuickView(QtCore.QUrl.fromLocalFile(f"{scratch}/form.qml"))
    view.show()
    view.requestActivate()
    app.processEvents()
    controls = []
    for i, recipe in enumerate(made):
        item = view.rootObject().findChild(QtQuick.QQuickItem, str(i))
        if recipe is focused:
            item.forceActiveFocus()
        if recipe.sort != "label":
            drawn = item.property("indicator" if recipes.KINDS.get(recipe.sort) == "checkbox" else "background")
            controls.append(recipe.truth(item.x() + drawn.x(), item.y() + drawn.y(), drawn.width(), drawn.height()))
    loop = QtCore.QEventLoop()
    QtCore.QTimer.singleShot(300, loop.quit)  # until the focus has faded in
    loop.exec()
    return view.grabWindow(), controls


def draw(style, scale, count, folder):
    app, rng = QtWidgets.QApplication([]), random.Random(f"{style} {scale}")
    app.setStyle(FocusedStyle("Fusion" if style.startswith("Quick") else style))
    for i in range(int(count)):
        picture, controls = (quick_window if style.startswith("Quick") else widgets_window)(rng, app, style)
        picture.save(f"{folder}/{i}.bmp")
        controls = [control | {"box": [round(side * float(scale)) for side in control["box"]]} for control in controls]
        Path(folder, f"{i}.json").write_text(json.dumps(controls))


def shots(_):
    for style, scale, count in LOOKS:
        options = {"QT_QPA_PLATFORM": "offscreen", "QT_QUICK_BACKEND": "software", "QT_SCALE_FACTOR": str(scale)}
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, __file__, style, str(scale), str(count), folder]
            subprocess.run(command, env=os.environ | options, check=True)
            for path in sorted(Path(folder).glob("*.json")):
                truth = recipes.screen(json.loads(path.read_text()))
                yield f"{style}, at {scale}", Image.open(path.with_suffix(".bmp")).convert("RGB"), truth


if __name__ == "__main__":
    draw(*sys.argv[1:])
