"""`kg predict`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.load.common import Columns, DateFormat, System
from cli.options import AsJson, InteractionLimit, RunName, pairs
from cli.output import print_json, say, write_csv
from ml.runs import Runs


def predict(
    context: typer.Context,
    name: RunName,
    records: Annotated[Path, typer.Option(help="New patients, laid out as for `kg load records`.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The CSV file to write.")],
    top: Annotated[int, typer.Option(min=1, help="Ranks a patient. A chosen drug is listed whatever its rank.")] = 20,
    interaction_limit: InteractionLimit = 1,
    date_format: DateFormat = None,
    column: Columns = None,
    system: System = None,
    as_json: AsJson = False,
) -> None:
    """Score new patients with a saved run. It needs no server."""
    run = Runs(context.obj.folder("runs")).open(name)
    if out.exists() and records.exists() and out.samefile(records):
        raise typer.BadParameter("That is the records file. Name another.", param_hint="--out")

    from ml.bridge import predict_records

    prediction = predict_records(
        run, records, top, interaction_limit, date_format, columns=pairs("--column", column), system=system
    )
    write_csv(prediction.table, out)
    if as_json:
        print_json({"run": name, "out": out, **prediction.counts, "notes": prediction.notes})
    else:
        say(f"Wrote {len(prediction.table):,} rows on {prediction.counts['patients']:,} patients to {out}")
        say(*prediction.notes)
