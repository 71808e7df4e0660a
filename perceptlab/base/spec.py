"""A spec is everything that one stage's output depends on, apart from upstream stages.

DVC does not follow imports or know about defaults. Each stage therefore depends on its own spec
file, which changes exactly when the stage has to run again. Results carry a copy of their specs,
so any commit can be asked whether its results are those of its params and code.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Spec:
    given: dict[str, Any] = field(default_factory=dict)  # parts of params.yaml, by dotted key
    options: dict[str, Any] = field(default_factory=dict)  # the same with defaults filled in
    plugins: dict[str, str] = field(default_factory=dict)  # role -> module
    code: dict[str, str] = field(default_factory=dict)  # source file -> digest
    libraries: dict[str, str] = field(default_factory=dict)  # package -> version
