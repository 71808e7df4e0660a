"""The JSON descriptions that are stored with a run's arrays."""

from typing import Any, TypedDict

from perceptlab.data.about import Column, Habits, Splitting

Specs = dict[str, dict[str, Any]]  # by stage, each a Spec's fields


class Made(TypedDict):
    """What a run is, and what it was made from."""

    classes: list[str]
    positive: int
    target: str | None
    seeds: list[int]
    shape: tuple[int, ...]  # of one example, as the first member takes it
    specs: Specs
    inputs: dict[str, str | None]  # the user's files, and their digests


class Stop(TypedDict):
    seed: int
    epochs: float
    kept: int
    reason: str


class RunAbout(Made):
    """Of outcomes.npz."""

    metric: str  # by which the run is judged
    has_chances: bool
    random: bool
    linear: bool
    environment: dict[str, str]
    weights: str  # a digest
    fingerprints: dict[str, dict[str, str]]
    prefixes: dict[str, list[str]]
    splitting: Splitting | None
    notes: list[str]
    curves: list[list[dict[str, float]]]  # [seed][epoch][column]
    stopped: list[Stop]


class MemberAbout(TypedDict):
    shape: tuple[int, ...]
    votes: bool


class Intake(TypedDict, total=False):
    """How new examples are brought to the stored form."""

    columns: list[Column]
    habits: Habits
    photos: str
    levels: Any


class ModelAbout(Made, Intake):
    """Of model.npz."""

    members: list[MemberAbout]
    stored_shape: tuple[int, ...]
    stored_type: str
    scored_on: str  # the split
    scores: list[float]  # each seed's accuracy, or RMSE
