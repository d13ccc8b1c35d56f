"""Pictures and sounds in the form in which a model gets them."""

import functools
import io
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import PIL.ExifTags
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
from tinytag import TinyTag, TinyTagException

from pystim import settings
from pystim.errors import PystimError
from pystim.tasks.content import LONGEST_SIDE, Attachment, Media, Patch, Sound, content_of

FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]
DAMAGE = (OSError, SyntaxError, ValueError, TinyTagException, PIL.ImageCms.PyCMSError)
"""What the libraries raise for a file that they cannot read."""
MOST_PIXELS = 64_000_000
PATCH_SIDE = 224
THUMBNAIL_SIDE = 128


@dataclass(frozen=True)
class Prepared:
    file: Path
    """A temporary one, so that memory does not grow with the number of pictures."""
    media_type: str
    size: tuple[int, int] = (0, 0)
    original_size: tuple[int, int] = (0, 0)
    changes: tuple[str, ...] = ()
    seconds: float = 0
    """Of a sound."""

    @property
    def content(self) -> bytes:
        return self.file.read_bytes()

    def picture(self) -> PIL.Image.Image:
        return PIL.Image.open(io.BytesIO(self.content))

    def thumbnail(self) -> bytes:
        picture = self.picture()
        picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return _saved(picture, "JPEG", quality=80)


def prepared(attachment: Attachment) -> Prepared:
    return _prepared(attachment, str(attachment))


@functools.cache
def _prepared(attachment: Attachment, _mark: str) -> Prepared:
    if isinstance(attachment, Patch):
        size = (PATCH_SIDE, PATCH_SIDE)
        return Prepared(
            _kept(_saved(PIL.Image.new("RGB", size, attachment.code), "PNG")), "image/png", size, size
        )
    try:
        return _sound(attachment) if isinstance(attachment, Sound) else _picture(attachment)
    except PIL.Image.DecompressionBombError:
        raise _too_large(attachment) from None
    except DAMAGE:
        raise PystimError(
            f"{attachment.path} is damaged, or is not what its ending says. Save a picture anew as PNG or "
            "JPEG, and a sound as WAV or MP3."
        ) from None


def _sound(sound: Sound) -> Prepared:
    content, seconds = content_of(sound.path), TinyTag.get(sound.path).duration
    if not seconds:
        raise ValueError
    return Prepared(_kept(content), sound.media_type, seconds=seconds)


def _picture(image: Media) -> Prepared:
    """As a browser shows it. It is saved anew, as metadata can hold its name or where it was taken."""
    original = PIL.Image.open(io.BytesIO(content_of(image.path)), formats=FORMATS)
    if original.width * original.height > MOST_PIXELS:
        raise _too_large(image)
    # Phones write a JPEG with further views as MPO.
    is_jpeg = original.format in ("JPEG", "MPO")
    changes = []
    if getattr(original, "is_animated", False) and not is_jpeg:
        changes.append("cut to the first frame")
    if original.getexif().get(PIL.ExifTags.Base.Orientation, 1) in range(2, 9):
        changes.append("turned upright")
    if original.has_transparency_data and original.convert("RGBA").getchannel("A").getextrema() != (255, 255):
        changes.append("put on white")
    picture = _in_plain_colors(PIL.ImageOps.exif_transpose(original))
    upright_size, side = picture.size, getattr(image, "longest_side", LONGEST_SIDE)
    if max(upright_size) > side:
        picture.thumbnail((side, side), PIL.Image.Resampling.LANCZOS)
        changes.append("made smaller")
    picture.info.clear()
    content = _saved(picture, "JPEG", quality=95, subsampling=0) if is_jpeg else _saved(picture, "PNG")
    media_type = "image/jpeg" if is_jpeg else "image/png"
    return Prepared(_kept(content), media_type, picture.size, upright_size, tuple(changes))


def _in_plain_colors(picture: PIL.Image.Image) -> PIL.Image.Image:
    """In sRGB with 8 bits, on white where it is transparent."""
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA", "CMYK") else None
    if picture.mode.startswith("I"):
        # Converting would clip 16 bits of gray, and leave nearly all of the picture white.
        picture = picture.convert("I").point(lambda level: level / 257).convert("L")
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    if profile:
        srgb = PIL.ImageCms.createProfile("sRGB")
        return PIL.ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB") or picture
    return picture.convert("RGB")


def _saved(picture: PIL.Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def _kept(content: bytes) -> Path:
    path = settings.scratch_folder() / uuid.uuid4().hex
    path.write_bytes(content)
    return path


def _too_large(image: Media) -> PystimError:
    return PystimError(
        f"{image.path} has more than {MOST_PIXELS / 1e6:.0f} million pixels, which is the limit. Save a "
        "smaller copy."
    )
