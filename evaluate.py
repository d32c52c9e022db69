"""The same as `embedlab evaluate`."""

import sys

from embedlab.cli.main import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
