"""What people call common conditions, by ICD-10-CM code. The list is model-labelled.

A small language model alone takes "heart attack" for heart failure, and "low blood pressure" for hypertension.
"""

EVERYDAY_TERMS = {
    "A05.9": ["food poisoning"], "A37.90": ["whooping cough"], "A41.9": ["blood poisoning"], "B00.1": ["cold sores"],
    "B01.9": ["chickenpox"], "B02.9": ["shingles"], "B07.9": ["warts"], "B27.90": ["mono", "glandular fever"],
    "B35.3": ["athlete's foot"], "B37.9": ["thrush", "yeast infection"], "C18.9": ["bowel cancer", "colon cancer"],
    "C34.90": ["lung cancer"], "C44.90": ["skin cancer"], "C50.919": ["breast cancer"], "D50.9": ["low iron"],
    "E03.9": ["underactive thyroid"], "E05.90": ["overactive thyroid"], "E11.9": ["sugar diabetes"],
    "E16.2": ["low blood sugar"], "E78.5": ["high cholesterol"], "E86.0": ["dried out"], "E87.5": ["high potassium"],
    "E87.6": ["low potassium"], "F10.20": ["alcoholism"], "F17.210": ["hooked on cigarettes"],
    "F31.9": ["manic depression"], "F32.A": ["feeling down"], "F41.0": ["panic attacks"], "G20": ["shaking palsy"],
    "G45.9": ["mini stroke"], "G47.00": ["can't sleep"], "H10.9": ["pink eye"], "H52.10": ["nearsighted"],
    "H66.90": ["ear infection"], "H91.90": ["hard of hearing"], "H93.19": ["ringing in the ears"],
    "I10": ["high blood pressure"], "I21.9": ["heart attack"], "I25.10": ["clogged heart arteries"],
    "I26.99": ["blood clot in the lung"], "I49.9": ["irregular heartbeat"], "I50.9": ["weak heart"],
    "I63.9": ["stroke"], "I82.409": ["blood clot in the leg"], "I95.9": ["low blood pressure"], "J00": ["a cold"],
    "J02.9": ["sore throat"], "J11.1": ["the flu"], "J18.9": ["lung infection"], "J30.1": ["hay fever"],
    "J32.9": ["sinus infection"], "J44.9": ["smoker's lung"], "K02.9": ["tooth decay"], "K05.6": ["gum disease"],
    "K21.9": ["acid reflux"], "K25.9": ["stomach ulcer"], "K59.00": ["constipated"], "K64.9": ["piles"],
    "K74.60": ["scarred liver"], "K76.0": ["fatty liver"], "K80.20": ["gallstones"], "L29.9": ["itching"],
    "L30.9": ["eczema"], "L50.9": ["hives"], "L65.9": ["hair loss"], "L70.9": ["pimples"], "L89.90": ["bedsores"],
    "M19.90": ["worn joints"], "M51.9": ["slipped disc"], "M54.9": ["bad back"], "M79.10": ["sore muscles"],
    "M81.0": ["thinning bones"], "N20.0": ["kidney stones"], "N39.0": ["urine infection"],
    "N40.0": ["enlarged prostate"], "N52.9": ["impotence"], "N94.6": ["painful periods"], "O03.9": ["miscarriage"],
    "R04.0": ["nosebleed"], "R06.02": ["short of breath"], "R10.9": ["tummy ache"], "R11.10": ["throwing up"],
    "R13.10": ["trouble swallowing"], "R17": ["yellow skin"], "R19.7": ["the runs"], "R31.9": ["blood in the urine"],
    "R41.3": ["memory loss"], "R42": ["dizzy spells"], "R50.9": ["high temperature"], "R53.83": ["always tired"],
    "R55": ["fainting"], "R56.9": ["fits"], "R60.0": ["swollen ankles"], "R73.9": ["high blood sugar"],
}  # fmt: skip
