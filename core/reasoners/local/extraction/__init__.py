"""Reading statements out of English chat on a CPU. docs/local-reasoner.md gives the method."""

from core.reasoners.local.extraction.extractor import LocalExtractor

__all__ = ["LocalExtractor"]
