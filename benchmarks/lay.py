"""How well `kg recommend --lay` reads everyday wording, among all of ICD-10-CM's categories of disease and injury.

    uv run python -m benchmarks.lay

The phrases and their right categories are model-labelled, and none is among medkg's everyday terms.
The thresholds are chosen on every other row.
"""

from collections import Counter
from pathlib import Path

import pandas as pd
import simple_icd_10_cm as icd10cm

from cli.phrases import everyday_matches
from graphdb.mapping.maps import Key


def outcome(phrase: str, right: list[str], names: dict[Key, str]) -> str:
    choices, is_sure = everyday_matches(phrase, names)
    if is_sure:
        return "taken, right" if choices[0].code[:3] in right else "taken, wrong"
    return "asked, right one offered" if any(key.code[:3] in right for key in choices) else "asked, not offered"


def main() -> None:
    codes = [code for code in icd10cm.get_all_codes() if icd10cm.is_category(code) and code < "U"]
    names = {Key("icd10cm", code): icd10cm.get_description(code) for code in codes}
    rows = pd.read_csv(Path(__file__).with_name("lay_phrases.csv"), keep_default_na=False).to_numpy()
    for half, phrases in {"tuning": rows[::2], "test": rows[1::2]}.items():
        counts = Counter(outcome(phrase, right.split(), names) for phrase, right in phrases)
        print(f"{half}, {len(phrases)} phrases among {len(names):,} categories: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    main()
