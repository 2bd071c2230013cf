import io
import sys

from crossview import cli


def test_letters_that_the_console_lacks_do_not_stop_a_command(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    monkeypatch.setattr(cli, "app", lambda: print("χ² año", end="", flush=True))
    cli.main()
    assert console.buffer.getvalue().decode("cp1252") == "\\u03c7² año"
