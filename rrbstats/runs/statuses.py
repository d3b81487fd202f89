"""What an HTTP status says of a request, for the readers and the recorder alike."""

from typing import overload

import numpy as np
from numpy.typing import NDArray

REDIRECTS = (301, 302, 303, 307, 308)

Statuses = NDArray[np.integer] | NDArray[np.floating]


@overload
def succeeded(status: float) -> bool: ...
@overload
def succeeded(status: Statuses) -> NDArray[np.bool_]: ...
def succeeded(status: float | Statuses) -> bool | NDArray[np.bool_]:
    """A redirect is an answer too. A 1xx status is not a final one, and 0 or NaN stands for none."""
    return (status >= 200) & (status < 400)


@overload
def redirected(status: float) -> bool: ...
@overload
def redirected(status: Statuses) -> NDArray[np.bool_]: ...
def redirected(status: float | Statuses) -> bool | NDArray[np.bool_]:
    """304 (not modified) sends the client nowhere, so it is no redirect."""
    return np.isin(status, REDIRECTS) if isinstance(status, np.ndarray) else status in REDIRECTS
