"""The scientist's search for a law: the forms that it can write, and how it moves among them.

A turn takes a promising law, estimates thousands of changes to one term by projection, and fits the best 14.
When turns stop helping, it tears down part of the best law and builds on the rest. Textbook factors, listed
in `shapes.py`, come in when plain ones fail. Counts bound the work: about 120 turns and at most 120 probes.
"""
