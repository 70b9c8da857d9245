"""The Noto fonts in which PDFs are set, and in which pictures are lettered in Chinese."""

from functools import cache
from pathlib import Path

from PIL import ImageFont

FONTS = Path(__file__).with_name("fonts")
CHINESE = FONTS / "NotoSansCJKsc-Regular.otf"
CAPTION_PX = 16

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def caption_font(text: str) -> Font:
    return _loaded(text.isascii())


@cache
def _loaded(is_ascii: bool) -> Font:
    return ImageFont.load_default(CAPTION_PX) if is_ascii else ImageFont.truetype(CHINESE, CAPTION_PX)
