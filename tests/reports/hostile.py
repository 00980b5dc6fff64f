"""Text that would act in some output, and a reader of what a browser would be given."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import strategies as st

PRINTABLE = [
    "a | b \\| c",
    "`code` ``x`` ```",
    "<script>document.title='owned'</script>",
    '"><img src=x onerror="document.title=1"></td></details>',
    "</text></style></title><!-- ]]>",
    "[x](y) ![x](y) [^1] [x]: y",
    "$x$ $$\\frac{1}{$$",
    "**bold** _it_ ~~gone~~ &amp; &#60;",
    "@octocat #1 GH-2 :smile: :+1:",
    "https://example.com www.example.com me@example.com",
    "=1+1",
    "::error::boom",
    "x ##[error]boom",
    "# heading #",
    "1. item",
    "- [x] done",
    "---",
    "> [!NOTE]",
    "_private",
    "[bold red]x[/] {{ 7*7 }} %0A %s",
    "寿司 قطة Ελλάδα",
    "ends in a backslash\\",
]
ACTIVE = ["two\n\n::error::lines\r\n# more", "\x1b[31mred\x1b]0;x\x07\x9b", "a\u202egpj.exe\0\r"]
HOSTILE = PRINTABLE + ACTIVE

_FRAGMENTS = [*"\\`*_[]()<>|~#&$@:!+-=.;/\"' \n\t1a", "www.", "http://", "a@b.co", "::", "##["]
texts = st.lists(st.sampled_from(_FRAGMENTS) | st.characters(codec="utf-8"), max_size=12).map(
    "".join
)


class Page(HTMLParser):
    """The tags of a page in order, its text, and the text nodes that are outside code."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.prose, self.attributes = [], "", [], []
        self._code = 0
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self._code += tag == "code"
        self.attributes += attrs
        if tag == "br":
            self.text += "\n"
        elif tag not in ("span", "wbr"):
            self.tags.append({"b": "strong"}.get(tag, tag))

    def handle_endtag(self, tag):
        self._code -= tag == "code"

    def handle_data(self, data):
        self.text += data
        if not self._code:
            self.prose.append(data)

    def values(self, attribute):
        return [value for name, value in self.attributes if name == attribute]


def on_github(markdown):
    """Parsed by GitHub's own parser."""
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return Page(cmarkgfm.github_flavored_markdown_to_html(markdown, options=options))
