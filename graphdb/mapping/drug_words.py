"""The words of drug names that are no ingredient, and the names that the dictionary of synonyms lacks or splits."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SALTS = _words("""
    acetate acetonide anhydrous axetil besilate besylate bisulfate bitartrate bromide calcium carbonate chl chloride
    cilexetil citrate cypionate decanoate diacetate dihydrochloride dimesylate dipropionate disodium disoproxil
    alafenamide enanthate etexilate fumarate furoate gluconate hbr hcl hyclate hydrobromide hydrochloride lactate
    magnesium maleate medoxomil mesilate mesylate mofetil monohyd monohydrate na nitrate oxalate palmitate pamoate
    phos phosphate polacrilex potassium propionate proxetil sod sodium succ succinate sulfate sulphate tartrate
    tosylate tromethamine valerate xinafoate
""")
"""After an ingredient, these say only in which form it is given."""

MINERALS = _words("""
    aluminum ammonium barium calcium copper ferric ferrous iron magnesium potassium silver sodium strontium zinc
""")
"""Their salts are different drugs: calcium acetate binds phosphate, and calcium carbonate is an antacid."""

ROUTES = {
    word: route
    for route, words in {
        "topical": "topical top cream ointment oint lotion jelly shampoo",
        "rinse": "rinse mouthwash dental lozenge throat",
        "vaginal": "vaginal vag",
        "inhaled": "inhalation inhaled inhaler neb nebulizer mdi diskus hfa",
        "flush": "flush dwell lock irrigation",
        "nasal": "nasal",
        "otic": "otic ear",
        "ophthalmic": "ophthalmic ophth opht eye",
    }.items()
    for word in words.split()
}
"""Where a name has words of two routes, as an ophthalmic ointment does, the later route here counts."""

ATC_GROUPS = {
    "topical": ("D", "M02", "C05"),
    "rinse": ("A01", "R02"),
    "vaginal": ("G01", "G02B", "G02CC"),
    "inhaled": ("R03A", "R03B"),
    "flush": ("B05C",),
    "nasal": ("R01A",),
    "otic": ("S02", "S03"),
    "ophthalmic": ("S01", "S03"),
}
"""Where ATC files the drugs of each route."""

FORMS = _words("""
    cap caps capsule chewable cr delayed disintegrating dr ds ec elixir enema er extended g gel generic gm
    immediate inj injection ir iv la liq liquid mcg meq mg ml odt oral patch powder release sl soln solution spray sr
    ss supp suppository supps susp suspension sustained syrup tab tablet unit units xl xr
""")

CONTAINERS = _words("bag syringe vial")
"""Before an ingredient or in brackets these hold the drug. An insulin syringe holds none."""

NOT_ONE_DRUG = _words("""
    agents agonists analogs analogues antagonists antibodies blockers blocking derivatives diluent diuretics
    inhibitors lancets modifiers modulators needle needles placebo products replacements strips test
""")
"""A name with one of these may mention a drug without being it, as "vitamin K antagonists" does."""

GROUP_WORDS = _words("combination combinations other preparations various")
"""ATC titles with these, such as "zinc preparations", name no ingredient."""

ABBREVIATIONS = {
    "al": "aluminum", "aluminium": "aluminum", "apap": "acetaminophen", "bicarb": "bicarbonate", "caff": "caffeine",
    "chl": "chloride", "dexameth": "dexamethasone", "dm": "dextromethorphan", "hctz": "hydrochlorothiazide",
    "hydrox": "hydroxide", "kcl": "potassium chloride", "nacl": "sodium chloride", "pe": "phenylephrine",
    "pse": "pseudoephedrine", "sod": "sodium", "sulfameth": "sulfamethoxazole", "sulphate": "sulfate",
    "vac": "vaccine",
}  # fmt: skip

SYNONYMS = {
    synonym.strip(): tuple(ingredients.split(" + "))
    for ingredients, synonyms in {
        "acetaminophen + hydrocodone": "vicodin, norco, lortab",
        "acetaminophen + oxycodone": "percocet",
        "albumin": "albumin human, human albumin",
        "albuterol": "salbutamol",
        "alendronate": "alendronic acid",
        "aluminum hydroxide + magnesium hydroxide": "maalox, aluminum magnesium hydroxide",
        "amphotericin b": "ambisome, amphotericin b liposomal",
        "aspirin": "acetylsalicylic acid",
        "calcipotriene": "calcipotriol",
        "calcium": "",
        "chlorpheniramine": "chlorphenamine",
        "epinephrine": "adrenaline",
        "epoetin alfa": "erythropoietin",
        "ethinyl estradiol": "ethinylestradiol",
        "ferric gluconate": "",
        "glucose + lactated ringers": "d5lr",
        "glucose + sodium chloride": "d5ns",
        "glucose": "dextrose, d5, d5w, d10w, d50w",
        "glycerin": "glycerol",
        "glycopyrrolate": "glycopyrronium",
        "ibandronate": "ibandronic acid",
        "influenza vaccine": "influenza virus vaccine",
        "insulin isophane": "insulin nph, nph insulin, insulin human isophane",
        "insulin": "insulin human, human insulin, insulin regular, insulin human regular, insulin regular human",
        "iron": "",
        "lactated ringers": "lr, lactated ringer s",
        "levalbuterol": "levosalbutamol",
        "levothyroxine": "thyroxine",
        "magnesium hydroxide": "milk of magnesia",
        "mesalamine": "mesalazine",
        "multivitamin": "multivitamins, multiple vitamins",
        "mycophenolate": "mycophenolic acid",
        "nesiritide": "",
        "niacin": "nicotinic acid",
        "niacinamide": "nicotinamide",
        "nicotine": "",
        "nitroglycerin": "glyceryl trinitrate",
        "norepinephrine": "noradrenaline",
        "norethindrone": "norethisterone",
        "pamidronate": "pamidronic acid",
        "phosphorus": "",
        "phytonadione": "phytomenadione, phylloquinone, vitamin k1",
        "pneumococcal vaccine": "pneumococcal 23 valent polysaccharide vaccine",
        "polyethylene glycol": "macrogol, polyethylene glycol 3350",
        "polymyxin b + trimethoprim": "polymyxin b trimethoprim",
        "polymyxin b": "polymyxin",
        "potassium phosphate + sodium phosphate": "neutra phos",
        "potassium phosphate": "monopotassium phosphate",
        "risedronate": "risedronic acid",
        "sennosides": "senna, senna glycosides",
        "sodium chloride": "ns, saline, normal saline",
        "thiamine": "vitamin b1, thiamine vit b1",
        "urea": "carbamide",
        "vasopressin": "vasopressins, argipressin",
        "vitamin a": "retinol",
        "vitamin d": "",
        "vitamin e": "tocopherol",
        "water": "sw, sterile water",
        "zoledronate": "zoledronic acid",
    }.items()
    for synonym in [*filter(None, synonyms.split(",")), *([] if " + " in ingredients else [ingredients])]
}
"""From a name to its ingredients, which go by their US names."""
