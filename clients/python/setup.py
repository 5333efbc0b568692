"""For the pip of Ubuntu 18.04, which does not read pyproject.toml."""

from setuptools import setup

setup()
