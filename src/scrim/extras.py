"""Libraries that only some commands need."""

import importlib
import sys
from typing import Any

from scrim.errors import UserError


def require(module: str, extra: str) -> Any:
    """The module, or a refusal that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing(error.name or module, extra) from error


def missing(module: str, extra: str) -> UserError:
    hint = f'In Scrim\'s folder, run: pip install ".[{extra}]"'
    if extra == "rlgym" and sys.version_info >= (3, 13):
        hint = (
            "RLGym needs Python 3.11 or 3.12. In Scrim's folder, delete .venv and run: "
            "python tasks.py install rlgym"
        )
    return UserError(f"This needs {module}, which is not installed. {hint}")
