"""Keep a library from loading the modules that it imports, and uses only in rare cases."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class _Deferred(ModuleType):
    """Stands for the module of its name, and loads it when something is first taken from it."""

    def __getattr__(self, attribute: str) -> Any:
        self.withdraw()
        return getattr(import_module(self.__name__), attribute)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def deferred(*names: str) -> Iterator[None]:
    """Within this, importing one of these modules loads nothing yet. Later imports are as usual.

    `importlib.util.LazyLoader` cannot do it, since an `import` statement counts as a use there.
    """
    stand_ins = {name: _Deferred(name) for name in names if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for each in stand_ins.values():
            each.withdraw()
