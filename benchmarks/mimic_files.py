"""Generate a folder with the columns and row counts of MIMIC-IV 3.1. No patient in it is real.

Codes are real ICD codes at Zipf-like frequencies. As in the public demo, about half of an admission's prescriptions
repeat a drug, one in seven has NDC 0, and a few carry several GSNs.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from numpy.typing import NDArray

from graphdb.sources.code_names import cms_titles

Numbers = NDArray[np.int64]
Column = pa.Array | Numbers | str

ROWS = {
    "patients": 364_627, "admissions": 546_028, "diagnoses_icd": 6_364_488, "procedures_icd": 859_655,
    "prescriptions": 20_292_611,
}  # fmt: skip
_DRUGS, _PRODUCTS_A_DRUG = 10_000, 3
_CHUNK_ROWS = 500_000


class Generator:
    def __init__(self, folder: Path, scale: float) -> None:
        self._folder = folder
        self._rows = {table: round(rows * scale) for table, rows in ROWS.items()}
        self._random = np.random.default_rng(0)
        hours = np.arange("2110-01-01", "2210-01-01", dtype="datetime64[h]").astype("datetime64[s]")
        self._hours = pa.array(hours).cast(pa.string())
        admissions = self._rows["admissions"]
        self._subject = 10_000_000 + self._owners(self._rows["patients"], admissions, spread=1.1)
        self._hadm = 20_000_000 + self._random.choice(10_000_000, admissions, replace=False)
        self._hour = self._random.integers(0, 10 * 8760, admissions) + self._subject % 80 * 8760

    def write(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._patients()
        self._admissions()
        self._codes("diagnoses_icd", "d_icd_diagnoses", _titles("icd9cm"), _icd10cm_titles(), (9_000, 19_500), 0.6)
        self._codes("procedures_icd", "d_icd_procedures", _titles("icd9proc"), _titles("icd10pcs"), (2_600, 12_400), 1)
        self._save("prescriptions", self._prescriptions())

    def _patients(self) -> None:
        subject = 10_000_000 + np.arange(self._rows["patients"])
        self._save("patients", [{
            "subject_id": subject,
            "gender": self._pick(["F", "M"], len(subject)),
            "anchor_age": self._random.integers(18, 92, len(subject)),
            "anchor_year": 2110 + subject % 80,
            "anchor_year_group,dod": "2011 - 2013,",
        }])  # fmt: skip

    def _admissions(self) -> None:
        self._save("admissions", [{
            "subject_id": self._subject,
            "hadm_id": self._hadm,
            "admittime": self._hours.take(self._hour),
            "dischtime": self._hours.take(self._hour + 100),
            "deathtime,admission_type,admit_provider_id,admission_location": ",URGENT,P00000,EMERGENCY ROOM",
            "discharge_location,insurance,language,marital_status,race": "HOME,Medicare,English,SINGLE,UNKNOWN",
            "edregtime,edouttime,hospital_expire_flag": ",,0",
        }])  # fmt: skip

    def _codes(
        self, table: str, dictionary: str, icd9: list[str], icd10: list[str], used: tuple[int, int], spread: float
    ) -> None:
        """`icd9` and `icd10` hold a line of the dictionary for each code, of which `used` many occur."""
        self._save(dictionary, [{"icd_code,icd_version,long_title": pa.array(icd9 + icd10)}])
        chosen = [self._random.permutation(lines)[:count] for lines, count in zip((icd9, icd10), used, strict=True)]
        codes = pa.array([line.partition(',"')[0] for lines in chosen for line in lines])
        at = self._owners(len(self._hadm), self._rows[table], spread)
        ranks = np.where(self._hadm[at] % 2, self._ranks(used[0], len(at)), used[0] + self._ranks(used[1], len(at)))
        columns = self._keys(at) | {"seq_num": 1 + np.arange(len(at)) - np.searchsorted(at, at)}
        if table == "procedures_icd":
            columns["chartdate"] = pc.utf8_slice_codeunits(self._hours.take(self._hour[at]), 0, 10)
        self._save(table, [columns | {"icd_code,icd_version": codes.take(ranks)}])

    def _prescriptions(self) -> Iterable[dict[str, Column]]:
        products = pa.array([_product(number) for number in range(_DRUGS * _PRODUCTS_A_DRUG)])
        owners = self._owners(len(self._hadm), self._rows["prescriptions"], spread=1)
        for at in np.array_split(owners, 1 + len(owners) // _CHUNK_ROWS):
            rows = np.arange(len(at))
            repeats = (self._random.random(len(at)) < 0.4) & (at == np.roll(at, 1))
            drug = self._ranks(_DRUGS, len(at))[np.maximum.accumulate(np.where(repeats, 0, rows))]
            order = self._random.integers(1, 2_000, len(at))
            start = self._hour[at] + order % 100
            yield self._keys(at) | {
                "pharmacy_id": self._random.integers(10**7, 10**8, len(at)),
                "poe_id": _joined([self._subject[at], order], "-"),
                "poe_seq": order,
                "order_provider_id": self._pick([f"P{number:05X}" for number in range(3_000)], len(at)),
                "starttime": self._hours.take(start),
                "stoptime": self._hours.take(start + order % 48),
                "drug_type,drug,formulary_drug_cd,gsn,ndc,prod_strength": products.take(
                    drug * _PRODUCTS_A_DRUG + order % _PRODUCTS_A_DRUG
                ),
                "form_rx,dose_val_rx,dose_unit_rx": self._pick([f",{dose},mg" for dose in range(1, 99)], len(at)),
                "form_val_disp,form_unit_disp,doses_per_24_hrs,route": self._pick(
                    ["1,TAB,1,PO", "2,VIAL,,IV"], len(at)
                ),
            }

    def _keys(self, admissions: Numbers) -> dict[str, Column]:
        return {"subject_id": self._subject[admissions], "hadm_id": self._hadm[admissions]}

    def _owners(self, owners: int, rows: int, spread: float) -> Numbers:
        """Each row's owner, in order. The owners' shares are log-normal."""
        shares = self._random.lognormal(sigma=spread, size=owners)
        return np.repeat(np.arange(owners), self._random.multinomial(rows, shares / shares.sum()))

    def _ranks(self, kinds: int, rows: int) -> Numbers:
        shares = (np.arange(kinds) + 25.0) ** -1.5
        return self._random.permutation(
            np.repeat(np.arange(kinds), self._random.multinomial(rows, shares / sum(shares)))
        )

    def _pick(self, texts: list[str], rows: int) -> pa.Array:
        return pa.array(texts).take(self._random.integers(0, len(texts), rows))

    def _save(self, table: str, chunks: Iterable[dict[str, Column]]) -> None:
        with igzip.open(self._folder / f"{table}.csv.gz", "wb") as file:
            for number, columns in enumerate(chunks):
                if number == 0:
                    file.write(f"{','.join(columns)}\n".encode())
                lines = _joined([_joined(columns.values(), ","), "\n"], "")
                file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _joined(columns: Iterable[Column], separator: str) -> pa.Array:
    texts = [column if isinstance(column, str) else pc.cast(column, pa.string()) for column in columns]
    return pc.binary_join_element_wise(*texts, separator)


def _titles(system: str) -> list[str]:
    return [_entry(code, 9 if "9" in system else 10, title) for code, title in cms_titles(system).items()]


def _icd10cm_titles() -> list[str]:
    import simple_icd_10_cm as icd10cm

    codes = dict.fromkeys(filter(icd10cm.is_leaf, icd10cm.get_all_codes(with_dots=False)))
    return [_entry(code, 10, icd10cm.get_description(code)) for code in codes if "-" not in code]


def _entry(code: str, version: int, title: str) -> str:
    return '{},{},"{}"'.format(code, version, title.replace('"', '""'))


def _product(number: int) -> str:
    drug = number // _PRODUCTS_A_DRUG
    gsn = f"{drug + 1:06} {drug + 20_001:06} " if number % 500 == 499 else f"{drug + 1:06}"
    codes = ",0" if number % 7 == 0 else f"{gsn},{409_000_000 + 37 * number:011}"
    strength = '"5 mg,\nin a vial"' if number % 5_000 == 4_999 else f"{number % 500} mg Tablet"
    return f"MAIN,Generated Drug {drug},GEN{number},{codes},{strength}"
