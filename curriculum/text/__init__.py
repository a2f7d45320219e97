"""What a word, a sentence, a code and a copy are. It is light enough for serving."""
