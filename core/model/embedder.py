"""What turns texts into vectors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def model_name(self) -> str: ...

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        """One unit vector a row. It blocks: use `embed` on the event loop."""
