"""Questions: the dialogs and file choosers that Chromium shows outside the page. We draw them on a page of our own."""

import base64
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Dialog, Error, FileChooser

from memw_nb.desktop.web.tab import Tab, race
from memw_nb.sessions.tree import FILE_CHOOSER

LEAVE_PAGE = "Leave this page? What you have changed may not be saved."
LOADING = "Waiting for the page to load"
_HTML = Path(__file__).with_name("question.html").read_text(encoding="utf-8")


class QuestionTab(Tab):
    """Shows another tab's question over its last screenshot, and takes ordinary input."""

    _shown: object = None

    async def show(self, tab: Tab) -> None:
        """Draw the tab's question, or a notice that it is loading."""
        question, page = tab.question, self.page
        if self._shown is None:
            await page.set_content(_HTML)
        if self._shown != (question or tab.picture or LOADING):
            self._shown = question or tab.picture or LOADING
            text, value, buttons = _wording(question)
            picture = base64.b64encode(tab.picture or b"").decode()
            await page.evaluate("ask", {"picture": picture, "text": text, "value": value, "buttons": buttons})

    async def pass_answer(self, tab: Tab) -> None:
        """If the last input has answered the question, tell the tab."""
        answer = await self.page.evaluate("[answer, answer = null][0]")
        question = tab.question
        if not answer or question is not self._shown:
            return
        if isinstance(question, FileChooser) and answer["accepted"]:
            try:
                files = _files(answer["text"], question.is_multiple())
            except (ValueError, OSError, RuntimeError) as error:
                await self.page.evaluate("text => { problem.textContent = text; field.select() }", str(error))
                return
            tab.question = None
            await tab.send(question.set_files(files))
        else:
            await reply(tab, answer["accepted"], answer.get("text"))


async def reply(tab: Tab, accepted: bool, text: str | None = None) -> None:
    """Accept or dismiss the tab's dialog, or cancel its file chooser."""
    question, tab.question = tab.question, None
    if isinstance(question, Dialog):
        tab.answered_by_hand = False
        with suppress(Error):  # its page has gone
            await (question.accept(text) if accepted else question.dismiss())
    elif question:
        await race(question.element.dispatch_event("cancel"), 1, lambda: tab.is_held_up)


def _wording(question: Dialog | FileChooser | None) -> tuple[str, str | None, int]:
    """The text, what the field holds if there is one, and the number of buttons."""
    if question is None:
        return LOADING, None, 0
    if isinstance(question, FileChooser):
        return FILE_CHOOSER, "", 2
    text = LEAVE_PAGE if question.type == "beforeunload" else question.message
    return text, question.default_value if question.type == "prompt" else None, 1 if question.type == "alert" else 2


def _files(text: str, several: bool) -> list[Path]:
    """A path; or, as file managers copy them, one or more in double quotes."""
    text = text.strip()
    names = text.split('"')[1::2] if text.startswith('"') else [text]
    paths = [Path(name).expanduser().absolute() for name in names]
    if len(paths) > 1 and not several:
        raise ValueError("This page takes only one file.")
    if not all(path.is_file() for path in paths):
        raise ValueError("There is no such file. Type its whole path.")
    return paths
