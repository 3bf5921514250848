import contextlib

import pytest

from tests.servers import OwnServer


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a real server on loopback."""
    monkeypatch.delenv("SCRIM_REDIS_PASSWORD", raising=False)
    with contextlib.ExitStack() as stack:
        yield lambda *given: stack.enter_context(contextlib.closing(OwnServer(tmp_path, *given)))
