"""An explanation's reasons as sentences, the same in the terminal, the picture and the report."""

from ml.explaining import Explained, Path


def heading(prediction: Explained) -> str:
    marks = f"score {prediction.score:.3f}" + (", chosen" if prediction.chosen else "")
    return f"{prediction.rank}. {labelled(prediction.code, prediction.name)} ({marks})"


def labelled(code: str, name: str) -> str:
    return name if name.startswith(code) else f"{code} {name}"


def reasons(prediction: Explained) -> list[str]:
    lines = []
    if visits := prediction.had_in_visits:
        lines.append(f"History: the patient had it in {visits} visit{'s' * (visits > 1)}.")
    lines += [
        f"Without {labelled(one.code, one.name)}, the score falls by {one.fall:.3f}." for one in prediction.drivers
    ]
    if not prediction.drivers:
        lines.append("No single code of the patient's drives it.")
    for path in prediction.paths:
        lines += _of_path(path)
    if not any(path.triple for path in prediction.paths):
        lines.append("No edge that the model uses from the knowledge graph supports it.")
    if prediction.interacts_with:
        lines.append(f"Interacts with {prediction.interacts_with}.")
    return lines


def links(path: Path) -> list[str]:
    return [f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" for pmid in path.literature.get("pmids", []) if pmid.isdecimal()]


def _of_path(path: Path) -> list[str]:
    if "weight" in path.weights:
        measures = "relation attention {relation_weight:.3f}, node attention {node_weight:.3f}".format(**path.weights)
        measures += f"; without it the score moves by {-path.weights['fall']:+.4f}"
    else:
        measures = "{status} by the denoiser, with {score:.2f}".format(**path.weights)
    found = path.literature
    edge = "{subject} -{predicate}-> {object}".format(**found) if found else path.predicate
    origin = (
        f" In {', '.join(found['sources'])}." if found else "" if path.triple else " It is not from the literature."
    )
    quote = [f'  "{found["sentence"]}"'] if found.get("sentence") else []
    lines = [f"Edge from {labelled(path.code, path.name)}: {edge} ({measures}).{origin}", *quote]
    return lines + [f"  {link}" for link in links(path)[:3]]
