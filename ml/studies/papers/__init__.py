"""The papers' own protocols, with our figures beside theirs."""

from ml.studies.papers.diffkg import reproduce_diffkg
from ml.studies.papers.har import reproduce_har

PAPERS = {"har": reproduce_har, "diffkg": reproduce_diffkg}
