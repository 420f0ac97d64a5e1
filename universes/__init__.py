"""The hidden worlds: one family a file, and the registry that draws from them."""

from .base import Input, Law, Output, Task, Threshold, World, template
from .dice import Dice
from .registry import Registry

__all__ = ["Dice", "Input", "Law", "Output", "Registry", "Task", "Threshold", "World", "template"]
