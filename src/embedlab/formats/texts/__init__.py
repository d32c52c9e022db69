"""The data of text tasks: labelled texts, rated pairs, and documents with queries and judgements."""
