"""Adapters for trainers and evaluators. Each needs its own extra."""
