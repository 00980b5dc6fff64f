"""Users' text in GitHub's Markdown, where it must appear as typed and do nothing."""

import re

from harness.reports.text import visible

# GitHub finds these in the text after parsing, so a backslash does not stop them. An element
# around one character does, by splitting the text.
_AFTER_PARSING = r"""
    \$                                        # mathematics
  | (?<![^\W_])@ | @(?![\d.]*\d(?![\w.@-]))   # mentions and addresses, but not hit@10
  | \#(?=\w) | (?<=[Gg][Hh])-(?=\d)           # issues
  | :(?=[\w+-]+:|//)                          # emoji and URLs
  | (?<=[Ww]{3})\.
"""
_SYNTAX = r"""
    [\\`*\[\]|~\#] | (?<![^\W_])_ | _(?![^\W_]) | !\Z
  | \A[ \t]*(?:[+=]|-(?!\d)|\d+[.)](?!\d))    # what would start a list or a rule
"""
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\t": "&#9;", "\n": "<br>"}
_IN_HTML = f"(?P<late>{_AFTER_PARSING})|(?P<entity>[&<>\\t\\n])"
_HTML_PATTERN = re.compile(_IN_HTML, re.VERBOSE)
_MARKDOWN_PATTERN = re.compile(f"{_IN_HTML}|{_SYNTAX}", re.VERBOSE)


def in_markdown(text: str) -> str:
    return _MARKDOWN_PATTERN.sub(_disarmed, visible(text))


def in_html(text: str) -> str:
    """For an HTML block inside Markdown, where a backslash escapes nothing."""
    return _HTML_PATTERN.sub(_disarmed, visible(text))


def _disarmed(match: re.Match[str]) -> str:
    found = match[0]
    if match["late"]:
        return f"<span>{found}</span>"
    if match["entity"]:
        return _ENTITIES[found]
    return f"{found[:-1]}\\{found[-1]}"
