import pytest

from crossview.cli import app
from crossview.errors import InputError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("prepare a.csv -o run --cluster a --cluster b", "--cluster takes one value"),
        ("behaviour analyse a.csv -o one --output=two", "--output takes one value"),
        ("prepare en=a.csv es=b.csv -o run --dictionary x --dictionary y --overwrite --overwrite", "not exist"),
    ],
)
def test_only_repeatable_options_and_flags_can_be_given_twice(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        app(arguments.split())
