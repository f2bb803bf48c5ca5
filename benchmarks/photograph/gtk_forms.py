"""Windows of GTK's widgets in every installed theme, for the network to learn from. Debian's Python draws them."""

import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import recipes

WIDTH, HEIGHT, COLUMN = 1280, 800, 320
DEFAULT_THEME, OTHER_THEME = 70, 8
"""How many windows are drawn in the light and the dark Adwaita, and in each other theme."""


def picture(gtk, rng):
    return gtk.Image.new_from_file(rng.choice(recipes.icons()))


def build(gtk, rng, recipe):
    icon, words = picture(gtk, rng), [recipes.word(rng) for _ in range(3)]
    match recipe.sort:
        case "field":
            hint = rng.choice(["", "", words[0]])
            widget = gtk.Entry(text=rng.choice([recipe.text, ""]) if hint else recipe.text, width_chars=3)
            widget.set_placeholder_text(hint)
            if rng.random() < 0.2:
                side = gtk.EntryIconPosition(rng.randrange(2))
                widget.set_icon_from_icon_name(side, rng.choice(["edit-find-symbolic", "edit-clear-symbolic"]))
            if recipe.focused and rng.random() < 0.4:
                widget.select_region(0, -1)
        case "select" | "combo":
            widget = gtk.ComboBoxText.new_with_entry() if recipe.sort == "combo" else gtk.ComboBoxText()
            widget.append_text(recipe.text)
            widget.set_active(0)
        case "spin":
            widget = gtk.SpinButton.new_with_range(0, 999, 1)
            widget.set_value(int(recipe.text))
        case "checkbox":
            widget = gtk.CheckButton(label=recipe.text, active=recipe.ticked)
        case "radio":
            widget = gtk.RadioButton(label=recipe.text)
            widget.other = gtk.RadioButton(group=widget)
            widget.other.set_active(not recipe.ticked)
        case "switch":
            widget = gtk.Switch(active=recipe.ticked)
        case "button":
            widget = gtk.Button(label=recipe.text, image=icon, always_show_image=rng.random() < 0.2)
            widget.get_style_context().add_class(rng.choice(["suggested-action", "destructive-action", *["plain"] * 8]))
        case "linked":
            widget = gtk.Box()
            widget.get_style_context().add_class("linked")
            for i in range(3):
                face = {"label": rng.choice(recipes.VERBS[:7])} if recipe.ticked else {"image": picture(gtk, rng)}
                widget.add(gtk.ToggleButton(active=i == recipe.width % 3, **face))
        case "tool":
            widget = gtk.Button(image=icon)
        case "icon":
            widget = gtk.Box(spacing=6)
            widget.add(icon)
            widget.add(gtk.Label(label=recipe.text))
        case "tabs":
            widget = gtk.Notebook()
            for word in words:
                widget.append_page(gtk.Label(label=""), gtk.Label(label=word[:7]))
        case "list" | "table":
            store = gtk.ListStore(str, str)
            for _ in range(5):
                store.append([recipes.word(rng)[:12], recipes.word(rng)[:12]])
            view = gtk.TreeView(model=store, headers_visible=recipe.sort == "table", enable_grid_lines=rng.randrange(4))
            for i in range(1 + (recipe.sort == "table")):
                view.append_column(gtk.TreeViewColumn(words[i][:9], gtk.CellRendererText(), text=i))
            view.get_selection().select_path(rng.randrange(5))
            widget = gtk.ScrolledWindow(child=view, height_request=130, shadow_type=gtk.ShadowType.IN)
        case "progress":
            widget = gtk.ProgressBar(fraction=rng.random())
        case "slider":
            widget = gtk.Scale.new_with_range(gtk.Orientation.HORIZONTAL, 0, 9, 1)
            widget.set_value(rng.randrange(9))
        case "frame":
            widget = gtk.HeaderBar(title=recipe.text[:12])
        case _:
            widget = gtk.Label(label=recipe.text)
    return widget


def draw(count, folder):
    import cairo
    import gi

    gi.require_version("Gtk", "3.0")
    from gi.repository import Gtk

    rng, settings = random.Random(os.environ["GTK_THEME"]), Gtk.Settings.get_default()
    settings.props.gtk_enable_animations = False
    sorts = [sort for sort in recipes.CONTROLS + recipes.OTHERS if sort != "area"] + ["linked"]
    for i in range(int(count)):
        settings.props.gtk_font_name = f"{recipes.font(rng)} {rng.choice([9, 10, 10, 11, 12.5])}"
        window, ground, made = Gtk.OffscreenWindow(), Gtk.Layout(width_request=WIDTH, height_request=HEIGHT), []
        window.add(rng.choice([ground, None]) or Gtk.Notebook(child=ground, show_tabs=False, show_border=False))
        column = rng.choice([COLUMN, COLUMN, COLUMN, 2 * COLUMN])
        for left in range(12, WIDTH - 300, column):
            top = 10
            while top < HEIGHT - 60:
                widget = build(Gtk, rng, recipe := recipes.widget(rng, sorts))
                widget.props.sensitive, widget.props.can_focus = not recipe.disabled, False
                widget.props.width_request = -1 if recipe.sort in recipes.KINDS else recipe.width * column // COLUMN
                ground.put(widget, left, top)
                widget.show_all()
                made += [(recipe, widget)] if recipe.sort in recipes.CONTROLS else []
                for child in widget.get_children() if recipe.sort == "linked" else ():
                    made.append((replace(recipe, sort="button" if recipe.ticked else "tool"), child))
                top += widget.get_preferred_height()[1] + rng.choice([4, 6, 6, 12])
        window.show_all()
        window.unset_state_flags(Gtk.StateFlags.BACKDROP)
        for recipe, widget in made:
            recipe.focused &= recipe.sort in ("field", "spin", "combo")
            if recipe.focused:
                (widget.get_child() if recipe.sort == "combo" else widget).set_state_flags(
                    Gtk.StateFlags.FOCUSED, False
                )
        while Gtk.events_pending():
            Gtk.main_iteration()
        picture = cairo.ImageSurface(cairo.FORMAT_RGB24, WIDTH, HEIGHT)
        window.draw(cairo.Context(picture))
        picture.write_to_png(f"{folder}/{i}.png")
        boxes = [(recipe, widget.get_allocation()) for recipe, widget in made]
        Path(folder, f"{i}.json").write_text(json.dumps([r.truth(b.x, b.y, b.width, b.height) for r, b in boxes]))
        window.destroy()


def shots(_):
    from PIL import Image

    names = {path.parents[1].name for path in recipes.shared("themes/*/gtk-3.0/gtk.css")}
    names = [
        name for name in sorted(names) if name.count("-") <= name.lower().endswith("-dark") and "Adwaita" not in name
    ]
    for theme in ("Adwaita", "Adwaita:dark", *names):
        with tempfile.TemporaryDirectory() as folder:
            count = OTHER_THEME if theme in names else DEFAULT_THEME
            command = ["xvfb-run", "-a", "/usr/bin/python3", __file__, str(count), folder]
            subprocess.run(command, env=os.environ | {"GTK_THEME": theme, "NO_AT_BRIDGE": "1"}, check=True)
            for path in sorted(Path(folder).glob("*.json")):
                truth = recipes.screen(json.loads(path.read_text()))
                yield theme, Image.open(path.with_suffix(".png")).convert("RGB"), truth


if __name__ == "__main__":
    draw(*sys.argv[1:])
