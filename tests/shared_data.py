"""Public data is kept beside the checkout, not in it. Tests that need it skip when it is absent."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("SHARED_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
needs_shared_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data is absent; SHARED_DATA names its folder"
)
