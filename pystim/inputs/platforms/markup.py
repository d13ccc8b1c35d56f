"""Labels for stimuli that an export records as HTML."""

import html
import re
from collections import defaultdict
from collections.abc import Collection

IS_HTML = re.compile(
    r"\s*<(?:p|div|span|h\d|img|b|strong|i|em|font|center)\b.*>\s*", re.DOTALL | re.IGNORECASE
)
TAG = re.compile(r"<([a-z][^\s<>/]*)([^<>]*)>", re.IGNORECASE)
ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)""")


def words_of(text: str) -> str:
    """The words of a piece of HTML, or else the file that it shows. Other text stays as it is."""
    if not IS_HTML.fullmatch(text):
        return text
    words = html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"</p>|</div>|<br\s*/?>", " ", text))).strip()
    image = re.search(r"""src=["']?([^"' >]+)""", text)
    return words or (image[1] if image else text)


def labels_for(texts: Collection[str]) -> dict[str, str]:
    """Each text's words, and where others have them too, what differs, as in "RED [color:blue]"."""
    alike = defaultdict(list)
    for text in sorted(set(texts)):
        alike[words_of(text)].append(text)
    labels = {}
    for words, group in alike.items():
        features = {text: _features(text) for text in group}
        shared = set.intersection(*map(set, features.values()))
        for text in group:
            own = "; ".join(feature for feature in features[text] if feature not in shared)
            labels[text] = f"{words} [{own}]" if own else words
        # The same tags may stand in other places, as when two pictures change sides.
        if len({labels[text] for text in group}) < len(set(map(_outline, group))):
            labels |= {text: " ".join(text.split()) for text in group}
    return labels


def _features(text: str) -> list[str]:
    """Its tags' attributes, and the names of tags that have none."""
    features = []
    for name, rest in TAG.findall(text):
        attributes = ATTRIBUTE.findall(rest)
        if not attributes:
            features.append(name.lower())
        for key, quoted in attributes:
            value = quoted.strip("\"'")
            if key.lower() == "style":
                features += filter(None, "".join(value.split()).split(";"))
            else:
                features.append(value if key.lower() == "src" else f"{key}={value}")
    return list(dict.fromkeys(features))


def _outline(text: str) -> str:
    return re.sub(r"""[\s"';]""", "", text)
