"""What differs in how two results were made."""

from typing import Any

from perceptlab.results.result import Result


def changes(old: Result, new: Result) -> dict[str, Any]:
    def differing(read: Any) -> dict[str, list[Any]]:
        """Where both have a value. A file or library that only one uses follows from its params."""
        a, b = read(old), read(new)
        return {k: [a.get(k), b.get(k)] for k in b if k in a and a[k] != b[k]}

    def merged(result: Result, part: str) -> dict[str, str]:
        return {k: v for spec in result.record["specs"].values() for k, v in spec[part].items()}

    def settings(result: Result) -> dict[str, Any]:
        data, train = result.spec("data"), result.spec("train")
        known = {**train.options, "data.source": next(iter(data.given.values())).get("source")}
        known |= {f"data.{key}": value for key, value in data.options.items()}
        return dict.fromkeys(sorted(written)) | known

    def fingerprints(result: Result) -> dict[str, Any]:
        return {name: split["fingerprint"] for name, split in result.record["splits"].items()}

    written = {
        prefix + key
        for result in (old, new)
        for prefix, stage in (("", "train"), ("data.", "data"))
        for entry in result.spec(stage).given.values()
        for key in entry
    }
    params, prints = differing(settings), differing(fingerprints)
    held_out_anew = params.keys() & {"validation", "validation_seed"}
    return {
        "params": {k: pair for k, pair in params.items() if k in written},
        "code": sorted(differing(lambda r: merged(r, "code"))),
        "data": "test" in prints or ("train" in prints and not held_out_anew),
        "libraries": differing(lambda r: merged(r, "libraries")),
        "environment": differing(lambda r: r.record["environment"]),
    }
