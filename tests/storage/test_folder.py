import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crossview.errors import InputError
from crossview.storage import Run, load_arrays, output_folder, save_arrays


def contents(folder):
    """The visible files."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".crossview" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


def run_stage(run, name, text="old", overwrite=False):
    with run.stage(name, {"text": text}, overwrite) as folder:
        (folder / name).mkdir()
        for file in (f"{name}.txt", f"{name}/{text}.txt"):
            (folder / file).write_text(text, encoding="utf-8")


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path / "a run é")
    for stage in ("prepare", "train", "compare", "contrasts", "check", "report"):
        run_stage(run, stage)
    return run


@pytest.mark.parametrize(
    ("stage", "left"),
    [
        ("prepare", {"prepare"}),
        ("train", {"prepare", "compare", "train"}),
        ("contrasts", {"prepare", "compare", "train", "check", "contrasts"}),
        ("report", {"prepare", "compare", "train", "check", "contrasts", "report"}),
    ],
)
def test_rerunning_a_stage_removes_what_was_made_from_it(run, stage, left):
    (run.path / "report" / "my notes.txt").write_text("mine", encoding="utf-8")
    run_stage(run, stage, "new", overwrite=True)
    assert set(run.manifest["stages"]) == left
    made = {name for each in left for name in (f"{each}.txt", f"{each}/{'new' if each == stage else 'old'}.txt")}
    assert set(contents(run)) == made | {"run.json", "report/my notes.txt"}


@pytest.mark.parametrize("stage", ["demo", "prepare", "train"])
def test_losing_a_model_needs_overwrite(run, stage):
    before = contents(run)
    with pytest.raises(InputError, match="--overwrite"):
        run_stage(run, stage, "new")
    assert contents(run) == before


def test_a_failed_stage_changes_nothing_and_keeps_its_checkpoints(run):
    before, checkpoint = contents(run), run.checkpoints("train") / "state.npz"
    with pytest.raises(KeyboardInterrupt), run.stage("train", {}, overwrite=True) as folder:
        (folder / "train.txt").write_text("half", encoding="utf-8")
        save_arrays(checkpoint, {"sweeps": 7})
        raise KeyboardInterrupt
    assert contents(run) == before
    run_stage(run, "report")
    assert load_arrays(checkpoint) == {"sweeps": 7}
    run_stage(run, "prepare", overwrite=True)
    assert not checkpoint.exists()


def test_a_failed_first_stage_leaves_no_folder(tmp_path):
    with pytest.raises(InputError), Run(tmp_path / "new" / "run").stage("prepare"):
        raise InputError("bad input")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("calls", [("fsync",), ("replace", "unlink")])
def test_a_failure_at_any_step_leaves_the_old_run_or_the_new(run, tmp_path, monkeypatch, calls):
    """The disk fails at the nth call and stays failed, so that nothing is tidied up, as after a kill."""
    outcomes = set()
    for step in itertools.count():
        copy, counter = Run(shutil.copytree(run, tmp_path / str(step))), itertools.count()
        with monkeypatch.context() as patch:
            for name in calls:

                def failing(*args, real=getattr(os, name), counter=counter, step=step, **options):  # noqa: B008
                    if next(counter) >= step:
                        raise OSError(errno.ENOSPC, "No space left on device")
                    return real(*args, **options)

                patch.setattr(os, name, failing)
            try:
                run_stage(copy, "train", "new", overwrite=True)
                break
            except OSError:
                pass
        on_disk = contents(copy)
        assert on_disk.get("train.txt") != "new" or not {"report.txt", "contrasts.txt"} & set(on_disk)
        stages = copy.manifest["stages"]
        outcomes.add(stages["train"]["text"])
        assert set(contents(copy)) == {"run.json"} | {name for stage in stages.values() for name in stage["files"]}
        assert contents(copy)["train.txt"] == stages["train"]["text"]
        assert ("report" in stages) == (stages["train"]["text"] == "old")
    assert outcomes == ({"old"} if calls == ("fsync",) else {"old", "new"})


def test_a_second_process_is_refused_until_the_first_is_killed(run):
    script = (
        "import sys; from crossview.storage import Run\n"
        "with Run(sys.argv[1]).stage('report') as folder:\n"
        "    (folder / 'half.txt').touch(); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, run], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(InputError, match="Another crossview process"):
            run_stage(run, "contrasts", "new")
        assert run.has("report")
        first.kill()
    run_stage(run, "contrasts", "new")
    assert "half.txt" not in contents(run)


def test_results_from_a_corpus_that_was_replaced_meanwhile_are_refused(prepared_demo, tmp_path):
    run = Run(shutil.copytree(prepared_demo, tmp_path / "run"))
    run.corpus()
    run_stage(Run(run), "prepare", "new")
    with pytest.raises(InputError, match="changed after it was read"):
        run_stage(run, "train")
    assert not run.has("train")


@pytest.mark.parametrize("name", ["thesis.txt", "run.json"])
def test_a_folder_holding_something_else_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}', encoding="utf-8")
    for opening in (Run(tmp_path).stage("prepare", overwrite=True), output_folder(tmp_path, "validate")):
        with pytest.raises(InputError, match="already holds something else"), opening:
            pass
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_later_stage_needs_a_run(tmp_path):
    with pytest.raises(InputError, match="not a crossview run"):
        run_stage(Run(tmp_path / "absent"), "train")
    assert not list(tmp_path.iterdir())


def test_an_output_folder_replaces_only_its_own_kind_and_files(tmp_path):
    def write(kind, *names):
        with output_folder(tmp_path, kind) as folder:
            for name in names:
                (folder / name).write_text(kind, encoding="utf-8")

    write("validate", "a.txt")
    (tmp_path / "b.txt").write_text("mine", encoding="utf-8")
    write("validate", "b.txt")
    with pytest.raises(InputError, match="already holds something else"):
        write("associations", "c.txt")
    assert contents(tmp_path) == {"b.txt": "validate", "b-yours.txt": "mine"}


def test_an_output_that_the_user_has_edited_is_kept_when_it_goes_stale(run):
    for name in ("contrasts.txt", "report.txt"):
        (run.path / name).write_text("with my notes", encoding="utf-8")
    run_stage(run, "contrasts", "new")
    left = contents(run.path)
    kept = {name: text for name, text in left.items() if "yours" in name}
    assert kept == {"contrasts-yours.txt": "with my notes", "report-yours.txt": "with my notes"}
    assert left["contrasts.txt"] == "new"
    assert "report.txt" not in left


@pytest.mark.parametrize("name", ["../outside.txt", "link/outside.txt"])
@pytest.mark.skipif(sys.platform == "win32", reason="making a symbolic link needs a privilege")
def test_a_manifest_cannot_have_files_outside_the_run_deleted(run, tmp_path, name):
    (tmp_path / "outside.txt").touch()
    (run.path / "link").symlink_to(tmp_path)
    manifest = run.manifest
    manifest["stages"]["report"]["files"][name] = ""
    (run.path / "run.json").write_text(json.dumps(manifest), encoding="utf-8")
    with pytest.raises(InputError, match="outside the folder"):
        run_stage(run, "report")
    assert (tmp_path / "outside.txt").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"kind": "run", "format_version": 2}', "newer crossview, in format 2"),
        ('{"kind": "run", "format_ver', "run.json is damaged"),
        ('{"kind": "run", "format_version": 1}', "run.json is damaged: it lacks 'stages'"),
    ],
)
def test_a_newer_or_damaged_manifest_is_refused_by_name(run, text, message):
    (run.path / "run.json").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        run.corpus()
    with pytest.raises(InputError, match=message):
        run_stage(run, "prepare", overwrite=True)


def test_a_file_that_windows_holds_open_stops_the_commit_before_anything_is_lost(run, monkeypatch):
    before = contents(run)

    def locked(function):
        def refuse(path, *others, **options):
            if Path(path) == run.path / "train.txt":
                raise PermissionError(errno.EACCES, "In use", str(path))
            return function(path, *others, **options)

        return refuse

    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"train\.txt is open in another program"):
        for name in ("rename", "replace", "unlink"):
            patch.setattr(os, name, locked(getattr(os, name)))
        run_stage(run, "prepare", "new", overwrite=True)
    assert contents(run) == before
    run_stage(run, "prepare", "new", overwrite=True)


@pytest.mark.parametrize(
    "write", [lambda path: path.write_bytes(bytes(10**6)), lambda path: save_arrays(path, {"a": range(10**6)})]
)
def test_a_failed_write_names_the_output(tmp_path, write):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as failure, output_folder(tmp_path / "out", "test") as folder:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, limits[1]))
        try:
            write(folder / "large")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.filename == str(tmp_path / "out/large")
