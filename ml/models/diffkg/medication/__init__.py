"""DiffKG on the medication task."""

from ml.models.diffkg.medication.model import MedicationDiffKg

__all__ = ["MedicationDiffKg"]
