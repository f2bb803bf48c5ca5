"""What macOS withholds from a program that watches the screen and the keyboard."""

import ctypes
from functools import cache

import HIServices
import Quartz

from memw_nb.errors import DesktopError


def require_permissions() -> None:
    """Ask for the permissions, and raise without them: macOS would silently drop input and hide windows."""
    trust = {HIServices.kAXTrustedCheckOptionPrompt: True}
    granted = {
        "Screen Recording": Quartz.CGPreflightScreenCaptureAccess() or Quartz.CGRequestScreenCaptureAccess(),
        "Accessibility": HIServices.AXIsProcessTrustedWithOptions(trust),
        "Input Monitoring": Quartz.CGPreflightListenEventAccess() or Quartz.CGRequestListenEventAccess(),
    }
    if missing := [name for name, given in granted.items() if not given]:
        raise DesktopError(
            f"macOS withholds {' and '.join(missing)}. Allow that for the program that started Jupyter, "
            "in System Settings, Privacy & Security, and restart it."
        )


def hides_keys() -> bool:
    """Whether Secure Event Input is on, as it is in a password field."""
    return bool(_carbon().IsSecureEventInputEnabled() & 0xFF)


@cache
def _carbon() -> ctypes.CDLL:
    return ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
