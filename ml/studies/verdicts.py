"""Put a comparison's findings into words, claiming no more than its tests allow."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ml.studies.intervals import LEVEL, Estimate, Figure, holm
from ml.studies.lineup import CONTROLS, control_label

Figures = Mapping[str, Mapping[str, Figure]]
"""By label and metric."""


@dataclass(frozen=True)
class Finding:
    model: str
    scope: str
    metric: str
    gains: dict[str, Estimate]
    """Over each control."""
    effect: Literal["helped", "hurt", "unclear", "untested"] = "untested"
    p: float | None = None
    """After Holm's correction for all the study's findings."""


def findings(figures: Figures, models: list[str], scopes: Mapping[str, str], seeds: int) -> list[Finding]:
    """For each model and scope. The graph helped only if the model beat both of its controls."""
    found = [
        Finding(model, scope, metric, _gains(figures, model, metric))
        for model in models
        for scope, metric in scopes.items()
    ]
    if seeds == 1:
        return found
    tested = {place: p for place, one in enumerate(found) if (p := _p_value(one.gains)) is not None}
    for place, p in zip(tested, holm(list(tested.values())), strict=True):
        one = found[place]
        is_ahead = _is_ahead(one.gains["none"])
        found[place] = replace(one, p=p, effect="unclear" if p > LEVEL else "helped" if is_ahead else "hurt")
    return found


def on_the_graph(model: str, found: list[Finding], seeds: int) -> str:
    if seeds == 1:
        return f"One seed cannot tell whether the knowledge graph helped {model}. Give more --seeds."
    wordings = {
        "helped": "helped",
        "hurt": "hurt",
        "unclear": "did not clearly help",
        "untested": "had too few test patients to be judged",
    }
    clauses = [
        f"{wording} {_listed(scopes, 'or' if effect == 'unclear' else 'and')}"
        for effect, wording in wordings.items()
        if (scopes := [_scope(one) for one in found if one.model == model and one.effect == effect])
    ]
    return f"For {model}, the knowledge graph {', and '.join(clauses)}."


def on_the_best(figures: Figures, models: list[str], metric: str, seeds: int) -> str:
    """The leader must beat every other by a two-sided test, which needs no further correction."""
    leader = max(models, key=lambda model: figures[model][metric].by_seed.mean())
    leads = {model: (figures[leader][metric] - figures[model][metric]).estimate() for model in models}
    close = [model for model, lead in leads.items() if model != leader and (lead.p is None or lead.p > LEVEL)]
    opening = f"The highest {metric} is that of {leader}"
    if close:
        return f"{opening}, but it is not clearly ahead of {_listed(close, 'or')}."
    return f"{opening}, clearly ahead of every other model." if seeds > 1 else f"{opening}."


def _gains(figures: Figures, model: str, metric: str) -> dict[str, Estimate]:
    own = figures[model][metric]
    return {control: (own - figures[control_label(model, control)][metric]).estimate() for control in CONTROLS}


def _p_value(gains: Mapping[str, Estimate]) -> float | None:
    """A loss to no graph stands by itself. A gain is only as sure as the less sure of the two."""
    bare, shuffled = gains["none"], gains["shuffled"]
    if bare.p is None or shuffled.p is None:
        return None
    if not _is_ahead(bare):
        return bare.p
    return max(bare.p, shuffled.p) if _is_ahead(shuffled) else 1


def _is_ahead(difference: Estimate) -> bool:
    return difference.value is not None and difference.value > 0


def _scope(finding: Finding) -> str:
    if finding.effect not in ("helped", "hurt"):
        return finding.scope
    return f"{finding.scope} ({finding.metric} {finding.gains['none'].value:+.4f} against no graph)"


def _listed(items: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
