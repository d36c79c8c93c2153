"""The guide in Browser's sidebar.

The server hands it out without a password, so it holds nothing from the graph. Its examples are found by Cypher.
"""

import re
from html import escape

import cypher

_PARAMETERS = "run, patient, visit, code, other, top, limit, new, cohort"
_DIAGNOSES = {
    "timeline_graph": "The patient's timeline",
    "evidence": "Why this prediction?",
    "why": "The top predictions, as a table",
    "hits": "What happened next?",
    "at_risk": "Who else is at risk?",
    "most_attended": "The most attended edges",
    "attention_by_stage": "Attention from early to late visits",
}
_DRUGS = {
    "prescription": "The visit's chosen drugs",
    "recommendations": "The patient's recommendations",
    "denoised_graph": "Edges kept, dropped and added",
    "interactions": "Chosen drugs that interact",
}
_DATA = {
    "runs": "The runs",
    "patients": "The run's patients",
    "disagreements": "Where two runs disagree",
    "unmapped": "Unmapped codes",
}
_OWN_CHOICE = ":param [{patient, visit, code}] => {RETURN 'ID' AS patient, 'last' AS visit, 'top' AS code}"
# A link only fills the editor, and the icon that Browser adds to it runs it. So the icon is made to cover the link.
_STYLE = """<style>
  a[data-populate] { cursor: pointer }
  a.run { position: relative; display: inline-block }
  a.run > i::after { content: ""; position: absolute; inset: 0 }
  a.question { display: block; padding: 7px 0; font-size: 14px }
  :has(> a.question) { padding: 0 18px !important }
</style>"""


def example_command(kind: str) -> str:
    """The Browser command, on one line and without its colon, that sets every parameter of the guide's queries."""
    statement = " ".join(re.sub("//.*", "", cypher.query(f"guide/{kind}_example").text).split())
    return f"param [{{{_PARAMETERS}}}] => {{{statement}}}"


def guide_page() -> str:
    others = {name: name for name in cypher.folder("explore") if name not in _DIAGNOSES | _DRUGS | _DATA}
    return f"""<title>medkg</title>
<slide>{_STYLE}
  <h3>Predicted diagnoses</h3>
  <p>An example is chosen for you. Click a question, then any node or edge for its details.</p>
  {_questions(_DIAGNOSES)}
  <p>Red is a prediction, yellow the model's attention, and green a triple, with its source and PubMed ids.</p>
  <p>{_link(":" + example_command("diagnosis"), "Back to the example")}</p>
  <p>{_link(_OWN_CHOICE, "Choose a patient", "edited")}</p>
</slide>
<slide>{_STYLE}
  <h3>Recommended drugs</h3>
  <p>First {_link(":" + example_command("drug"), "take an example with drugs")}, then click a question.</p>
  {_questions(_DRUGS)}
</slide>
<slide>{_STYLE}
  <h3>Runs and data</h3>
  <p>All queries read the same {_link(":params", "parameters")}. To change one, write for instance
     {_link(":param run => 'NAME'", ":param run => 'NAME'", "edited")}</p>
  {_questions(_DATA | others)}
</slide>
"""


def _questions(titles: dict[str, str]) -> str:
    return "".join(_link(cypher.query(f"explore/{name}").text, title, "run question") for name, title in titles.items())


def _link(command: str, title: str, classes: str = "run") -> str:
    value = escape(command).replace("=", "&#61;")  # Browser cuts out whatever looks like an event handler: `one = ...`
    return f'<a data-populate="{value}" class="{classes}">{escape(title)}</a>'
