from pathlib import Path

from ._calls import Call

__version__: str

def triton_caches() -> list[Path]: ...

class Engine:
    def __new__(cls, worker: str | None) -> Engine: ...
    def run(self, call: Call) -> tuple[int, str, str | None]: ...
