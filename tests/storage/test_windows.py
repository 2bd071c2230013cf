"""Windows' rule, emulated: a file that is open or mapped into memory can be neither removed nor replaced."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pytest

from crossview.corpus import prepare
from crossview.demo import write_inputs
from crossview.storage import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the emulation reads /proc")


def in_use(path):
    path = Path(path).resolve()
    opened = {link.resolve() for link in Path("/proc/self/fd").iterdir() if link.is_file()}
    return path in opened or f" {path}\n" in Path("/proc/self/maps").read_text(encoding="utf-8")


def test_a_run_is_overwritten_while_its_old_model_is_still_held(trained_demo, tmp_path, monkeypatch):
    def refusing(function):
        def call(*paths, **options):
            if any(in_use(path) for path in paths if Path(path).is_file() and Path(path).name != "lock"):
                raise PermissionError(errno.EACCES, "The file is in use", str(paths[0]))
            return function(*paths, **options)

        return call

    run = Run(shutil.copytree(trained_demo, tmp_path / "run"))
    held = run.model()
    for name in ("unlink", "replace", "rename"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    prepare(**write_inputs(tmp_path / "inputs") | {"output": run.path}, overwrite=True, threads=1)
    assert not run.has("train")
    assert held.corpus.tagged.texts.equals(run.corpus().tagged.texts)
