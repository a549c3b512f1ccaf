import sys

# `python -m` puts the working folder first, where the repository under review could shadow a library.
if not sys.flags.safe_path:
    del sys.path[0]

from evalgate.cli import main

main()
