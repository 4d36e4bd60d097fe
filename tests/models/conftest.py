from interop.conftest import build, run

__all__ = ["build", "run"]
