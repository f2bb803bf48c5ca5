"""What lies on top: menus, pop-overs, dialogs and notifications, and which tokens are in each."""

from memw_nb.perception.boxes import area, holds
from memw_nb.perception.layout import Layer
from memw_nb.perception.scene import Scene
from memw_nb.perception.structure import find_layers
from memw_nb.perception.tokens import Token


def top_layer(scene: Scene) -> tuple[Token, ...]:
    """The tokens that take input now: those of the open menus, else of the front pop-over or dialog, else the page's.

    Windows are left out. Notifications are in it only with the page; all messages are among `scene.tokens`.
    """
    lit = [token for token in scene.tokens if token.kind != "window" and "behind" not in token.flags]
    if in_menu := [token for token in lit if "menu" in token.flags]:
        return tuple(in_menu)
    popovers = [i for i, token in enumerate(scene.tokens) if "popover" in token.flags and "behind" not in token.flags]
    if popovers:
        front = min(popovers, key=lambda i: area(scene.tokens[i].box))
        return tuple(token for token in lit if token.window == front)
    if scene.dialog:
        return tuple(token for token in lit if token.window is not None and "notification" not in token.flags)
    return tuple(lit)


def layer_of(scene: Scene, token: Token) -> Layer | None:
    """The layer that a token is in, or None for the page."""
    layers = find_layers(scene.frame, scene.tokens)
    if "menu" in token.flags:
        menus = [layer for layer in layers if layer.kind == "menu"]
        return next((menu for menu in reversed(menus) if holds(menu.box, token.point)), menus[-1] if menus else None)
    window = token if token.kind == "window" else None if token.window is None else scene.tokens[token.window]
    return next((layer for layer in layers if window and layer.kind != "menu" and layer.box == window.box), None)
