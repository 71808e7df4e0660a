"""How a plugin declares its options."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Seed = Annotated[int, Field(ge=0, lt=2**32)]


def option(default: Any, description: str, **limits: Any) -> Any:
    """Declare an option. A default of ... makes it required; limits are pydantic's (gt, le)."""
    return Field(default, description=description, **limits)


class PluginOptions(BaseModel):
    """The base of every plugin's `Options` class."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True
    )
