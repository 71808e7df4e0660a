"""Reads image files, and folders with a sub-folder of images for each class."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from perceptlab.base.files import visible_files
from perceptlab.base.workers import cores
from perceptlab.data.about import Levels
from perceptlab.data.readers.depth import eight_bits, extent, is_deep, levels_of
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.options import MAX_PHOTO_PIXELS, MAX_PIXELS
from perceptlab.errors import LabError

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
TRAINING = ("train", "val", "valid", "validation", "dev")


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PHOTO_PIXELS:
                raise Image.DecompressionBombError
            yield file
    except Image.DecompressionBombError:
        raise LabError(
            f"{path} is past the limit of {MAX_PHOTO_PIXELS:,} pixels. Shrink it."
        ) from None
    except (OSError, ValueError, SyntaxError) as error:
        raise LabError(f"{path} is not a readable image ({error}). Replace or remove it.") from None


def open_image(path: Path, at_least: int, levels: Levels | None = None) -> Image.Image:
    """In RGB and upright, on white where it was transparent. A big JPEG is decoded smaller."""
    with _opened(path) as file:
        file.draft("RGB", (2 * at_least, 2 * at_least))
        image = ImageOps.exif_transpose(file)
        if is_deep(image):
            image = eight_bits(image, levels)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def resized(path: Path, height: int, width: int, levels: Levels | None) -> np.ndarray:
    """[3, height, width]."""
    image = open_image(path, max(height, width), levels)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).transpose(2, 0, 1)


def _set_levels(paths: Sequence[Path]) -> Levels | None:
    """One scale for all of a set's deep images, so that a brighter one stays brighter."""

    def measure(path: Path) -> np.ndarray | None:
        with _opened(path) as file:
            return extent(file) if is_deep(file) else None

    with ThreadPoolExecutor(cores()) as pool:
        extents = [found for found in pool.map(measure, paths) if found is not None]
    return levels_of(np.array(extents)) if extents else None


def read_all(paths: Sequence[Path], read: Callable[[Path], np.ndarray], size: int) -> np.ndarray:
    """`size` is the number of values in one image."""
    if len(paths) * size > MAX_PIXELS:
        raise LabError(
            f"{len(paths):,} images of {size:,} values is past the limit of {MAX_PIXELS:,}. "
            "Use fewer images, or a smaller `size`."
        )
    pieces = [paths[start : start + 64] for start in range(0, len(paths), 64)]
    with ThreadPoolExecutor(cores()) as pool:
        return np.concatenate(list(pool.map(lambda some: np.stack(list(map(read, some))), pieces)))


def _sub_folders(folder: Path) -> list[Path]:
    return [
        p for p in sorted(folder.iterdir()) if p.is_dir() and not p.name.startswith((".", "__"))
    ]


def read_image_folder(folder: Path, size: int) -> Examples:
    """FOLDER/CLASS/*, or FOLDER/train/CLASS/* with FOLDER/val/ and FOLDER/test/ likewise."""
    parts = {path.name.lower(): path for path in _sub_folders(folder)}
    if "train" in parts and _sub_folders(parts["train"]):
        if others := sorted(parts.keys() - {*TRAINING, "test"}):
            raise LabError(
                f"{folder} may hold only `train`, `val` and `test`. Move the images of "
                f"`{others[0]}` into them."
            )
        training = [parts[name] for name in TRAINING if name in parts]
        examples = _read_classes(training, size)
        if training[1:]:
            examples.notes.append(f"{training[1].name} joins train, and validation draws on both")
        examples.test = _read_classes([parts["test"]], size, examples) if "test" in parts else None
    else:
        examples = _read_classes([folder], size)
    both = [part for part in (examples, examples.test) if part]
    if all((part.x == part.x[:, :1]).all() for part in both):  # all grey: one channel will do
        for part in both:
            part.x = part.x[:, 0].copy()
    return examples


def _read_classes(folders: list[Path], size: int, like: Examples | None = None) -> Examples:
    from torchvision.datasets.folder import make_dataset

    files = {str(file) for folder in folders for file in visible_files(folder)}
    names = sorted({path.name for folder in folders for path in _sub_folders(folder)})
    classes, samples = {name: at for at, name in enumerate(names)}, []
    for folder in folders:
        found = classes and make_dataset(
            folder,
            classes,
            is_valid_file=lambda f: f in files and is_image(Path(f)),
            allow_empty=True,
        )
        if not found:
            raise LabError(f"{folder} needs a sub-folder of images for each class, or IDX files.")
        samples += found
    paths, labels = zip(*samples, strict=True)
    pictures = list(map(Path, paths))
    levels = like.about.get("levels") if like else _set_levels(pictures)
    x = read_all(pictures, lambda path: resized(path, size, size, levels), 3 * size**2)
    strays = [Path(name).suffix or "no ending" for name in files - set(paths)]
    endings = ", ".join(sorted(set(strays)))
    note = f"skipped {len(strays)} files that are not images in a class's folder ({endings})"
    examples = Examples(x, list(classes), np.array(labels), notes=[note] if strays else [])
    if levels and not like:
        examples.about["levels"] = levels
        examples.notes.append("in deep images, {:g} is black and {:g} is white".format(*levels))
    return examples
