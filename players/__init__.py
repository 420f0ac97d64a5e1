"""Agents that play through the public interface alone."""
