"""word2vec's text and binary formats."""

from embedlab.export.card import Description
from embedlab.export.writer import Writer
from embedlab.inference.embedding import Embedding
from embedlab.system.files import plain_suffix, writing

SUFFIXES = ".vec", ".txt", ".bin"


class Word2VecWriter(Writer):
    holds_spaces = False

    def write(self, embedding: Embedding, description: Description) -> None:
        is_binary = plain_suffix(self.path) == ".bin"
        digits = b" %.9g" * embedding.dim  # nine give back the same float32
        with writing(self.path) as file:
            file.write(b"%d %d\n" % embedding.vectors.shape)
            for word, vector in zip(embedding.words, embedding.vectors, strict=True):
                values = (
                    b" " + vector.astype("<f4").tobytes() if is_binary else digits % tuple(vector.tolist())
                )
                file.write(word.encode() + values + b"\n")
