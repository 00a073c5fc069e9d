"""The words and the unit in a column's name."""

import re
import unicodedata

METRES_PER_UNIT = {
    **dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("mm", "millimetres", "millimeters"), 0.001),
    **dict.fromkeys(("cm", "centimetres", "centimeters"), 0.01),
    **dict.fromkeys(("ft", "feet"), 0.3048),
    "km": 1000.0,
}


def plain(text: str) -> str:
    """Text as it is compared: one spelling, one case, no padding."""
    return unicodedata.normalize("NFKC", text).strip(" \t\"'#%").casefold()


def split_name(name: str) -> tuple[list[str], str]:
    """A column name's words and its unit: "posX (mm)" gives (["pos", "x"], "mm")."""
    name = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    bracket = re.search(r"[(\[](.*?)[)\]]", name)
    words = re.findall(r"[^\W_]+", name.replace(bracket[0], " ") if bracket else name)
    if bracket:
        return words, bracket[1].strip()
    if len(words) > 1 and words[-1] in METRES_PER_UNIT:
        return words[:-1], words[-1]
    return words, ""
