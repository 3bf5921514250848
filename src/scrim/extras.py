"""Libraries that only some commands need."""

import importlib
from typing import Any

from scrim.errors import UserError


def require(module: str, extra: str) -> Any:
    """The module, or a refusal that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs {error.name or module}, which is not installed. In Scrim's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
