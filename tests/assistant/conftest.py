import pytest

from tests.support.model_server import model_server
from tests.support.workshop import Workshop


@pytest.fixture
def shop():
    with model_server() as server:
        yield Workshop(server)
