"""Keep a library from loading the modules that it imports, and uses only in rare cases."""

import sys
from collections.abc import Callable, Iterator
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

    def caller_of(self, function: str) -> Callable[..., Any]:
        return lambda *arguments, **keywords: self.__getattr__(function)(*arguments, **keywords)


@contextmanager
def deferred(*names: str) -> Iterator[None]:
    """Within this, importing one of these modules loads nothing yet. Later imports are as usual.

    `module:function` also puts off `from module import function`, until the function is called.
    `importlib.util.LazyLoader` cannot do this, since an `import` statement counts as a use there.
    """
    stand_ins: dict[str, _Deferred] = {}
    for module, _, function in (name.partition(":") for name in names):
        if module not in sys.modules:
            stand_in = stand_ins.setdefault(module, _Deferred(module))
            if function:
                # A `from` import asks whether it is a package.
                vars(stand_in).update({function: stand_in.caller_of(function), "__path__": []})
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for each in stand_ins.values():
            each.withdraw()
