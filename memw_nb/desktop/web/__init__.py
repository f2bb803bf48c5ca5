"""The child process behind `BrowserDesktop`."""
