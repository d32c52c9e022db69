"""gensim-data's pretrained vectors, by name. Its own list gives MD5 sums, and no others."""

import os
from pathlib import Path

from embedlab.datasets.downloads import Download
from embedlab.system.files import expand

_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download/{0}/{0}.gz"
_GLOVE = "Pennington, Socher and Manning (2014); PDDL 1.0"

PRETRAINED = {
    "conceptnet-numberbatch-17-06-300": (
        "fd642d457adcd0ea94da0cd21b150847",
        "Speer, Chin and Havasi (2017); see Numberbatch's LICENSE.txt",
    ),
    "fasttext-wiki-news-subwords-300": (
        "de2bb3a20c46ce65c9c131e1ad9a77af",
        "Mikolov, Grave, Bojanowski, Puhrsch and Joulin (2018); CC BY-SA 3.0",
    ),
    "glove-twitter-25": ("50db0211d7e7a2dcd362c6b774762793", _GLOVE),
    "glove-twitter-50": ("c168f18641f8c8a00fe30984c4799b2b", _GLOVE),
    "glove-twitter-100": ("b04f7bed38756d64cf55b58ce7e97b15", _GLOVE),
    "glove-twitter-200": ("e52e8392d1860b95d5308a525817d8f9", _GLOVE),
    "glove-wiki-gigaword-50": ("c289bc5d7f2f02c6dc9f2f9b67641813", _GLOVE),
    "glove-wiki-gigaword-100": ("40ec481866001177b8cd4cb0df92924f", _GLOVE),
    "glove-wiki-gigaword-200": ("59652db361b7a87ee73834a6c391dfc1", _GLOVE),
    "glove-wiki-gigaword-300": ("29e9329ac2241937d55b852e8284e89b", _GLOVE),
    "word2vec-google-news-300": (
        "a5e5354d40acb95f9ec66d5977d140ef",
        "Mikolov, Sutskever, Chen, Corrado and Dean (2013); no licence stated",
    ),
    "word2vec-ruscorpora-300": ("9bdebdc8ae6d17d20839dd9b5af10bc4", "Kutuzov and Kuzmenko (2017); CC BY 4.0"),
}

OF_FILES = frozenset({"file", *PRETRAINED})  # the embeddings that are read, and not trained


def locate(name: str, data_dir: Path) -> Path:
    """The path of the vectors: gensim's own copy if it has made one, or else a download in `data_dir`."""
    theirs = expand(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")) / name / f"{name}.gz"
    checksum, terms = PRETRAINED[name]
    ours = Download(f"vectors/{name}.gz", _URL.format(name), checksum, algorithm="md5")
    return theirs if theirs.is_file() else ours.get(data_dir, terms)
