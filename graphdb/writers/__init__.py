"""Put each kind of staged source into the graph."""

from graphdb.writers.cohort import write_cohort
from graphdb.writers.knowledge import write_knowledge
from graphdb.writers.maps import write_interactions, write_map

TABLES = {
    "cohort": ("patients", "visits", "codes", "records"),
    "knowledge": ("concepts", "edges"),
    "map": ("links",),
    "interactions": ("interactions",),
}
WRITERS = {
    "cohort": write_cohort,
    "knowledge": write_knowledge,
    "map": write_map,
    "interactions": write_interactions,
}
