"""A folder whose outputs change all at once or not at all.

A stage writes into `.crossview/staging`. Writing `.crossview/journal.json` commits it: from then on, whoever next
opens the folder finishes the moves if this process is killed. Old outputs are removed before new ones arrive, so
the two never lie side by side. Files that the manifest does not list, or that differ from it, are the user's, and are
never removed.
"""

import errno
import json
import os
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

from crossview.errors import InputError
from crossview.progress import log
from crossview.storage.files import StrPath, expect, refusing_damage, sha256, write_json

FORMAT_VERSION = 1
_PRIVATE = ".crossview"
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
_NEVER_EDITED = {".npz", ".arrow"}
_LIBRARIES = ("crossview", "numpy", "scipy", "pandas", "numba")


class ManagedFolder:
    """The outputs of one `kind` of command, listed stage by stage in a manifest."""

    def __init__(self, path: StrPath, kind: str, manifest_name: str) -> None:
        self.path = Path(path).expanduser()
        self.kind = kind
        self.private = self.path / _PRIVATE
        self.manifest_path = self.path / manifest_name
        self._staging = self.private / "staging"
        self._journal = self.private / "journal.json"

    def manifest(self) -> dict[str, Any] | None:
        """None if nothing has been committed here."""
        if self._journal.exists():
            with self._lock(wait=10):
                self._finish_commit()
        if not self.manifest_path.is_file():
            return None
        with refusing_damage(self.manifest_path):
            return self._checked(json.loads(self.manifest_path.read_bytes()))

    def _checked(self, manifest: Any) -> dict[str, Any]:
        if not isinstance(manifest, dict) or manifest.get("kind") != self.kind:
            raise self._holds_something_else()
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{self.path} was written by a newer crossview, in format {manifest['format_version']}; "
                f"this one reads format {FORMAT_VERSION}. Upgrade crossview."
            )
        for stage in manifest["stages"].values():
            expect(isinstance(stage["files"], dict), "a stage has no list of files")
            for name in stage["files"]:
                parts = PureWindowsPath(name)  # reads both kinds of slash
                expect(not parts.anchor and ".." not in parts.parts, f"{name} lies outside the folder")
        return manifest

    def _inside(self, name: str) -> Path:
        """Someone else's manifest must not make us read or delete anything outside the folder."""
        path = self.path / name
        expect(self.path.resolve() in path.resolve().parents, f"{name} lies outside the folder")
        return path

    def _holds_something_else(self) -> InputError:
        return InputError(f"{self.path} already holds something else. Choose a new or empty folder.")

    @contextmanager
    def _lock(self, wait: float) -> Iterator[None]:
        from filelock import FileLock, Timeout  # slow to import, and readers seldom need it

        with refusing_damage(self.path):
            for name in ("lock", "staging", "checkpoints"):
                self._inside(f"{_PRIVATE}/{name}")
        lock = FileLock(self.private / "lock")
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise InputError(f"Another crossview process is working in {self.path}. Wait for it to finish.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Lock the folder and yield an empty one to write in. Only `commit` makes any of it stay."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder.")
        made = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        if not made and self.manifest() is None:
            present = {entry.name for entry in self.path.iterdir()}
            if present - _LEFT_BY_FILE_MANAGERS - {_PRIVATE}:
                raise self._holds_something_else()
        self.private.mkdir(parents=True, exist_ok=True)
        with self._lock(wait=0):
            self._finish_commit()
            shutil.rmtree(self._staging, ignore_errors=True)
            self._staging.mkdir()
            try:
                yield self._staging
            except OSError as error:
                self._name_the_output(error)
                raise
            finally:
                if not self._journal.exists():
                    shutil.rmtree(self._staging, ignore_errors=True)
                if not any(path.is_file() and path.name != "lock" for path in self.path.rglob("*")):
                    shutil.rmtree(self.private, ignore_errors=True)
                    _remove_if_empty(made)

    def _name_the_output(self, error: OSError) -> None:
        """A full disk is told by the name that the file was to have. Most libraries' errors name none."""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            written = (path for path in self._staging.rglob("*") if path.is_file())
            path = Path(error.filename or max(written, key=os.path.getmtime, default=self.path))
            staged = path.is_relative_to(self._staging)
            error.filename = str(self.path / path.relative_to(self._staging) if staged else path)

    def commit(self, stage: str, record: Mapping[str, Any], replaced: Sequence[str]) -> None:
        """Inside `staging`: move its files in as `stage`, and remove the `replaced` stages in the order given."""
        stages = (self.manifest() or {"stages": {}})["stages"]
        stale = {name: digest for old in replaced if old in stages for name, digest in stages.pop(old)["files"].items()}
        with refusing_damage(self.manifest_path):
            for name in stale:
                self._inside(name)
        files = {}
        for path in sorted(path for path in self._staging.rglob("*") if path.is_file()):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
            files[path.relative_to(self._staging).as_posix()] = sha256(path)
        for other in stages.values():
            other["files"] = {name: digest for name, digest in other["files"].items() if name not in files}
        stages[stage] = {
            **record,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {
                "python": platform.python_version(),
                **{name: version(name) for name in _LIBRARIES},
                **record.get("versions", {}),
            },
            "files": files,
        }
        manifest = {"kind": self.kind, "format_version": FORMAT_VERSION, "stages": stages}
        # Everything that needs disk space is written before the journal, so a full disk cannot stop the moves.
        write_json(manifest, self._staging / _PRIVATE / "manifest.json")
        for name in files:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        for name in (*stale, *files):
            _refuse_if_in_use(self.path / name)
        edited = [name for name, digest in stale.items() if self._was_edited(name, (digest, files.get(name)))]
        for name in (*(files.keys() - stale), *edited):
            self._set_aside(self.path / name)
        write_json({"remove": list(stale), "add": list(files), "checkpoints": list(replaced)}, self._journal)
        self._finish_commit()

    def _was_edited(self, name: str, ours: tuple[str, str | None]) -> bool:
        path = self.path / name
        return path.suffix not in _NEVER_EDITED and path.is_file() and sha256(path) not in ours

    @staticmethod
    def _set_aside(path: Path) -> None:
        """Keep a file that the user has made or edited, where an output would replace or remove it."""
        kept = path
        while kept.exists():
            kept = kept.with_stem(f"{kept.stem}-yours")
        if kept != path:
            path.rename(kept)
            log.warning("%s was made or edited by you; it is kept as %s.", path, kept.name)

    def _finish_commit(self) -> None:
        """Carry out the journal. Doing so again after an interruption is harmless."""
        if not self._journal.exists():
            return
        with refusing_damage(self._journal):
            journal = json.loads(self._journal.read_bytes())
            stale = [self._inside(name) for name in journal["remove"] if name not in journal["add"]]
            moves = [
                (self._inside(f"{_PRIVATE}/staging/{name}"), self._inside(name))
                for name in journal["add"]
                if (self._staging / name).exists()
            ]
            checkpoints = [self._inside(f"{_PRIVATE}/checkpoints/{stage}") for stage in journal["checkpoints"]]
        for path in stale + [target for _, target in moves]:
            path.unlink(missing_ok=True)
        for source, target in moves:
            source.replace(target)
        for folder in checkpoints:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            (self._staging / _PRIVATE / "manifest.json").replace(self.manifest_path)
        self._journal.unlink()
        _remove_if_empty(sorted({path.parent for path in stale}, reverse=True))


def _refuse_if_in_use(path: Path) -> None:
    """Windows cannot remove a file that is open, as in Excel. Renaming it to itself shows that before any is gone."""
    try:
        with suppress(FileNotFoundError):
            path.rename(path)
    except PermissionError:
        raise InputError(f"{path} is open in another program, so nothing was changed. Close it.") from None


def _remove_if_empty(folders: Sequence[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def output_folder(path: StrPath, kind: str) -> Iterator[Path]:
    """Yield a folder to write in. If the block succeeds, its files move into `path` together.

    `path` must be new, empty or an earlier output of the same `kind` (the command's name), which is then replaced.
    """
    target = ManagedFolder(path, kind, f"{_PRIVATE}/output.json")
    with target.staging() as folder:
        yield folder
        target.commit(kind, {}, replaced=[kind])
