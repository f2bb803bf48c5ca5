"""Run at the start of every worker and kernel: a line of pixels that one of them has read is not read again.

They all look at the same demo app, and reading it is much of their work. The folder is new for each test run.
"""


def share():
    import hashlib
    import os
    import pickle
    import uuid
    from pathlib import Path

    from memw_nb.perception import ocr

    folder, read_line = Path(os.environ["MEMW_TEST_LINES"]), ocr._read_line

    def read_once(crop):
        file = folder / hashlib.sha256(f"{crop.shape}".encode() + crop.tobytes()).hexdigest()
        if not file.exists():
            (unfinished := folder / uuid.uuid4().hex).write_bytes(pickle.dumps(read_line(crop)))
            unfinished.replace(file)
        return pickle.loads(file.read_bytes())

    ocr._read_line = read_once


share()
del share  # a lesson must find no name that it has not made
