"""The words of made-up programs, a line for each meaning. A trained matcher depends on them: see FORMAT in files.py."""

import re
from random import Random


def made_up_word(chance: Random) -> str:
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)).capitalize()


def _lines(text: str) -> list[list[str]]:
    return [re.split(r",\s+", line.strip()) for line in re.split(r"(?<!,)\n", text.strip())]


[NOUNS] = _lines("item, order, customer, invoice, contact, ticket, book, employee, event, project, vendor, asset")
"""What a program keeps records of."""
[KEYS] = _lines("Name, Title, Label, {Noun}, {Noun} name, Full name, Subject, Designation, Display name, Caption")
NUMBERS = _lines("""
    Price, Cost, Amount, Unit price, Rate, Fee, Price (EUR), Charge, Value, List price
    Quantity, Stock, Count, Qty, Units, In stock, On hand
    Phone, Telephone, Mobile, Phone number, Tel
    Weight, Mass, Weight (kg)
    Salary, Wage, Pay, Income
    Zip, Postcode, Postal code, ZIP code
    Duration, Minutes, Time spent, Hours
    Discount, Rebate, Reduction
    Rating, Score, Stars, Grade
    Code, SKU, Reference, Serial number, Barcode
""")
WORDS = _lines("""
    Category, Type, Kind, Group, Class, Sort, Section, Department, Family
    City, Town, Location, Place, Municipality
    Status, State, Stage, Phase
    Owner, Assignee, Responsible, Manager, Assigned to
    Notes, Comment, Remarks, Description, Details
    Supplier, Manufacturer, Brand, Maker, Provider
    Colour, Color, Shade
    Email, E-mail, Mail address
    Priority, Urgency, Importance, Severity
    Country, Nation, Region
""")
_ROLES = _lines("""
    add, Add, New, Create, Add {noun}, New {noun}, Create {noun}, + Add, + New, Add new, +, Add row, New entry,
        Add record, Register {noun}, Create new, plus, Append, Enter a {noun}, Make a {noun}, Add one, Put in,
        Enter new, Compose, Include, Append row, Add a {noun}, + {Noun}, New record, Create record
    edit, Edit, Change, Modify, Edit {noun}, Update, Amend, Edit row, pencil, Revise, Open for editing
    open, View, Open, Show, Details, Inspect, eye, Show details
    more, More, Actions, ..., ⋮, Options, More actions, Open menu, Row menu, ellipsis, Manage
    delete, Delete, Remove, Delete {noun}, Trash, Erase, Discard, Move to trash, Remove row, Destroy, Del, Delete entry,
        Delete the chosen {noun}s, Remove selection, Delete permanently, Remove {noun}s, Delete checked,
        Remove the marked ones
    archive, Archive, Move to archive, Archive {noun}, Shelve, Retire
    save, Save, OK, Submit, Apply, Done, Save changes, Save {noun}, Store, Finish, Accept, Confirm, Save and close,
        Commit, check,
        Record, Add, Create, Update, Create {noun}, Update {noun}, Change
    yes, Yes, OK, Confirm, Continue, Proceed, Sure, Do it, Yes please, Accept, Agree, Go ahead, I understand,
        Yes remove it, Yes I do, Affirm, Okay
    no, Cancel, No, Close, Back, Dismiss, Never mind, No keep it, Do not remove, Do not save, Keep it, Not now,
        Abort, No thanks, Close dialog, ×, Go back
    actions, Bulk actions, With selected, Choose an action, Operation, Batch, Actions
    apply, Apply, Run, Execute, OK, Proceed, Launch, Do, Confirm, Run action, ▶, Submit, Start, Do it, Perform
    search, Search, Find, Filter, Search {noun}s, Look up, Keyword, Type to search, Quick filter, Query
    home, {Noun}s, All {noun}s, Back to list, List, {Noun} list
    tool, Export, Import, Refresh, Print, Filter, Columns, Download, Share, Sort by, Reset, Add filter, Upload, Reload,
        Search, Clear, Group by, Add column, New folder, Save view, Edit columns, Schema, Chart, Grid, Map,
        Toggle density, Full screen, Sync, Expand, Select all, Undo, Advanced search, Today, List, Cards, Merge,
        Statistics, CSV, Previous, Rename list, Delete list, Add field, Copy, Validate, Scan, Next page, 1, 2
    site, Home, Dashboard, Settings, Help, Sign out, Profile, Reports, About, Account, Language, Notifications,
        Documentation, Dark mode, Change language, Privacy, Menu, Contact us, Start, Inbox, Calendar, Team, Billing,
        Analytics, Tasks, Files, Admin, Logs, Support, Summary, Activity, Messages, Statistics, Tools, Blog, Terms,
        Collapse sidebar, What is new, Version 2.1, Upgrade, Feedback, My page, Sign in, Permissions, Integrations,
        Workspace, + Invite, New window, Edit profile,
        + Folder, New board, Add account, Create team, + Page, Change photo
    side, Jump to, Search the help, Go to page, Command, Find a page, Search everything, Workspace name, File name,
        Items per page, Language, Menu filter
    row, Copy, Duplicate, Print, Share, History, Download, Pin, Star, Clone, Copy link, Log
    form, Reset, Preview, Clear, History, Save as draft, Save and new, Save as copy, Help, Attach file, Add note, Undo,
        Save and next, Show advanced, Save and stay, Save and duplicate, Apply defaults, Save as template, Revert,
        Check spelling, Print, Add a line, Skip
""")
LABELS = {role: labels for role, *labels in _ROLES}
"""By a control's role. The last five lead nowhere."""
