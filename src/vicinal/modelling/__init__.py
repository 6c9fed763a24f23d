"""Regression of one variable on others, with and without spatial dependence."""
