"""The demo's small world. Codes and drugs are real; every rate and severity is made up."""

from typing import NamedTuple


class Condition(NamedTuple):
    name: str
    onset: float
    """The chance at a visit that it appears with no cause."""
    lasts: bool
    drugs: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()


CONDITIONS = {
    "I10": Condition("Hypertension", 0.10, True, ("lisinopril", "amlodipine", "hydrochlorothiazide"), ("Headache",)),
    "E78.5": Condition("Hyperlipidemia", 0.07, True, ("atorvastatin", "rosuvastatin")),
    "E66.9": Condition("Obesity", 0.06, True, ("semaglutide",)),
    "E11.9": Condition("Type 2 diabetes", 0.04, True, ("metformin", "insulin glargine"), ("Polyuria", "Fatigue")),
    "E11.40": Condition("Diabetic neuropathy", 0, True, ("gabapentin", "duloxetine"), ("Numbness",)),
    "E11.319": Condition("Diabetic retinopathy", 0, True, (), ("Blurred vision",)),
    "E11.621": Condition("Diabetic foot ulcer", 0, False, ("cephalexin",)),
    "E16.2": Condition("Hypoglycemia", 0, False, ("glucagon",), ("Confusion",)),
    "I25.10": Condition("Coronary artery disease", 0.01, True, ("aspirin", "atorvastatin"), ("Chest pain",)),
    "I21.4": Condition("Myocardial infarction", 0, False, ("clopidogrel", "heparin"), ("Chest pain", "Dyspnea")),
    "I50.9": Condition("Heart failure", 0.005, True, ("furosemide", "carvedilol"), ("Dyspnea", "Edema")),
    "I48.91": Condition("Atrial fibrillation", 0.01, True, ("apixaban", "metoprolol"), ("Palpitations",)),
    "I63.9": Condition("Ischemic stroke", 0.002, False, ("aspirin", "clopidogrel"), ("Numbness", "Confusion")),
    "I73.9": Condition("Peripheral vascular disease", 0, True, ("cilostazol",)),
    "N18.9": Condition("Chronic kidney disease", 0.005, True, ("losartan", "empagliflozin"), ("Edema",)),
    "N17.9": Condition("Acute kidney injury", 0.003, False, (), ("Edema",)),
    "E87.5": Condition("Hyperkalemia", 0, False, ("patiromer",), ("Palpitations",)),
    "D63.1": Condition("Anemia of kidney disease", 0, True, ("epoetin alfa",), ("Fatigue",)),
    "F17.210": Condition("Cigarette smoking", 0.05, True, ("varenicline", "nicotine")),
    "J44.9": Condition("COPD", 0.005, True, ("tiotropium", "albuterol"), ("Dyspnea", "Cough")),
    "J45.909": Condition("Asthma", 0.025, True, ("albuterol", "budesonide"), ("Cough",)),
    "J18.9": Condition("Pneumonia", 0.015, False, ("ceftriaxone", "azithromycin"), ("Cough", "Fever")),
    "J96.00": Condition("Acute respiratory failure", 0, False, (), ("Dyspnea",)),
    "C34.90": Condition("Lung cancer", 0, True, ("carboplatin",), ("Cough",)),
    "G47.33": Condition("Obstructive sleep apnea", 0.005, True, (), ("Fatigue",)),
    "A41.9": Condition("Sepsis", 0.003, False, ("vancomycin", "norepinephrine"), ("Fever", "Confusion")),
    "N39.0": Condition("Urinary tract infection", 0.03, False, ("nitrofurantoin", "ceftriaxone"), ("Fever",)),
    "L03.90": Condition("Cellulitis", 0.01, False, ("cephalexin",), ("Fever",)),
    "F10.20": Condition("Alcohol dependence", 0.025, True, ("naltrexone", "thiamine")),
    "K70.30": Condition("Alcoholic cirrhosis", 0, True, ("spironolactone",), ("Jaundice",)),
    "R18.8": Condition("Ascites", 0, True, ("spironolactone", "furosemide")),
    "K76.82": Condition("Hepatic encephalopathy", 0, False, ("lactulose", "rifaximin"), ("Confusion",)),
    "K85.90": Condition("Acute pancreatitis", 0.003, False, (), ("Abdominal pain",)),
    "K21.9": Condition("Reflux disease", 0.04, True, ("omeprazole", "famotidine"), ("Chest pain",)),
    "K92.2": Condition("Gastrointestinal bleeding", 0.004, False, ("pantoprazole",), ("Abdominal pain",)),
    "D50.9": Condition("Iron deficiency anemia", 0.01, True, ("ferrous sulfate",), ("Fatigue",)),
    "F32.A": Condition("Depression", 0.04, True, ("sertraline", "duloxetine"), ("Fatigue",)),
    "G47.00": Condition("Insomnia", 0.01, True, ("trazodone",)),
    "E03.9": Condition("Hypothyroidism", 0.025, True, ("levothyroxine",), ("Fatigue",)),
    "M19.90": Condition("Osteoarthritis", 0.03, True, ("acetaminophen", "naproxen"), ("Joint pain",)),
    "M10.9": Condition("Gout", 0.008, True, ("allopurinol", "colchicine"), ("Joint pain",)),
    "M81.0": Condition("Osteoporosis", 0.015, True, ("alendronate",)),
}

# cause, predicate, effect, and the chance at the next visit
PROGRESSIONS = (
    ("E66.9", "PREDISPOSES", "E11.9", 0.20), ("E66.9", "PREDISPOSES", "G47.33", 0.25),
    ("E66.9", "PREDISPOSES", "M19.90", 0.10), ("E66.9", "PREDISPOSES", "I10", 0.15),
    ("E11.9", "CAUSES", "E11.40", 0.20), ("E11.9", "CAUSES", "E11.319", 0.12), ("E11.9", "CAUSES", "N18.9", 0.12),
    ("E11.9", "PREDISPOSES", "E16.2", 0.08), ("E11.40", "CAUSES", "E11.621", 0.30),
    ("E11.621", "PRECEDES", "L03.90", 0.45), ("I10", "CAUSES", "I50.9", 0.05), ("I10", "PREDISPOSES", "N18.9", 0.05),
    ("I10", "PREDISPOSES", "I48.91", 0.05), ("E78.5", "CAUSES", "I25.10", 0.15), ("I25.10", "CAUSES", "I21.4", 0.20),
    ("I21.4", "CAUSES", "I50.9", 0.55), ("I50.9", "PREDISPOSES", "I48.91", 0.20), ("I50.9", "CAUSES", "N17.9", 0.20),
    ("I48.91", "CAUSES", "I63.9", 0.15), ("N17.9", "PRECEDES", "N18.9", 0.45), ("N18.9", "CAUSES", "D63.1", 0.30),
    ("N18.9", "CAUSES", "E87.5", 0.20), ("N18.9", "PREDISPOSES", "M10.9", 0.10), ("F17.210", "CAUSES", "J44.9", 0.25),
    ("F17.210", "CAUSES", "C34.90", 0.04), ("F17.210", "PREDISPOSES", "I73.9", 0.08),
    ("J44.9", "PREDISPOSES", "J18.9", 0.25), ("J18.9", "CAUSES", "J96.00", 0.30), ("J18.9", "CAUSES", "A41.9", 0.20),
    ("N39.0", "CAUSES", "A41.9", 0.15), ("L03.90", "CAUSES", "A41.9", 0.10), ("A41.9", "CAUSES", "N17.9", 0.40),
    ("F10.20", "CAUSES", "K70.30", 0.25), ("F10.20", "CAUSES", "K85.90", 0.12), ("K70.30", "CAUSES", "R18.8", 0.45),
    ("K70.30", "CAUSES", "K76.82", 0.25), ("K70.30", "PREDISPOSES", "K92.2", 0.20), ("K92.2", "CAUSES", "D50.9", 0.50),
    ("F32.A", "PREDISPOSES", "G47.00", 0.20), ("I63.9", "PREDISPOSES", "F32.A", 0.30),
    ("E03.9", "CAUSES", "E78.5", 0.10), ("G47.33", "PREDISPOSES", "I48.91", 0.08),
)  # fmt: skip

ATC = {
    "acetaminophen": "N02BE01", "albuterol": "R03AC02", "alendronate": "M05BA04", "allopurinol": "M04AA01",
    "amlodipine": "C08CA01", "apixaban": "B01AF02", "aspirin": "B01AC06", "atorvastatin": "C10AA05",
    "azithromycin": "J01FA10", "budesonide": "R03BA02", "carboplatin": "L01XA02", "carvedilol": "C07AG02",
    "ceftriaxone": "J01DD04", "cephalexin": "J01DB01", "cilostazol": "B01AC23", "clopidogrel": "B01AC04",
    "colchicine": "M04AC01", "duloxetine": "N06AX21", "empagliflozin": "A10BK03", "epoetin alfa": "B03XA01",
    "famotidine": "A02BA03", "ferrous sulfate": "B03AA07", "furosemide": "C03CA01", "gabapentin": "N02BF01",
    "glucagon": "H04AA01", "heparin": "B01AB01", "hydrochlorothiazide": "C03AA03", "insulin glargine": "A10AE04",
    "lactulose": "A06AD11", "levothyroxine": "H03AA01", "lisinopril": "C09AA03", "losartan": "C09CA01",
    "metformin": "A10BA02", "metoprolol": "C07AB02", "naltrexone": "N07BB04", "naproxen": "M01AE02",
    "nicotine": "N07BA01", "nitrofurantoin": "J01XE01", "norepinephrine": "C01CA03", "omeprazole": "A02BC01",
    "pantoprazole": "A02BC02", "patiromer": "V03AE09", "rifaximin": "A07AA11", "rosuvastatin": "C10AA07",
    "semaglutide": "A10BJ06", "sertraline": "N06AB06", "spironolactone": "C03DA01", "thiamine": "A11DA01",
    "tiotropium": "R03BB04", "trazodone": "N06AX05", "vancomycin": "J01XA01", "varenicline": "N07BA03",
}  # fmt: skip

INTERACTIONS = (
    ("apixaban", "naproxen", "major"), ("apixaban", "clopidogrel", "major"), ("apixaban", "heparin", "major"),
    ("lisinopril", "spironolactone", "major"), ("losartan", "spironolactone", "major"),
    ("lisinopril", "losartan", "major"), ("clopidogrel", "omeprazole", "major"), ("duloxetine", "sertraline", "major"),
    ("sertraline", "trazodone", "major"), ("albuterol", "carvedilol", "major"), ("aspirin", "naproxen", "moderate"),
    ("lisinopril", "naproxen", "moderate"), ("atorvastatin", "colchicine", "moderate"),
    ("ferrous sulfate", "levothyroxine", "moderate"), ("allopurinol", "hydrochlorothiazide", "moderate"),
    ("amlodipine", "atorvastatin", "minor"),
)  # fmt: skip
