"""Colours, the font and the drawn icons."""

from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QApplication

COLOURS = {
    "window": ("#f3f4f6", "#2b2e34"), "base": ("#ffffff", "#1e2024"), "stripe": ("#f5f7fa", "#26292e"),
    "button": ("#f6f6f7", "#41454e"), "text": ("#1c2330", "#e8eaee"), "muted": ("#5b6472", "#a6adb8"),
    "line": ("#c3c8d0", "#555b66"), "accent": ("#2463c4", "#3572cf"), "error": ("#b3261e", "#ff8a80"),
    "side": ("#e2e6ec", "#22252a"), "title": ("#d3d8e0", "#181a1e"), "desktop": ("#55788f", "#34414f"),
}  # fmt: skip
"""In the light theme, and in the dark."""
# Each icon is a few lines on a 20x20 grid.
_ICONS = {
    "Home": [[(2, 10), (10, 3), (18, 10)], [(5, 9), (5, 17), (15, 17), (15, 9)]],
    "Refresh": [[(16, 13), (13, 17), (7, 17), (3, 13), (3, 7), (7, 3), (12, 3), (16, 7)], [(17, 3), (17, 8), (12, 8)]],
    "Download": [[(10, 3), (10, 13)], [(6, 9), (10, 13), (14, 9)], [(3, 14), (3, 17), (17, 17), (17, 14)]],
    "Log out": [[(10, 3), (3, 3), (3, 17), (10, 17)], [(8, 10), (18, 10)], [(14, 6), (18, 10), (14, 14)]],
    "Dismiss": [[(5, 5), (15, 15)], [(15, 5), (5, 15)]],
}


def colours_of(theme: str) -> SimpleNamespace:
    return SimpleNamespace(**{name: pair[theme == "dark"] for name, pair in COLOURS.items()})


def set_up(app: QApplication) -> None:
    """Use matplotlib's DejaVu, so that the text is the same on every system, and there on one without fonts."""
    matplotlib = find_spec("matplotlib")
    if matplotlib and matplotlib.origin:
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            QFontDatabase.addApplicationFont(str(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf" / name))
    font = QFont("DejaVu Sans")
    font.setPixelSize(14)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # widths stay true at any scale
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    app.setStyle("Fusion")
    app.setFont(font)


def apply_theme(app: QApplication, theme: str) -> None:
    c = colours_of(theme)
    palette = QPalette(QColor(c.button), QColor(c.window))
    roles = {"Base": c.base, "AlternateBase": c.stripe, "Highlight": c.accent, "Accent": c.accent}
    roles |= {"WindowText": c.text, "Text": c.text, "ButtonText": c.text, "HighlightedText": "white"}
    for role, colour in roles.items():
        palette.setColor(QPalette.ColorRole[role], QColor(colour))
    app.setStyleSheet("")
    app.setPalette(palette)
    app.setStyleSheet(f"""
        QPushButton {{ background: {c.button}; border: 1px solid {c.line}; border-radius: 4px;
                       padding: 6px 16px; min-width: 56px; outline: none; }}
        QPushButton:focus {{ border-color: {c.accent}; }}
        QPushButton#primary {{ background: {c.accent}; border-color: {c.accent}; color: white; }}
        QPushButton#primary:focus {{ border-color: {c.text}; }}
        QPushButton:disabled, QPushButton#primary:disabled {{
            background: {c.window}; border-color: {c.line}; color: #8a8f98; }}
        QPushButton#nav {{ background: none; border: none; text-align: left; padding: 9px 14px; }}
        QPushButton#nav:checked {{ background: {c.accent}; color: white; }}
        QLineEdit {{ background: {c.base}; border: 1px solid {c.line}; border-radius: 3px; padding: 5px; }}
        QLineEdit:focus {{ border-color: {c.accent}; }}
        QComboBox {{ combobox-popup: 0; }}
        QComboBox QListView {{ border: 1px solid {c.muted}; background: {c.base}; }}
        QCheckBox, QRadioButton {{ spacing: 9px; outline: none; }}
        QTableView {{ outline: none; }}
        #side {{ background: {c.side}; }}
        #card {{ background: {c.base}; border: 1px solid {c.line}; border-radius: 6px; }}
        #toast {{ background: {c.side}; border: 2px solid {c.accent}; }}
        #heading {{ font-size: 20px; font-weight: bold; }}
        #strong {{ font-weight: bold; }}
        #muted {{ color: {c.muted}; }}
        #error {{ color: {c.error}; }}
        #toolbar {{ border-bottom: 1px solid {c.line}; }}
        #status {{ border-top: 1px solid {c.line}; }}
    """)


def draw_icon(painter: QPainter, name: str, colour: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 1.7, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    for line in _ICONS[name]:
        painter.drawPolyline([QPoint(*point) for point in line])


def icon(name: str, colour: str) -> QIcon:
    pixmap = QPixmap(60, 60)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.scale(3, 3)
        draw_icon(painter, name, colour)
    return QIcon(pixmap)
