"""How long the map of `explore` takes to follow the pointer, against a plain canvas in the same page."""

import base64
import json
import shutil
from statistics import median

import numpy as np
from harness import against, hardware, options
from PIL import Image
from playwright.sync_api import sync_playwright

import memw_nb as mw
from memw_nb.perception.screen import Screen
from memw_nb.states.groups import Group
from memw_nb.states.sources import Move, Source
from memw_nb.states.states import States

STATES, TARGET = 100, 0.5

# The widget's own script, on a model without a kernel. A move is timed up to its pixels: the drawing that it asks
# for is done at once, the page is laid out, and reading a pixel back makes the browser finish the canvas.
MEASURE = """async ([script, json, moves]) => {
    const bytes = (text) => new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
    const state = JSON.parse(json, (_, value) => (value?.bytes ? bytes(value.bytes) : value));
    const model = { get: (name) => state[name], on() {}, send() {} };
    const widget = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
    widget.default.render({ model, el: document.querySelector("main") });
    const nextFrame = window.requestAnimationFrame.bind(window);
    await new Promise((done) => nextFrame(() => nextFrame(done)));

    const canvas = document.querySelector("canvas");
    const { width, height } = canvas;
    const plain = document.body.appendChild(Object.assign(document.createElement("canvas"), { width, height }));
    const points = new Float32Array(state._points.buffer);
    const labels = new Int32Array(state._states.labels.buffer);
    const baseline = (shift) => {
        const pen = plain.getContext("2d");
        pen.reset();
        pen.scale(devicePixelRatio, devicePixelRatio);
        const [w, h] = [width / devicePixelRatio, height / devicePixelRatio];
        labels.forEach((label, i) => {
            pen.fillStyle = state._states.states[label].colour;
            pen.fillRect(shift + points[2 * i] * w, points[2 * i + 1] * h, 2, 2);
        });
    };
    const pointer = (type, x) => canvas.dispatchEvent(new PointerEvent(type, { clientX: 300 + x, clientY: 200 }));
    const timed = async (target, work) => {
        await new Promise(nextFrame);
        const start = performance.now();
        work();
        document.body.offsetHeight;
        const picture = target.getContext("2d").getImageData(0, 0, 1, 1);
        return picture && performance.now() - start;
    };
    window.requestAnimationFrame = (draw) => draw();
    canvas.setPointerCapture = () => {};
    pointer("pointerdown", 0);
    const [before, times] = [canvas.toDataURL(), []];
    for (let move = 1; move <= moves; move++) {
        const x = 5 + 5 * (move % 10);
        times.push([await timed(canvas, () => pointer("pointermove", x)), await timed(plain, () => baseline(x))]);
    }
    pointer("pointermove", 90);
    if (canvas.toDataURL() === before) throw new Error("The map did not move");
    return times;
}"""


def made_up(count: int) -> States:
    """Islands of dots, whose states come in no order, with steps between them."""
    rng, frame = np.random.default_rng(0), mw.Frame(Image.new("RGB", (8, 8)))
    labels = rng.integers(STATES, size=count)
    points = rng.uniform(0.1, 0.9, (STATES, 2))[labels] + rng.normal(0, 0.015, (count, 2))
    screens = [Screen(frame, (), np.ones(1, np.float32))] * count
    moves = [Move(i, mw.Key("enter"), i + 1, 0, False) for i in range(count - 1)]
    source = Source(mw.TokenEncoder(), screens, list(range(count)), [None] * count, moves)
    groups = [Group(np.flatnonzero(labels == i).tolist(), screens, f"state {i}") for i in range(STATES)]
    return States(source, points, groups)


def main() -> None:
    quick = options(__doc__).parse_args().quick
    count, moves = (5_000, 5) if quick else (50_000, 40)
    view = mw.explore(made_up(count))
    print(f"Panning {count:,} dots, the median of {moves} moves. {hardware()}")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        for density, selected in ((1, 0), (1, count // 2), (2, 0)):
            view.selection = range(selected)
            state = view.get_state()
            packed = json.dumps(state, default=lambda data: {"bytes": base64.b64encode(data).decode()})
            page = browser.new_page(viewport={"width": 1366, "height": 768}, device_scale_factor=density)
            page.set_content(f"<style>{state['_css']}</style><main style='width: 934px'></main>")
            ours, plain = map(median, zip(*page.evaluate(MEASURE, [state["_esm"], packed, moves]), strict=True))
            page.close()
            case = f"{density}x screen, {selected:,} selected"
            print(f"{case}: {ours:.1f} ms, plain canvas {plain:.1f} ms, {against(ours / plain, TARGET)}")


if __name__ == "__main__":
    main()
