"""One self-contained HTML report."""

from .writing import write_report

__all__ = ["write_report"]
