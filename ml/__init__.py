"""Tensors, models, training, metrics and runs. Only `ml.bridge` meets the database."""
