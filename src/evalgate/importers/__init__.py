"""Other tools' exports, turned into tables. A new tool is one module, and one line in `tools.py`."""
