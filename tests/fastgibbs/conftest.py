import pytest


@pytest.fixture(params=[False, True], ids=["by document", "by word"])
def by_word(request):
    return request.param
