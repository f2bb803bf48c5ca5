"""The child process behind LocalDesktop and VirtualDesktop. pyautogui binds one display for good when imported."""
