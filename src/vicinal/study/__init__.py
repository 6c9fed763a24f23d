"""The study file: its model and its reader."""
