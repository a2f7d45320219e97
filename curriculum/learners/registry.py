"""The built-in learners, by the name that `learner=` gives."""

LEARNERS = {
    "cbow": "learners.word2vec.learner:Word2Vec",
    "skipgram": "learners.word2vec.learner:Word2Vec",
    "contrastive": "learners.contrastive.learner:Contrastive",
    "distil": "learners.distil.learner:Distil",
    "transformer": "learners.language.transformer:Transformer",
    "ngram": "learners.language.ngram:Ngram",
}
