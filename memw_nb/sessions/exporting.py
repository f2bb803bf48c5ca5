"""A session as one file to hand on."""

import tempfile
import zipfile
from pathlib import Path

from memw_nb.files import errors_naming
from memw_nb.sessions.script import script_of
from memw_nb.sessions.step import Recorded
from memw_nb.sessions.writer import write_session


def export(session: Recorded, path: Path, overwrite: bool) -> Path:
    if (suffix := path.suffix.lower()) not in (".zip", ".py"):
        raise ValueError(f"Cannot export to {path}: the name must end in .zip (to share) or .py (a pyautogui script)")
    if path.is_dir():
        raise FileExistsError(f"{path} is a folder, so it is not overwritten.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists already. Choose another path, or pass overwrite=True.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with errors_naming(path), tempfile.TemporaryDirectory(prefix=".export.", dir=path.parent) as scratch:
        draft = Path(scratch, "draft")
        if suffix == ".py":
            draft.write_text(script_of(session), "utf-8")
        else:
            folder = write_session(session, Path(scratch, "session"), overwrite=False)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                for file in sorted(file for file in folder.rglob("*") if file.is_file()):
                    archive.write(file, file.relative_to(folder))
        draft.replace(path)
    return path
