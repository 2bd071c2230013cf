"""The sphere task as one static page."""

import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin

from crossview.behavioural.settings import Settings, read_settings
from crossview.pages import render_page
from crossview.storage import output_folder
from crossview.storage.files import StrPath

SETTINGS_FILE = "settings.toml"


def write_experiment(output: StrPath, settings: StrPath | None = None) -> Path:
    """Write `index.html` and the `settings.toml` that it was made from into a folder. Returns the page's path.

    Without `settings`, the folder's own `settings.toml` is used if it has one, so that edits to it are kept.
    """
    folder = Path(output).expanduser()
    if settings is None and (folder / SETTINGS_FILE).is_file():
        settings = folder / SETTINGS_FILE
    chosen = read_settings(settings)
    suffixes = {path.suffix for path in folder.glob("[!.]*")}
    if ".toml" in suffixes and suffixes <= {".toml", ".sqlite"}:
        # A folder that was begun by hand becomes one of ours, and its files stay as they are.
        with TemporaryDirectory() as scratch:
            _write(Path(scratch), chosen)
            shutil.copymode(folder, scratch)
            shutil.copytree(scratch, folder, ignore=shutil.ignore_patterns(SETTINGS_FILE), dirs_exist_ok=True)
    _write(folder, chosen)
    return Path(output) / "index.html"


def _write(output: Path, settings: Settings) -> None:
    with output_folder(output, "behaviour experiment") as folder:
        (folder / "index.html").write_text(render_experiment(settings), encoding="utf-8")
        (folder / SETTINGS_FILE).write_bytes(settings.content)


def render_experiment(settings: Settings, served: bool = False) -> str:
    """The page. It sends its answers to the server if it is `served`, and otherwise to DataPipe if that is set up."""
    online, upload, allowed = settings.online, None, "'none'"
    if served:
        upload, allowed = {"kind": "server", "url": "answers"}, "'self'"
    elif online.datapipe:
        upload = {"kind": "datapipe", "url": online.datapipe_url, "experiment": online.datapipe}
        allowed = urljoin(online.datapipe_url, "/")
    study = {
        "id": settings.version,
        "designs": {language: settings.design(language) for language in settings.wording},
        "stimuli": asdict(settings.stimuli),
        "conditions": settings.stimuli.conditions,
        "wording": settings.wording,
        "upload": upload,
        "completion": {"code": online.completion_code, "url": online.completion_url},
    }
    return render_page("crossview.behavioural", "experiment.html", study=study, may_connect_to=allowed)
