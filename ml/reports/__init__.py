"""One HTML page on some runs, which needs nothing else and holds no patient's data unless it is given some."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import jinja2

from ml import wording
from ml.explaining import Explanation
from ml.files import draft_of
from ml.reports.sections import Section


def write_report(sections: Sequence[Section], explanations: Sequence[Explanation], file: Path) -> None:
    text = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(text, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    page = template.render(sections=sections, explanations=explanations, wording=wording, today=date.today())
    with draft_of(file) as draft:
        draft.write_text(page, encoding="utf-8")
