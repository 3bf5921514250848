"""Imports the user's modules from snapshots, so that an edit on disk changes nothing that runs.

The snapshot of the launch answers to the plain names. Any other is pinned: it gets a tag, and its
modules live in a package of their own. That is how two modules named `my_obs` share a process.
"""

import builtins
import contextlib
import hashlib
import importlib.util
import sys
from dataclasses import replace
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from scrim.usercode.snapshot import Snapshot, Source, is_library_file, source_hash

PINNED = "_scrim_pinned_"

_current = Snapshot()
_pinned: dict[str, Snapshot] = {}  # by package
_launched: dict[Path, bytes] = {}  # each file's text at the last launch that used it


def current_code() -> Snapshot:
    return _current


def use_code(snapshot: Snapshot) -> None:
    """Makes it the launch's code. Modules that were imported from other text are forgotten."""
    global _current
    if snapshot == _current:
        return
    modules = {
        place.removesuffix(".py").removesuffix("/__init__").replace("/", "."): source
        for place, source in snapshot.sources.items()
    }
    if any(_is_stale(sys.modules[n], source) for n, source in modules.items() if n in sys.modules):
        packages = {name.partition(".")[0] for name in modules}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]
    _launched.update({source.file: source.text for source in modules.values()})
    _current = snapshot
    _install()


def pin(snapshot: Snapshot) -> str:
    """Gives the tag by which `module@tag:name` means a module of this snapshot."""
    identity = sorted((str(source.file), source.sha256) for source in snapshot.sources.values())
    tag = hashlib.sha256(ascii(identity).encode()).hexdigest()[:8]
    _pinned.setdefault(PINNED + tag, snapshot)
    _install()
    return tag


def code_of(tag: str) -> Snapshot:
    """The snapshot that was pinned with this tag, or with none the launch's."""
    return _pinned.get(PINNED + tag, _current)


def _is_stale(module: ModuleType, source: Source) -> bool:
    with contextlib.suppress(OSError, TypeError):
        texts = {source.text, source.file.read_bytes(), _launched.get(source.file, source.text)}
        return len(texts) > 1 or not source.file.samefile(vars(module).get("__file__", ""))
    return True


def _at_its_original(place: str, source: Source) -> Source:
    """A module looks for its data beside its original. That may be in a folder which comes on
    Python's path only now, because the module that imports it has just put it there."""
    if source.copy is None:
        return source
    folders = [folder for folder in sys.path if not is_library_file(folder)]
    files = [source.file] * (source.file != source.copy)
    files += filter(Path.is_file, (Path(folder, place).resolve() for folder in folders))
    with contextlib.suppress(OSError):  # an unrelated module may have the same name
        files.sort(key=lambda file: source_hash(file.read_bytes()) != source.sha256)
    return replace(source, file=next(iter(files), source.file))


def _install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package not in _pinned:
            package, module = "", name
        snapshot = _pinned.get(package, _current)
        if found := snapshot.find(module):
            source = _at_its_original(*found)
            loader = _Loader(name, source, package)
            return importlib.util.spec_from_file_location(name, source.file, loader=loader)
        if (folder := snapshot.folder_of(module)) or not module:  # a package with no __init__.py
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(folder)] if folder else []
            return spec
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source, package: str) -> None:
        super().__init__(name, str(source.file))
        self._source = source
        self._package = package

    def get_code(self, fullname: str) -> CodeType:
        shown = self._source.copy or self._source.file  # in a traceback
        return compile(self._source.text, shown, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        if self._package:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        super().exec_module(module)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """The `import` statement of a pinned module, which finds that snapshot's modules first."""
        top = name.partition(".")[0]
        if level or top not in _pinned[self._package]:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self._package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self._package}.{top}"]
