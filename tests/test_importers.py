"""mw.load on screenshots, tables, zips and other tools' logs, all made here."""

import gc
import io
import json
import shutil
import zipfile

import pytest
from PIL import Image

import memw_nb as mw
from memw_nb import Click, Drag, Key, Scroll, Type, Wait, limits
from memw_nb.errors import FormatError

pytestmark = pytest.mark.filterwarnings("error")


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, int):  # a screenshot, which `shade` knows by this number
        Image.new("RGB", (200, 100), (content * 10,) * 3).save(file, "PNG")
    elif isinstance(content, list):
        write(file, "".join(json.dumps(row) + "\n" for row in content))
    elif isinstance(content, dict):
        write(file, json.dumps(content, indent=1))
    else:
        file.write_bytes(content.encode() if isinstance(content, str) else content)


def make(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def shade(frame):
    return frame and round(frame.image.getpixel((0, 0))[0] / 10)


def story(session):
    return [(shade(step.before), step.action, shade(step.after)) for step in session.steps]


def load_with_problems(path):
    with pytest.warns(UserWarning, match="could not be read") as caught:
        sessions = mw.load(path)
    assert len(caught) == 1 and str(caught[0].message).startswith(f"{len(sessions.problems)} thing")
    return sessions


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder)


SHOTS = {"1.png": 1, "2.png": 2, "10.png": 3}


def test_screenshots_come_in_natural_order_without_strays(tmp_path):
    strays = {".DS_Store": "x", "._1.png": "x", "__MACOSX/1.png": "x", "Thumbs.db": "x", "notes.json": {"a": 1}}
    folder = make(tmp_path / "记忆 1", {"s10.PNG": 4, "S2.png": 3, "s1 (2).png": 2, "s1.png": 1} | strays)
    [plain], [packed] = mw.load(folder), mw.load(zipped(folder))
    assert story(plain) == story(packed) == [(i, None, None) for i in (1, 2, 3, 4)]
    assert plain.task == packed.task == "记忆 1" and plain.id == packed.id


def test_any_image_is_upright_rgb_and_is_saved_as_a_png_without_metadata(tmp_path):
    tags = Image.Exif()
    tags.update({0x0112: 6, 0x013B: "the photographer"})
    Image.new("L", (40, 20), 90).save(tmp_path / "1.JPG", exif=tags)
    Image.new("RGBA", (30, 30)).save(tmp_path / "2.webp", lossless=True)
    [session] = mw.load(tmp_path)
    assert [(frame.image.size, frame.image.getpixel((0, 0))) for frame in session.frames] == [
        ((20, 40), (90, 90, 90)),
        ((30, 30), (255, 255, 255)),
    ]
    saved = session.save(tmp_path / "saved")
    assert mw.load(saved)[0].steps == session.steps
    assert all(data[1:4] == b"PNG" and b"photographer" not in data for data in map(read, saved.glob("frames/*")))


def read(file):
    return file.read_bytes()


def test_an_import_holds_no_decoded_image_and_outlives_its_files(tmp_path):
    def decoded():
        gc.collect()
        return sum(type(thing) is Image.Image for thing in gc.get_objects())

    folder, before = make(tmp_path / "shots", SHOTS), decoded()
    [session] = mw.load(folder)
    assert decoded() <= before
    shutil.rmtree(folder)
    assert [shade(frame) for frame in session.frames] == [1, 2, 3]


@pytest.mark.parametrize(
    ("encoding", "delimiter", "above"),
    [("utf-8", ",", ""), ("utf-8-sig", ";", "sep=;\r\n"), ("cp1252", ";", "My task;;\r\n\r\n"), ("utf-16", "\t", "")],
)
def test_a_table_as_spreadsheets_save_it(tmp_path, encoding, delimiter, above):
    rows = 'File|Action|X (px)|Y|Text|Task\r\n1.PNG|Double click|20.0|30||Café\r\n|||||\r\n2|type|||"é, a;b "|\r\n'
    make(tmp_path, SHOTS | {"a.CSV": (above + rows.replace("|", delimiter)).encode(encoding)})
    [session] = mw.load(tmp_path, encoding=None if encoding.startswith("utf") else encoding)
    assert story(session) == [(1, Click(20, 30, count=2), 2), (2, Type("é, a;b "), 3)]
    assert session.task == "Café"


def test_a_table_in_a_doubtful_code_page_needs_its_encoding(tmp_path):
    folder = make(tmp_path, SHOTS | {"a.csv": "file,action,text\n1.png,type,Иванова Анна".encode("cp1251")})
    with pytest.raises(mw.FormatError, match=r"a\.csv.*encoding="):
        mw.load(folder)
    assert mw.load(folder, encoding="cp1251")[0].steps[0].action == Type("Иванова Анна")


ENTER, TAB = Key("enter"), Key("tab")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("action,keys\nkey,Return\nkey,tab", [(1, ENTER, 2), (2, TAB, 3)]),
        ("step,action,keys\n2,key,tab\n1,key,enter", [(1, ENTER, 2), (2, TAB, 3)]),
        ("after,action,keys\n2.png,key,enter\n10.png,key,tab", [(1, ENTER, 2), (2, TAB, 3)]),
        ("image,action,keys\n2.png,key,enter\n,key,tab", [(1, None, None), (2, ENTER, None), (2, TAB, 3)]),
        ("image,action,keys\n10.png,key,enter\n1.png,key,tab\n2.png,,", [(3, ENTER, 1), (1, TAB, 2)]),
    ],
)
def test_rows_line_up_with_screenshots(tmp_path, rows, expected):
    make(tmp_path / "images", SHOTS)
    write(tmp_path / "actions.csv", rows)
    assert [story(session) for session in mw.load(tmp_path) + mw.load(tmp_path / "actions.csv")] == [expected] * 2


def test_every_action_of_a_table(tmp_path):
    rows = """image;action;x;y;to_x;to_y;dy;text;name;secret
        1;right_click;0,5;0,25\n1;drag;1;2;30;40\n1;ｓｃｒｏｌｌ up;５;6;;;3\n1;wait;;;;;;1,5
        1;type;;;;;;hunter2;pin;TRUE\n1;"pyautogui.hotkey('ctrl', 's')\""""
    [session] = mw.load(make(tmp_path, {"1.png": 1, "a.csv": rows}))
    expected = [Click(100, 25, "right"), Drag(1, 2, 30, 40), Scroll(5, 6, -3), Wait(1.5)]
    assert [step.action for step in session.steps] == [*expected, Type("<secret:pin>", "pin", True), Key("ctrl+s")]


def test_a_name_makes_a_secret_unless_the_table_says_otherwise(tmp_path):
    rows = "image,action,text,name,secret\n1,type,hunter2,password,\n1,type,560001,pin,no"
    [session] = mw.load(make(tmp_path, {"1.png": 1, "a.csv": rows}))
    assert [step.action.text for step in session.steps] == ["<secret:password>", "560001"]


def test_a_session_without_its_header_does_not_pass_for_screenshots(tmp_path):
    saved = mw.load(make(tmp_path / "shots", SHOTS))[0].save(tmp_path / "saved")
    (saved / "session.json").unlink()
    with pytest.raises(FormatError, match=r"has no session\.json"):
        mw.load(saved)


def test_a_click_in_a_table_keeps_its_held_keys(tmp_path):
    [session] = mw.load(make(tmp_path, {"1.png": 1, "a.csv": "image,action,x,y,keys\n1,click,5,6,Ctrl"}))
    assert session.steps[0].action == Click(5, 6, keys="ctrl")


def test_bad_rows_are_reported_with_their_lines(tmp_path):
    rows = "image,action,x,y\n1,clik,1,2\n1,click,a,2\n1,click,900,2\n1,click,1.234,2\n1,click,1,2,3\n2,click,5,6\n7,,,"
    sessions = load_with_problems(make(tmp_path, SHOTS | {"a.csv": rows}))
    causes = {2: "Did you mean 'click'", 3: "not a number", 4: "outside", 5: "thousands", 6: "more cells", 8: "missing"}
    for problem, (line, cause) in zip(sessions.problems, causes.items(), strict=True):
        assert f"a.csv, line {line}: " in problem and cause in problem
    assert isinstance(sessions, list) and [step.action for step in sessions[0].steps if step.action] == [Click(5, 6)]


@pytest.mark.parametrize(("name", "text"), [("a.csv", "image,action\n"), ("a.json", ""), ("a.jsonl", '{"task_id": "a')])
def test_a_failed_export_beside_screenshots_is_reported(tmp_path, name, text):
    sessions = load_with_problems(make(tmp_path, SHOTS | {name: text}))
    assert len(sessions[0]) == 3 and name in sessions.problems[0]


def osworld(folder, *actions):
    rows = [{"step_num": i, "action": a, "screenshot_file": f"step_{i}_t.png"} for i, a in enumerate(actions, 1)]
    return make(folder, {"traj.jsonl": rows} | {f"step_{i}_t.jpg": i for i in range(len(actions) + 1)})


def test_osworld_shoots_after(tmp_path):
    osworld(tmp_path, "# OK\npyautogui.click(5, 6)", "pyautogui.moveTo(7, 8)", "pyautogui.click()", "WAIT", "DONE")
    make(tmp_path, {"config.json": {"instruction": "do it", "snapshot": "calc"}, "result.txt": "0.0\n"})
    [session] = mw.load(tmp_path / "traj.jsonl")
    assert story(session) == [(0, Click(5, 6), 1), (2, Click(7, 8), 3), (3, Wait(2), 4)]
    assert (session.task, session.app, session.success) == ("do it", "calc", False)


def test_osworld_with_a_reset_row_and_a_broken_one(tmp_path):
    reset = {"step_num": 0, "action": "reset", "instruction": "do it", "screenshot_file": "1.png"}
    first = {"step_num": 1, "action": "pyautogui.press('enter')", "screenshot_file": "2.png"}
    third = {"step_num": 3, "action": "pyautogui.press('tab')", "screenshot_file": "10.png"}
    log = "\n".join([json.dumps(reset), json.dumps(first), '{"step_num": 2, "act', json.dumps(third)])
    sessions = load_with_problems(make(tmp_path, SHOTS | {"traj.jsonl": log, "step_2_t.png": 7}))
    assert sessions[0].task == "do it" and story(sessions[0]) == [(1, ENTER, 2), (7, TAB, 3)]
    assert "traj.jsonl, line 3: not valid JSON" in sessions.problems[0]


@pytest.mark.parametrize(
    ("code", "actions"),
    [
        ("import pyautogui, time\ntime.sleep(1); pyautogui.click((5, 6), clicks=2)", [Click(5, 6, count=2)]),
        ("x, y = 5, 6\npyautogui.rightClick(x=x, y=y)", [Click(5, 6, "right")]),
        ("computer.triple_click(x=0.5, y=1.0)", [Click(100, 99, count=3)]),
        ("pyautogui.moveTo(5, 6); pyautogui.dragRel(10, 500)", [Drag(5, 6, 15, 99)]),
        ("pyautogui.mouseDown(5, 6); pyautogui.moveTo(50, 6); pyautogui.mouseUp()", [Drag(5, 6, 50, 6)]),
        ("pyautogui.scroll(-3); pyautogui.hscroll(2, 5, 6)", [Scroll(100, 50, 3), Scroll(5, 6, 0, 2)]),
        ("pyautogui.write('ls\\n')", [Type("ls"), ENTER]),
        ("pyautogui.write('C:\\data')", [Type("C:\\data")]),
        ("pyperclip.copy('报表'); pyautogui.hotkey('ctrl', 'v')", [Type("报表")]),
        ("pyautogui.hotkey(keys=['cmd', '+'])", [Key("command++")]),
        ("for _ in range(2):\n    pyautogui.press(['tab'], presses=2)", [TAB] * 4),
        ("pyautogui.keyDown('ctrl'); pyautogui.press('a'); pyautogui.keyUp('ctrl')", [Key("ctrl+a")]),
        ("with pyautogui.hold('shift'):\n    pyautogui.press('tab')", [Key("shift+tab")]),
        ({"action_type": "CLICK", "parameters": {"x": 5, "y": 6, "num_clicks": 2}}, [Click(5, 6, count=2)]),
        ({"name": "computer", "command": "pyautogui.press('Return')"}, [ENTER]),
    ],
)
def test_action_code(tmp_path, code, actions):
    assert [step.action for step in mw.load(osworld(tmp_path, code))[0].steps] == actions


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("open('ran', 'w').close()", "no action stands for open"),
        ("pyautogui.write(open('ran', 'w'))", "code is not run"),
        ("pyautogui.click(5, ", "not valid Python"),
        ("pyautogui.click()", "not known"),
        ("pyautogui.moveTo(5, 6); pyautogui.moveTo(there); pyautogui.click()", "code is not run"),
        ("pyautogui.moveTo(5, 6)", "only moving"),
        ("with pyautogui.hold('ctrl'):\n    pyautogui.click(5, 6)", "ctrl held down"),
        ("for _ in range(1000000000000):\n    pass", "too often"),
    ],
)
def test_code_that_cannot_be_followed_is_reported_and_never_run(tmp_path, monkeypatch, code, cause):
    monkeypatch.chdir(tmp_path)
    sessions = load_with_problems(osworld(tmp_path, code))
    assert story(sessions[0]) == [(0, None, 1)] and not (tmp_path / "ran").exists()
    assert "traj.jsonl, line 1" in sessions.problems[0] and cause in sessions.problems[0]


def agentnet(folder):
    codes = {"1.png": "pyautogui.click(x=0.25, y=0.5)", "2.png": "computer.terminate(status='success')"}
    raw = {"instruction": "raw", "traj": [{"image": name, "value": {"code": code}} for name, code in codes.items()]}
    bench = {"user_task_description": "bench", "steps": [{"image": n, "action": code} for n, code in codes.items()]}
    make(folder / "images", SHOTS)
    return make(folder, {"a.jsonl": [raw, raw | {"task_completed": False}], "b.json": bench})


def test_agentnet_shoots_before_in_both_layouts(tmp_path):
    sessions = mw.load(agentnet(tmp_path))
    assert [(session.task, session.success) for session in sessions] == [("raw", True), ("raw", False), ("bench", True)]
    assert [story(session) for session in sessions] == [[(1, Click(50, 50), 2)]] * 3


def screenagent(folder):
    mouse = {"action_type": "MouseAction", "mouse_action_type": "click", "mouse_position": {"width": 150, "height": 9}}
    keys = {"action_type": "KeyboardAction", "keyboard_action_type": "press", "keyboard_key": ["Control_L", "Prior"]}
    scroll = {"action_type": "MouseAction", "mouse_action_type": "scroll_down", "scroll_repeat": 4}
    turns = {"1": [{"action_type": "PlanAction"}], "2": [mouse, keys, scroll], "2_neg_plan": [mouse]}
    for name, actions in (turns | {"10": [{"action_type": "EvaluateSubTaskAction"}]}).items():
        write(folder / f"{name}.json", {"task_prompt_en": "t", "saved_image_name": f"{name}.jpg", "actions": actions})
    make(folder / "images", SHOTS)
    return folder


def test_screenagent_has_several_actions_to_a_screenshot(tmp_path):
    [session] = mw.load(screenagent(tmp_path) / "1.json")
    assert story(session) == [(2, Click(150, 9), None), (2, Key("ctrl+pageup"), None), (2, Scroll(150, 9, 4), 3)]


def droidbot(folder, *events):
    for i, name in enumerate("ab", 1):
        state = {"state_str": name, "foreground_activity": "org.app/.Main", "views": [{"bounds": [[0, 0], [400, 200]]}]}
        make(folder / "states", {f"state_{i}.json": state, f"screen_{i}.jpg": i})
    for i, event in enumerate(events):
        write(folder / f"events/event_{i}.json", event and {"start_state": "a", "stop_state": "b"} | event)
    return folder


def test_droidbot_joins_events_to_states(tmp_path):
    view = {"x": None, "y": None, "view": {"bounds": [[0, 0], [40, 80]], "is_password": True}}
    events = [
        {"event_type": "long_touch", **view},
        {"event_type": "set_text", "text": "hunter2", **view},
        {"event_type": "scroll", "direction": "UP"},
        {"event_type": "swipe", "start_x": 2, "start_y": 4, "end_view": view["view"]},
        {"event_type": "intent"},
    ]
    back = {"event": {"event_type": "key", "name": "BACK"}}
    droidbot(tmp_path, *({"event": e} for e in events), "", back | {"start_state": "?"}, back | {"stop_state": "?"})
    sessions = load_with_problems(tmp_path)
    assert sessions[0].app == "org.app" and story(sessions[0]) == [
        (1, Click(10, 20, "right"), 2),
        (1, Click(10, 20), None),
        (1, Type("<secret:password>", "password", True), 2),
        (1, Scroll(100, 50, -5), 2),
        (1, Drag(1, 2, 10, 20), 2),
        (1, None, 2),
        (1, Key("browserback"), None),
    ]
    assert [f"event_{i}.json" in problem for i, problem in enumerate(sessions.problems, 4)] == [True] * 4


def test_a_folder_or_zip_of_many_formats_is_read_once_and_not_trusted(tmp_path):
    root = tmp_path / "all"
    agentnet(root / "a"), screenagent(root / "b"), droidbot(root / "c"), make(root / "d", SHOTS)
    mw.load(osworld(root / "e", "WAIT"))[0].save(root / "f")
    plain, packed = mw.load(root), mw.load(zipped(root))
    assert [len(session) for session in plain] == [1, 1, 1, 3, 2, 3, 1, 1]
    assert [(s.id, story(s)) for s in plain] == [(s.id, story(s)) for s in packed]
    assert story(mw.load(zipped(root / "f"))[0]) == [(0, Wait(2), 1)]
    assert not any(session._recorded_here for session in plain + packed)


def test_a_truncated_image_is_listed_by_its_name_in_the_zip(tmp_path):
    folder = make(tmp_path / "shots", SHOTS)
    write(folder / "2.png", read(folder / "2.png")[:90])
    with pytest.warns(UserWarning, match=r"shots\.zip.2\.png is a damaged or truncated image"):
        assert len(mw.load(zipped(folder)).problems) == 1


@pytest.mark.parametrize("name", ["../1.png", "..\\1.png", "/1.png", "C:\\1.png"])
def test_a_path_that_leaves_the_folder_is_refused(tmp_path, name):
    make(tmp_path, {"1.png": 1, "in/a.csv": f"image,action\n{name},wait"})
    with pytest.raises(FormatError, match=r"a\.csv, line 2.*leaves"):
        mw.load(tmp_path / "in")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        file.writestr(name, "x")
    with pytest.raises(FormatError, match="leaves the folder"):
        mw.load(tmp_path / "a.zip")


@pytest.mark.parametrize(("link", "target"), [("3.png", "out/1.png"), ("more", "out"), ("a.csv", "out/1.png")])
def test_a_link_that_leaves_the_folder_is_refused(tmp_path, link, target):
    make(tmp_path, {"out/1.png": 1, "in/1.png": 1})
    (tmp_path / "in" / link).symlink_to(tmp_path / target)
    with pytest.raises(FormatError, match="link that leaves"):
        mw.load(tmp_path / "in")


@pytest.mark.parametrize("limit", ["FILE_BYTES", "IMPORT_BYTES", "IMPORT_FILES"])
def test_limits(tmp_path, monkeypatch, limit):
    folder = make(tmp_path / "shots", SHOTS)
    monkeypatch.setattr(limits, limit, 2)
    for path in (zipped(folder), folder):
        with pytest.raises(FormatError, match="too large: the limit is"):
            mw.load(path)


def test_a_zip_that_is_cut_off_or_holds_a_link(tmp_path):
    entry, buffer = zipfile.ZipInfo("1.png"), io.BytesIO()
    entry.external_attr = 0o120777 << 16
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr(entry, "../1.png")
    for data, cause in ((buffer.getvalue(), "is a link"), (buffer.getvalue()[:40], "cannot be unpacked")):
        write(tmp_path / "a.zip", data)
        with pytest.raises(FormatError, match=cause):
            mw.load(tmp_path / "a.zip")


def shades(session):
    return [round(frame.image.getpixel((0, 0))[0], -1) for frame in session.frames]


def test_screenshots_across_noon_in_any_format_and_one_that_is_damaged(tmp_path):
    times = ["12.30.00 AM.png", "11.59.01\u202fAM.jfif", "12.00.05 PM.tiff", "1.02.03 PM.png", "2.00.00 PM.png"]
    for i, time in enumerate(times):
        kind = "JPEG" if time.endswith("jfif") else None
        Image.new("RGB", (40, 30), (50 * i,) * 3).save(file := tmp_path / f"Screenshot 2026-03-01 at {time}", kind)
    file.write_bytes(file.read_bytes()[:50])
    with pytest.warns(UserWarning, match="1 thing"):
        [session] = loaded = mw.load(tmp_path)
    assert shades(session) == [0, 50, 100, 150] and "2.00.00 PM.png is a damaged" in loaded.problems[0]


def test_osworld_as_its_usual_runner_writes_it(tmp_path):
    rows = [{"step_num": n, "action": f"pyautogui.click({n}, 5)", "screenshot_file": f"step_{n}_t.png"} for n in (1, 2)]
    for row in rows:
        Image.new("RGB", (40, 30), (50 * row["step_num"],) * 3).save(tmp_path / row["screenshot_file"])
    (tmp_path / "traj.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (tmp_path / "instruction.txt").write_text("Sort the sheet\n")
    with pytest.warns(UserWarning, match="a blank one stands there"):
        [session] = mw.load(tmp_path)
    assert (session.task, [step.action for step in session.steps]) == (
        "Sort the sheet",
        [mw.Click(1, 5), mw.Click(2, 5)],
    )


@pytest.mark.parametrize("name", ["shown", "shown.zip"])
def test_a_failed_save_names_the_users_path(tmp_path, monkeypatch, name):
    def refuse(path, *_):
        raise PermissionError(13, "Permission denied", path)

    session = mw.Session("a task", [mw.Step(mw.Frame(Image.new("RGB", (4, 4))))])
    monkeypatch.setattr("os.fsync", lambda _: refuse(str(tmp_path / ".hidden.partial")))
    with pytest.raises(PermissionError) as error:
        (session.export if "." in name else session.save)(tmp_path / name)
    assert error.value.filename == str(tmp_path / name)
