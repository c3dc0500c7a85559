"""One check that the data are unchanged, for a call that passes over them many times."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def checks_data_once(method: Method) -> Method:
    """Make a model's method check its rows once, at the start.

    It adds a frame, so it is not for a method that reads its caller's names.
    """

    @wraps(method)
    def checked(self: Any, *args: Any, **options: Any) -> Any:
        with self._fit.sample.checks_data_once():
            return method(self, *args, **options)

    return cast(Method, checked)
