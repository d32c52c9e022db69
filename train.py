"""The same as `embedlab train`."""

import sys

from embedlab.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
