"""The windows of an X display, with or without a window manager."""

import time
from contextlib import suppress
from typing import Any

from Xlib import X
from Xlib.display import Display
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage

from memw_nb.desktop.driver.libx11 import Connection
from memw_nb.desktop.processes import Window


class Windows:
    def __init__(self) -> None:
        self._display = Display()
        self._display.set_error_handler(lambda *_: None)  # a window may close at any moment
        self._root = self._display.screen().root

    def managed(self) -> bool:
        return self._property(self._root, "_NET_CLIENT_LIST") is not None

    def listed(self) -> list[Window]:
        """From back to front."""
        ids = self._property(self._root, "_NET_CLIENT_LIST_STACKING")
        found = []
        for window in self._root.query_tree().children if ids is None else map(self._window, ids):
            with suppress(XError):
                looks = window.get_attributes()
                if ids is not None or (looks.map_state == X.IsViewable and not looks.override_redirect):
                    title = self._property(window, "_NET_WM_NAME") or self._property(window, "WM_NAME") or ""
                    title = title.decode(errors="replace") if isinstance(title, bytes) else str(title)
                    found.append(Window(window.id, title, (self._property(window, "_NET_WM_PID") or [0])[0]))
        return found

    def front(self) -> int | None:
        if self.managed():
            return (self._property(self._root, "_NET_ACTIVE_WINDOW") or [0])[0] or self._focused()
        return next((window.id for window in reversed(self.listed())), None)

    def _focused(self) -> int | None:
        """The managed window that holds the X server's focus. While that moves, the manager names no window."""
        managed = self._property(self._root, "_NET_CLIENT_LIST") or ()
        window = self._display.get_input_focus().focus
        with suppress(XError):
            while not isinstance(window, int):  # a number stands for no window, and for the root's parent
                if window.id in managed:
                    return window.id
                window = window.query_tree().parent
        return None

    def activate(self, window_id: int) -> None:
        window = self._window(window_id)
        if self.managed():  # source 2 is a pager, whose wish a manager does not take for the stealing of focus
            message = self._message(window, "_NET_ACTIVE_WINDOW", 2, X.CurrentTime, 0)
            self._root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        else:
            window.configure(stack_mode=X.Above)
            window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.sync()

    def admit_own_user(self) -> None:
        with Connection() as connection:
            connection.admit_own_user()

    def set_up_manager(self) -> bool:
        """Keep one workspace, or the wheel over the background would hide every window. False until a manager runs."""
        if managed := self.managed():
            message = self._message(self._root, "_NET_NUMBER_OF_DESKTOPS", 1, 0, 0)
            self._root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
            self._display.sync()
        return managed

    def wait_for_program(self) -> None:
        """Wait until the program in front has handled the input so far, which it shows by answering a ping."""
        window, ping = self._window(self.front() or self._root.id), self._display.intern_atom("_NET_WM_PING")
        if ping not in (self._property(window, "WM_PROTOCOLS") or ()):
            time.sleep(0.1)
            return
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)  # GTK, Qt
        window.send_event(self._message(window, "WM_PROTOCOLS", ping, X.CurrentTime, window.id))
        self._display.sync()
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            if not self._display.pending_events():
                time.sleep(0.005)
            elif (event := self._display.next_event()).type == X.ClientMessage and event.data[1][0] == ping:
                break
        self._root.change_attributes(event_mask=0)
        self._display.sync()

    def _window(self, window_id: int) -> Any:
        return self._display.create_resource_object("window", window_id)

    def _message(self, window: Any, name: str, *data: int) -> ClientMessage:
        return ClientMessage(window=window, client_type=self._display.intern_atom(name), data=(32, [*data, 0, 0]))

    def _property(self, window: Any, name: str) -> Any:
        with suppress(XError):
            found = window.get_property(self._display.get_atom(name), X.AnyPropertyType, 0, 4096)
            return found.value if found else None
        return None
