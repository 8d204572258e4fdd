from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="scaleplan",
    version="1.0.0b1",
    description="Azure CLI extension that explains and plans Container Apps scaling",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    classifiers=[
        "Development Status :: 4 - Beta",
        "Environment :: Console",
        "Intended Audience :: Developers",
        "Intended Audience :: System Administrators",
        "Programming Language :: Python",
        "Programming Language :: Python :: 3",
        *(f"Programming Language :: Python :: 3.{minor}" for minor in range(10, 16)),
    ],
    python_requires=">=3.10",
    packages=find_packages(include=["azext_scaleplan", "azext_scaleplan.*"]),
    package_data={"azext_scaleplan": ["azext_metadata.json", "*/*.json"]},
    # Pure Python only: compiled packages stop working when an az upgrade changes its Python.
    install_requires=[
        "cronsim>=2.6,<3",
        "openpyxl>=3.1,<4",
        "python-dateutil>=2.8",
        "python-hcl2>=8.4,<8.5",
        "lark>=1.1.5,<2",
        "tzdata",
    ],
    extras_require={
        # az supplies these, and always imports its own copies.
        "az": ["azure-cli-core", "knack", "azure-mgmt-appcontainers", "pyyaml"],
    },
)
