"""POS tagging, chunking, NER and mention detection, by the paper's window tagger or by a BiLSTM."""
