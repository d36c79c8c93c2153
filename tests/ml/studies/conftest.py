import pytest

from ml.studies.lab import Lab


@pytest.fixture
def lab_of(tmp_path):
    """Labs that share one folder, as commands in one home do."""
    return lambda world, jobs=1, **options: Lab(world, tmp_path, jobs, **options)
