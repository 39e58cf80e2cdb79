from setuptools import find_packages, setup

# templates/ and models/ stand at the top level, but are installed inside the package.
DATA = {"brainsnn.templates": "templates", "brainsnn.models": "models"}

setup(
    packages=[*find_packages(include=["brainsnn", "brainsnn.*"]), *DATA],
    package_dir={"brainsnn": "brainsnn", **DATA},
)
