"""The pull-request check for changes to an LLM judge. The Python interface is `evalgate.api`."""

__version__ = "0.2.1"
