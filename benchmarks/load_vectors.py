"""One tool loads a vector file, in its own process. Prints the seconds, and a hash of all that it read.

The hash also brings the whole of a memory-mapped matrix into the process's memory.
"""

import hashlib
import json
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    tool, path = sys.argv[1:]
    if tool.startswith("gensim"):
        from gensim.models import KeyedVectors

        began = time.perf_counter()
        if tool == "gensim":
            loaded = KeyedVectors.load_word2vec_format(path, binary=path.endswith(".bin"))
        else:
            loaded = KeyedVectors.load("saved.kv", mmap="r")
        words = loaded.index_to_key
    else:
        from embedlab.experiment.outside import FromFile
        from embedlab.experiment.workspace import Workspace
        from embedlab.store.entries import Store
        from embedlab.store.vectors import open_embedding

        began = time.perf_counter()
        loaded = open_embedding(FromFile(path).entry(Workspace(Store(Path("store")), Path())))
        words = loaded.words
    seconds = time.perf_counter() - began
    if tool == "gensim":
        loaded.save("saved.kv")
    digest = hashlib.sha256(" ".join(words).encode())
    digest.update(loaded.vectors.data)
    print(json.dumps({"seconds": seconds, "digest": digest.hexdigest()}))
