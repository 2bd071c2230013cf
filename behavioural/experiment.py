"""The sphere task as one static page that needs no server."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from crossview.behavioural.settings import read_settings
from crossview.pages import render_page
from crossview.storage import output_folder
from crossview.storage.files import StrPath


def write_experiment(output: StrPath, settings: StrPath | None = None) -> Path:
    """Write `index.html` and the `settings.toml` that it was made from into a folder. Returns the page's path.

    Without `settings`, the folder's own `settings.toml` is used if it has one, so that edits to it are kept.
    """
    own = Path(output).expanduser() / "settings.toml"
    if settings is None and own.is_file():
        settings = own
    chosen = read_settings(settings)
    study = {"stimuli": asdict(chosen.stimuli), "conditions": chosen.stimuli.conditions, "wording": chosen.wording}
    # A session started under other settings must not be resumed under these.
    study_id = hashlib.sha256(json.dumps(study).encode()).hexdigest()[:8]
    with output_folder(output, "behaviour experiment") as folder:
        page = render_page("crossview.behavioural", "experiment.html", study=study | {"id": study_id})
        (folder / "index.html").write_text(page, encoding="utf-8")
        (folder / "settings.toml").write_text(chosen.text, encoding="utf-8")
    return Path(output) / "index.html"
