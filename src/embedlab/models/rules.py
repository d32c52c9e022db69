"""Rules for the settings that word2vec's models share with fastText, which imports no torch."""

from embedlab.settings import SHARE, whole

NEGATIVES = whole(1, 1_000)
POSITIONS = whole(1, 10)
SUBSAMPLE = SHARE._replace(wanted="a number from 0 (keep every word) to below 1")
