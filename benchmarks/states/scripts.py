"""What is done in each program, and the state that each step leads to.

A step is "key:KEYS", "type:TEXT", "scroll:NOTCHES", "click:X,Y", "right:X,Y", or, in a browser, "open:PATH" or
"css:SELECTOR" (a click). In a text, {one}, {two} and {word} stand for the session's paragraphs and its word.
"""

from typing import NamedTuple

TOPICS = [
    {
        "word": "Orchard",
        "one": "Pears keep longest when they are picked hard and stored just above freezing. Check the crates every "
        "week, and take out any fruit that has begun to soften round the stalk.",
        "two": "Pruning waits until the leaves are down. Cut crossing branches first, then shorten the new growth.",
    },
    {
        "word": "Harbour",
        "one": "The ferry leaves from the north quay while the old pier is being mended. Cyclists board first, and "
        "lorries must report to the office half an hour before it sails.",
        "two": "At spring tides the channel is too shallow around noon, so two crossings move to the evening.",
    },
]


class Script(NamedTuple):
    first: str
    """The state in which the program opens."""
    steps: list[tuple[str, str]]
    held_out: bool = False


SCRIPTS = {
    "writer": Script(
        "document",
        [
            ("type:{word}\n", "document"),
            ("type:{one}\n", "document"),
            ("key:alt+o", "format menu"),
            ("key:esc", "document"),
            ("type:Bring\nGloves\nLadder\n{word} map\n{two}\n", "document"),
            ("key:ctrl+a", "document"),
            ("right:420,300", "context menu"),
            ("key:esc", "document"),
            ("key:ctrl+h", "find and replace"),
            ("type:{word}", "find and replace"),
            ("key:esc", "document"),
            ("key:ctrl+end", "document"),
            ("key:ctrl+f12", "insert table"),
            ("key:enter", "document"),
            ("type:Name\tPlace\t{word}\tMonday", "document"),
            ("scroll:4", "document"),
            ("key:alt+i", "insert menu"),
            ("key:esc", "document"),
            ("key:ctrl+s", "save"),
            ("type:{word} notes", "save"),
            ("key:enter", "document"),
        ],
    ),
    "calc": Script(
        "sheet",
        [
            ("type:{word}\tOwner\tRemark\n", "sheet"),
            ("type:North\tAda\tTo be mended\nSouth\tFarid\tSold\nWest\tLily\t{word} side\n", "sheet"),
            ("key:alt+d", "data menu"),
            ("key:esc", "sheet"),
            ("type:{two}\n12\n340\n", "sheet"),
            ("key:ctrl+1", "format cells"),
            ("key:esc", "sheet"),
            ("scroll:1", "sheet"),
            ("right:420,400", "context menu"),
            ("key:esc", "sheet"),
            ("scroll:20", "sheet"),
            ("key:ctrl+q", "save changes"),
        ],
    ),
    "tiddlywiki": Script(
        "getting started",
        [
            ("open:?1#{word}", "story"),
            ("scroll:4", "story"),
            ("open:?2#Orders", "story"),
            ("css:.tc-tiddler-controls [aria-label=more]", "more menu"),
            ("open:?3#{word}", "story"),
            ("css:.tc-tiddler-controls [aria-label=more]", "more menu"),
            ("css:.tc-tiddler-controls [aria-label^=Edit]", "editor"),
            ("css:iframe.tc-edit-texteditor", "editor"),
            ("type:{two}", "editor"),
            ("css:.tc-tiddler-controls [title^=Confirm]", "story"),
            ("css:.tc-page-controls button", "editor"),
            ("type:{word} plans", "editor"),
            ("css:.tc-tiddler-controls [title^=Confirm]", "story"),
            ("open:?4#%24%3A%2FControlPanel", "control panel"),
            ("scroll:2", "control panel"),
        ],
    ),
    "node-red": Script(
        "flow",
        [
            ("css:#red-ui-header-button-sidemenu", "main menu"),
            ("css:#red-ui-header-button-sidemenu", "flow"),  # Escape leaves it open
            ("css:.red-ui-tab >> nth=1", "flow"),
            ("key:ctrl+i", "import"),
            ("css:#red-ui-clipboard-dialog-import-text", "import"),
            ("type:{two}", "import"),
            ("css:#red-ui-clipboard-dialog-cancel", "flow"),
            ("right:600,560", "context menu"),
            ("key:esc", "flow"),
            ("css:.red-ui-flow-node-group >> nth=0", "flow"),
            ("key:enter", "edit node"),
            ("css:#node-input-name", "edit node"),
            ("type: {word}", "edit node"),
            ("css:#node-dialog-ok", "flow"),
            ("scroll:2", "flow"),
        ],
    ),
    "homebank": Script(
        "overview",
        [
            ("key:alt+m", "manage menu"),
            ("key:p", "payees"),
            ("scroll:5", "payees"),
            ("key:esc", "overview"),
            ("key:alt+f", "file menu"),
            ("key:esc", "overview"),
            ("click:245,34", "transactions menu"),
            ("click:250,58", "add transaction"),
            ("type:12.50", "add transaction"),
            ("key:esc", "overview"),
            ("click:245,34", "transactions menu"),
            ("click:250,107", "ledger"),
            ("scroll:5", "ledger"),
            ("click:640,400", "ledger"),
            ("scroll:10", "ledger"),
        ],
        held_out=True,
    ),
    "fava": Script(
        "income statement",
        [
            ("scroll:3", "income statement"),
            ("css:aside a:has-text('Balance Sheet')", "balance sheet"),
            ("css:aside a:has-text('Journal')", "journal"),
            ("scroll:5", "journal"),
            ("scroll:10", "journal"),
            ("css:aside a[href='#add-transaction']", "payee list"),
            ("type:{word}", "add entry"),
            ("css:dialog[open] .close", "journal"),
            ("css:aside a:has-text('Editor')", "editor"),
            ("click:900,400", "editor"),
            ("type:\n; {two}\n", "editor"),
            ("scroll:10", "editor"),
            ("key:ctrl+s", "editor"),
            ("css:aside a:has-text('Statistics')", "statistics"),
            ("css:aside a:has-text('Options')", "options"),
            ("scroll:5", "options"),
        ],
        held_out=True,
    ),
}
