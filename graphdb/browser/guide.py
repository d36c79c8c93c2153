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


def example_command(kind: str) -> str:
    """The Browser command, on one line and without its colon, that sets every parameter of the guide's queries."""
    statement = " ".join(re.sub("//.*", "", cypher.query(f"guide/{kind}_example").text).split())
    return f"param [{{{_PARAMETERS}}}] => {{{statement}}}"


def guide_page() -> str:
    others = [name for name in cypher.folder("explore") if name not in _DIAGNOSES | _DRUGS | _DATA]
    return f"""<title>medkg</title>
<slide>
  <h3>Predicted diagnoses</h3>
  <p>An example is chosen for you. Click a question, then any node or edge for its details.</p>
  {_buttons(_DIAGNOSES)}
  <p>Red is a prediction, yellow the model's attention, and green a triple, with its source and PubMed ids.</p>
  <p>{_link("data-exec", ":" + example_command("diagnosis"), "Back to the example")}
     {_link("data-populate", _OWN_CHOICE, "Choose a patient")}</p>
</slide>
<slide>
  <h3>Recommended drugs</h3>
  <p>First {_link("data-exec", ":" + example_command("drug"), "take an example with drugs")}, then click a question.</p>
  {_buttons(_DRUGS)}
</slide>
<slide>
  <h3>Runs and data</h3>
  <p>All queries read the same {_link("data-exec", ":params", "parameters")}. To change one, write for instance
     {_link("data-populate", ":param run => 'NAME'", ":param run => 'NAME'")}</p>
  {_buttons(_DATA)}
  <p>More: {" ".join(_link("data-exec", cypher.query(f"explore/{name}").text, name) for name in others)}</p>
</slide>
"""


_OWN_CHOICE = ":param [{patient, visit, code}] => {RETURN 'ID' AS patient, 'last' AS visit, 'top' AS code}"
_BUTTON = "display: block; margin: 6px 0; padding: 7px 10px; font-size: 14px; cursor: pointer"


def _buttons(titles: dict[str, str]) -> str:
    return "".join(
        _link("data-exec", cypher.query(f"explore/{name}").text, title, _BUTTON) for name, title in titles.items()
    )


def _link(action: str, command: str, title: str, style: str = "cursor: pointer") -> str:
    value = escape(command).replace("=", "&#61;")  # Browser cuts out whatever looks like an event handler: `one = ...`
    return f'<a {action}="{value}" style="{style}">{escape(title)}</a>'
