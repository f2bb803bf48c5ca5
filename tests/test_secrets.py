"""What counts as a secret, and that it leaves the whole session once it is known as one."""

import pytest
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.perception.text import shows
from memw_nb.recorder.secrets import SecretMask
from memw_nb.recorder.transcript import Transcript
from memw_nb.sessions.tree import Node
from memw_nb.sessions.wording import sounds_secret

CANARY = "kumquat-zebra"


class Form:
    """Plain fields, which show what is typed. Tab goes to the next."""

    def __init__(self, *labels):
        self.texts, self.at = dict.fromkeys(labels, ""), 0

    def screenshot(self):
        image, font = Image.new("RGB", (520, 200), "#eeeeee"), ImageFont.load_default(18)
        pen = ImageDraw.Draw(image)
        for row, (label, text) in enumerate(self.texts.items()):
            pen.text((20, 36 + 60 * row), label, "black", font)
            pen.rectangle((200, 30 + 60 * row, 480, 64 + 60 * row), "white", "#666666")
            pen.text((208, 36 + 60 * row), text, "black", font)
        return image

    def do(self, action):
        if action in (mw.Key("tab"), mw.Type("\t")):
            self.at += 1
        else:
            self.texts[list(self.texts)[self.at]] += action.text


class Page(Form):
    def tree(self):
        fields = [
            Node(
                "field", label, (200, 30 + 60 * row, 480, 64 + 60 * row), 0, ("focused",) * (row == self.at), value=text
            )
            for row, (label, text) in enumerate(self.texts.items())
        ]
        return [Node("page", "Form", (0, 0, 520, 200)), *fields]


def shown(picture):
    return " ".join(token.text for token in mw.perceive(picture).tokens)


def traces(folder, secret=CANARY):
    """The files that hold the secret, as bytes or as a picture."""
    files = [file for file in folder.rglob("*") if file.is_file()]
    pictures = [file for file in files if file.suffix == ".png"]
    assert pictures
    return [f for f in files if secret.encode() in f.read_bytes()] + [f for f in pictures if shows(shown(f), secret)]


@pytest.mark.parametrize(
    "name",
    [
        *("api_token", "accessToken", "token_2", "Paste your token here", "Token (optional)", "Token for the build"),
        *("key", "stripe_key", "License key:", "apikey", "pin", "PIN code *", "Card (PIN)", "cvv", "Passwort"),
    ],
)
def test_names_and_labels_of_secrets(name):
    assert sounds_secret(name)


@pytest.mark.parametrize(
    "name",
    ["max_tokens", "Token name", "Key account", "keyword", "sort_key", "Turkey", "Shipping", "spin", "Secretary"],
)
def test_names_and_labels_that_only_resemble_them(name):
    assert not sounds_secret(name)


@pytest.mark.parametrize("desktop", [Form, Page])
@pytest.mark.parametrize(
    ("label", "given", "name"), [("Value", "api_token", "api_token"), ("Access token", None, "access_token")]
)
def test_a_token_in_a_plain_field_is_a_secret(tmp_path, desktop, label, given, name):
    with mw.record(desktop(label, "Note"), "connect", path=tmp_path) as recording:
        recording.do(mw.Type(f"{CANARY}\t", name=given))
        recording.do(mw.Type("nightly"))
    actions = [mw.Type(f"<secret:{name}>", name, secret=True), mw.Key("tab"), mw.Type("nightly")]
    assert [step.action for step in mw.load(tmp_path)[0].steps] == actions
    assert traces(tmp_path) == []


def test_a_name_makes_a_secret_unless_that_is_refused(tmp_path):
    with mw.record(Form("Value"), "connect") as recording:
        assert recording.do(mw.Type(CANARY, "cache_key", secret=False)).action.text == CANARY
    assert mw.load(recording.session.save(tmp_path / "plain"))[0].steps[0].action.text == CANARY
    assert traces(recording.session.name_param(0, "api_token").save(tmp_path / "named")) == []


def test_a_password_first_typed_into_the_wrong_field_leaves_the_session(sandbox, tmp_path):
    sandbox.reset(password=CANARY)
    with mw.record(sandbox, "log in", path=tmp_path / "session") as recording:
        for action in (mw.Type(CANARY), mw.Key("ctrl+a"), mw.Type("ada", "user"), mw.Key("tab"), mw.Type(CANARY)):
            recording.do(action)
        assert traces(tmp_path) == []
        recording.click("Log in")
    assert mw.load(tmp_path / "session")[0].steps == recording.session.steps
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(recording.session)
        assert traces(tmp_path) == []
        sandbox.reset(password=CANARY)
        assert mw.Agent(memory, sandbox).run("log in", {"user": "ops", "password": CANARY}).status == "done"
    assert sandbox.truth()["user"] == "ops"


def test_a_parameter_that_equals_the_secret_stays_one_of_its_own():
    with mw.record(Form("Login", "Amount", "PIN"), "pay") as recording:
        for action in (mw.Type("4821\t", "login"), mw.Type("148210\t"), mw.Type("4821", "pin")):
            recording.do(action)
    typed = [step.action.text for step in recording.session.steps]
    assert typed == ["<secret:login>\t", "148210\t", "<secret:pin>"]


def test_the_beginning_of_what_a_person_types_erases_nothing():
    desk, transcript, gesture = Form("Team", "PIN"), Transcript(mw.Session("pay"), None, SecretMask()), object()

    def put(action, source, whole=None, before=None):
        before = before or mw.Frame(desk.screenshot())
        desk.do(action)
        transcript.put(whole or action, before, mw.Frame(desk.screenshot()), 0, source)
        return before

    put(mw.Type("4821"), object())
    put(mw.Key("tab"), object())
    before = put(mw.Type("4821"), gesture)
    put(mw.Type("77350"), gesture, mw.Type("482177350"), before)
    transcript.close()
    assert [str(step.action) for step in transcript.session.steps] == [
        "type '4821'",
        "press tab",
        "type '<secret:pin>'",
    ]
    assert "4821" in shown(transcript.session.steps[0].after)


def test_a_correction_into_the_wrong_field_leaves_the_run_and_the_memory(sandbox, tmp_path):
    with mw.Memory(tmp_path / "memory") as memory:
        run = mw.Agent(memory, sandbox, lambda _: mw.Ask("help")).run("log in")
        for action in (mw.Type(CANARY), mw.Key("tab"), mw.Type(CANARY), mw.Key("tab")):
            run.correct(action)
        run.save(tmp_path / "run.html")
        assert (run.status, len(run.steps), traces(tmp_path)) == ("stuck", 4, [])
    assert not any(shows(shown(frame), CANARY) for step in run.steps for frame in (step.before, step.after))
