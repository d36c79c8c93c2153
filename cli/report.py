"""Print what a run reports."""

from typing import Any

from cli.output import counted, print_table, say

_RANKING = ["precision@10", "recall@20", "ndcg@20"]
_SETS = ["jaccard", "f1", "prauc", "set_size", "real_set_size", "interaction_rate", "real_interaction_rate"]
_PARTS = {
    "test_last_visit": "last visit, of patients with two or more",
    "test_recurring": "codes that the patient has had",
    "test_new": "codes new to the patient",
    "test_rare": "rare codes",
}
_GROUPS = ("rarest fifth", "second", "third", "fourth", "commonest fifth")


def print_report(report: dict[str, Any], *, in_full: bool = False) -> None:
    origin = ", trained on {trained_on}" if "trained_on" in report else ", {seconds:.0f} s"
    epochs = f", best epoch {report['best_epoch']} of {len(report['epochs'])}" if report.get("epochs") else ""
    say(
        ("Run {run}: {model} for {task} on {cohort}" + origin).format_map(report) + epochs,
        f"Patients: {counted(report['patients'])}",
        f"Knowledge: {report['edges_used']:,} edges around {report['codes_mapped']:,} of {report['codes']:,} codes",
    )
    names = sorted(report["test"]) if in_full else [name for name in _RANKING + _SETS if name in report["test"]]
    columns = {
        key.replace("_", " "): report[key] for key in ("test", "frequency_baseline", "validation") if key in report
    }
    print_table([{"metric": name} | {title: found.get(name) for title, found in columns.items()} for name in names])
    if in_full:
        _print_details(report)
    say(*report["notes"])


def _print_details(report: dict[str, Any]) -> None:
    names = [name for name in [*_RANKING, "jaccard", "f1"] if name in report["test"]]
    parts = {title: report[key] for key, title in _PARTS.items() if report.get(key)}
    if parts:
        rows = [{"part": title} | {name: found.get(name) for name in names} for title, found in parts.items()]
        print_table(rows, "Parts of the test split; each sort of code is ranked among its own sort")
    if subgroups := report.get("test_by_subgroup"):
        shown = ["patients", "cases", *names]
        rows = [{"subgroup": title} | {name: found.get(name) for name in shown} for title, found in subgroups.items()]
        print_table(rows, "Subgroups of the test split")
    by_frequency = report["test_by_frequency"].items()
    rows = [{"metric": name} | dict(zip(_GROUPS, values, strict=True)) for name, values in by_frequency]
    print_table(rows, "Test accuracy by how often a code occurs in training")
    if "interaction_limits" in report:
        rows = [
            row | {"limit": "inf" if row["limit"] is None else str(row["limit"])}
            for row in report["interaction_limits"]
        ]
        print_table(rows, "What each --interaction-limit gives on the test split")
    if "faithfulness" in report:
        print_table([report["faithfulness"]], "How far predictions move when edges are removed")
