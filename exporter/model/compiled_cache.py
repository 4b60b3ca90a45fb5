"""Where compiled loops are kept. Numba's own cache refuses a folder that it cannot write to."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys


class _Precompiled(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Beside the source, when a loop is already there, writable or not."""

    @classmethod
    def from_function(cls, function: Any, source: str) -> Any:
        locator = cls(function, source)
        indexes = f"{Path(source).stem}.{function.__qualname__}-*.nbi"
        return locator if any(Path(locator.get_cache_path()).glob(indexes)) else None


class _Nowhere(caching.InTreeCacheLocator):  # type: ignore[misc]
    """The last resort: nothing is writable, so each process compiles."""

    @classmethod
    def from_function(cls, function: Any, source: str) -> Any:
        return cls(function, source)


class _Places(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Precompiled, *caching.CacheImpl._locator_classes, _Nowhere)


class LoopCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Places

    def __init__(self, function: Any, helper_files: list[str]) -> None:
        super().__init__(function)
        sources = b"".join(Path(file).read_bytes() for file in helper_files)
        self._helpers_digest = hashlib.sha256(sources).hexdigest()

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return *super()._index_key(signature, codegen), self._helpers_digest

    def load_overload(self, signature: Any, target: Any) -> Any:
        """Numba would first import all that it can compile, which is most of the time taken."""
        rtsys.initialize(target)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)
