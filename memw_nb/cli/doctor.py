"""`memw doctor`: probes of an installation. Each runs in a child process, and returns what it found or raises."""

import re
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module

import memw_nb as mw
from memw_nb.desktop.child import Child
from memw_nb.errors import DesktopError, MemwError

TIMEOUT = 900
REINSTALL = "Install memw_nb again in a new environment."
CHECKS = {
    "weights": REINSTALL,
    "torch with faiss": "If they crash together, each has loaded an OpenMP of its own: see docs/start.md. "
    "If one is missing: pip install torch torchvision faiss-cpu",
    "sandbox": "Run: pip install --force-reinstall pyside6-essentials. On Linux, Qt also needs the system packages "
    "libegl1 libgl1 libglib2.0-0 libxkbcommon0 libfontconfig1 libdbus-1-3.",
    "perception": REINSTALL,
    "widgets": "Run: pip install --upgrade jupyterlab ipywidgets anywidget",
    "state map": "Set NUMBA_CACHE_DIR to a folder that you can write to, or run: pip install --upgrade umap-learn",
    "meaning": REINSTALL,
    "permissions": "On macOS, see System Settings, Privacy & Security.",
    "display": "Run: pip install --force-reinstall pyautogui mss",
}
"""The probes, each with its remedy for a crash or a library's error. Our own errors name theirs."""
BEYOND_LESSONS = ("meaning", "permissions", "display")


def doctor(options: Namespace) -> int:
    """Check that the lessons can run here, and fetch and warm what they need to run without a network."""
    faults = []
    for name, remedy in CHECKS.items():
        print(f"{name:<18}", end="", flush=True)
        passed, said = _examine(name, remedy)
        verdict = "ok" if passed else "note" if name in BEYOND_LESSONS else "FAULT"
        print(f"{verdict:<7}{textwrap.indent(said, ' ' * 25).lstrip()}", flush=True)
        faults += [name] if verdict == "FAULT" else []
    if faults:
        print(f"\nThe lessons cannot run yet. Mend {', '.join(faults)}, and run memw doctor again.")
    else:
        print("\nThe lessons can run, and need no network. A note matters only beyond them.")
    return 1 if faults else 0


def _examine(name: str, remedy: str) -> tuple[bool, str]:
    """Whether a probe passes, and what it says. It runs in a child, since a broken library can crash or hang."""
    with closing(Child("memw_nb.cli.doctor", "It")) as child:
        try:
            return True, child.request(name.replace(" ", "_"), timeout=TIMEOUT).result
        except DesktopError as error:
            is_unexplained = re.search(r"\((exit code|signal) |' failed with ", str(error))
            return False, f"{error}\n{remedy}" if is_unexplained else str(error)


def weights() -> str:
    from memw_nb.perception.vision import weights_path

    return str(weights_path())


def meaning() -> str:
    from memw_nb.perception.meaning import embed

    return f"a text becomes {len(embed('export the report'))} numbers"


def torch_with_faiss() -> str:
    import numpy as np
    import torch
    from sklearn.cluster import KMeans

    from memw_nb.memory.index import nearest_neighbours

    def both() -> None:
        vectors = np.eye(512, dtype=np.float32)
        product = (torch.from_numpy(vectors) @ torch.from_numpy(vectors)).numpy()
        if nearest_neighbours(product, 1)[0].ravel().tolist() != list(range(len(vectors))):
            raise RuntimeError("FAISS found the wrong neighbours")
        KMeans(2, n_init=1).fit(product)

    with ThreadPoolExecutor(1) as worker:  # as in a widget
        for _ in range(2):  # each has to work after the others have started their threads
            both()
            worker.submit(both).result()
    return f"torch {torch.__version__}, faiss {import_module('faiss').__version__}"


def sandbox() -> str:
    with mw.Sandbox() as desk, ThreadPoolExecutor(1) as worker:
        return "the demo app runs on a {}x{} screen in memory".format(*worker.submit(desk.screenshot).result().size)


def perception() -> str:
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGB", (320, 120), "white")
    ImageDraw.Draw(image).text((20, 40), "Export report", "black", ImageFont.load_default(20))
    with mw.Memory() as memory, ThreadPoolExecutor(1) as worker:
        worker.submit(memory.add, mw.Session("check", [mw.Step(mw.Frame(image))])).result()
        if not mw.perceive(image).find("Export report") or not memory.recall(image):
            raise RuntimeError("a line of text was not read and recalled")
    return "a screen is read, encoded and recalled"


def widgets() -> str:
    from jupyterlab.commands import AppOptions, get_app_info
    from jupyterlab.labapp import LabApp

    for module in ("ipykernel", "memw_nb.widgets.explore", "memw_nb.widgets.control"):
        import_module(module)
    lab = get_app_info(AppOptions(labextensions_path=LabApp().labextensions_path))
    for name, package in (("@jupyter-widgets/jupyterlab-manager", "jupyterlab_widgets"), ("anywidget", "anywidget")):
        if name not in lab["federated_extensions"]:
            raise MemwError(f"JupyterLab lacks the extension {name}. Run: pip install --force-reinstall {package}")
        if lab["disabled"].get(name):
            raise MemwError(f"JupyterLab's extension {name} is disabled. Run: jupyter labextension enable {name}")
    return f"JupyterLab {lab['version']} has both extensions"


def state_map() -> str:
    import numpy as np

    from memw_nb.states.layout import cluster, reduce

    import_module("matplotlib.font_manager")  # its first import lists the system's fonts
    vectors = np.random.default_rng(0).normal(size=(40, 16)).astype(np.float32)
    cluster(reduce(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), seed=0))
    return "UMAP and HDBSCAN run; fonts and compiled code are cached"


def permissions() -> str:
    if sys.platform == "darwin":
        import_module("memw_nb.desktop.driver.macos").require_permissions()
        return "all are granted"
    return "this system asks for none"


def display() -> str:
    with mw.LocalDesktop() as desk:
        return "mw.LocalDesktop() sees a {}x{} screen".format(*desk.screenshot().size)


def main(serve: Callable[..., None]) -> None:
    serve(sys.modules[__name__])
